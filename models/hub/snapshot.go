//go:build !js

package hub

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
)

// A snapshot is the folders that describe the files of one commit.
type snapshot struct{ files, receipts, absent, missing string }

// snapshot returns that of a commit or, for "", that of the revision on a server
// that names no commits.
func (c *cache) snapshot(commit string) snapshot {
	files := c.path("snapshots", commit)
	if commit == "" {
		commit = "@" + url.PathEscape(c.revision)
		files = c.path(".weft", "mirror", commit)
	}
	return snapshot{
		files:    files,
		receipts: c.path(".weft", "checked", commit),
		absent:   c.path(".no_exist", commit),
		missing:  c.path(".weft", "missing", commit),
	}
}

// A receipt records that a file matched a hash.
type receipt struct {
	Hash     string `json:"hash"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // in Unix nanoseconds
}

// alwaysHashed is the size up to which a file is hashed at every use, which takes
// milliseconds. A larger one is hashed again only if its size or time has changed.
const alwaysHashed = 16 << 20

var errNoHash = errors.New("the cache does not know the file's hash")

// check returns nil if the snapshot has the file, with the hash that it should have.
func (s snapshot) check(ctx context.Context, file string) error {
	path := filepath.Join(s.files, file)
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	var last receipt
	if text, err := os.ReadFile(filepath.Join(s.receipts, file)); err == nil {
		_ = json.Unmarshal(text, &last) // a damaged receipt is no receipt
	}
	now := receipt{last.Hash, info.Size(), info.ModTime().UnixNano()}
	if blob, err := os.Readlink(path); err == nil && isHash(filepath.Base(blob)) {
		now.Hash = filepath.Base(blob)
	}
	switch {
	case !isHash(now.Hash):
		return errNoHash
	case now == last && now.Size > alwaysHashed:
		return nil
	}
	if _, err := verifyFile(ctx, file, path, &metadata{hash: now.Hash, size: -1}); err != nil {
		return err
	}
	if now != last {
		s.writeReceipt(file, now.Hash)
	}
	return nil
}

func (s snapshot) writeReceipt(file, hash string) {
	if info, err := os.Stat(filepath.Join(s.files, file)); err == nil {
		text, _ := json.Marshal(receipt{hash, info.Size(), info.ModTime().UnixNano()})
		writeNote(filepath.Join(s.receipts, file), text)
	}
}

// verifyFile is [verify] for the copy of a file at path.
func verifyFile(ctx context.Context, file, path string, want *metadata) (hash string, err error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fs.ErrNotExist
	}
	return verify(ctx, file, io.NewSectionReader(f, 0, info.Size()), want)
}
