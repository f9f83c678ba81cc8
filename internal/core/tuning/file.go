//go:build !js

package tuning

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/weftgpu/weft/internal/files/atomicfile"
)

// maxFileSize is far above any real cache, and keeps a stray file from being
// read whole at start-up.
const maxFileSize = 16 << 20

// userFile is the file "tuning" in $WEFT_CACHE_DIR, or else in the folder
// "weft" of the user's cache folder.
type userFile struct{}

func (userFile) path() (string, error) {
	if dir := os.Getenv("WEFT_CACHE_DIR"); dir != "" {
		return filepath.Join(dir, "tuning"), nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "weft", "tuning"), err
}

func (u userFile) Load() ([]byte, error) {
	path, err := u.path()
	if err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize))
	return data, errors.Join(err, f.Close())
}

func (u userFile) Save(data []byte) error {
	path, err := u.path()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
