package sweep

import (
	"fmt"
	"os"
	"path/filepath"
)

// A Store keeps operands as files, from which every library loads them. Most
// rows share theirs with others, and making one takes longer than timing it.
type Store struct {
	dir   string
	paths map[string]string
}

// NewStore returns a store that writes into a folder.
func NewStore(dir string) *Store { return &Store{dir: dir, paths: map[string]string{}} }

// Path returns the file of raw little-endian elements for a row's i'th operand.
func (s *Store) Path(r Row, i int) (string, error) {
	key := fmt.Sprint(i, " ", r.Operands[i].key())
	if s.paths[key] == "" {
		path := filepath.Join(s.dir, fmt.Sprintf("array%d.bin", len(s.paths)))
		if err := os.WriteFile(path, r.Operands[i].data(uint64(i)), 0o600); err != nil {
			return "", err
		}
		s.paths[key] = path
	}
	return s.paths[key], nil
}
