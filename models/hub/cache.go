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
	"strings"

	"github.com/weftgpu/weft/internal/files/atomicfile"
)

// A cache is one model's part of the cache, which is laid out as Python's is:
//
//	.locks/models--OWNER--MODEL/HASH.lock   held while the blob is written
//	models--OWNER--MODEL/
//		blobs/HASH                  the contents of a file
//		blobs/HASH.incomplete       what has arrived of them
//		refs/REVISION               the commit of a branch or tag
//		snapshots/COMMIT/FILE       a link to a blob or, where links fail, the contents
//		.no_exist/COMMIT/FILE       the hub said that there is no such file
//
// Python ignores the rest:
//
//	.weft/checked/COMMIT/FILE   a [receipt]
//	.weft/missing/COMMIT/FILE   a mirror answered 404, which may not last
//	.weft/mirror/@REVISION/FILE a file from a server that names no commits
type cache struct {
	root     string
	folder   string // models--OWNER--MODEL
	revision string
	legacy   string // the model's folder in weft/models, which holds files of "main", or ""
}

func newCache(repo string, opts Options) (*cache, error) {
	if opts.CacheDir == "" {
		return nil, errors.New("there is no home folder to keep models in: set HF_HOME")
	}
	root, err := filepath.Abs(opts.CacheDir)
	if err != nil {
		return nil, err
	}
	c := &cache{root: root, folder: "models--" + strings.ReplaceAll(repo, "/", "--"), revision: opts.Revision}
	if user, err := os.UserCacheDir(); err == nil && opts.Revision == defaultRevision {
		c.legacy = filepath.Join(user, "weft", "models", repo)
	}
	return c, nil
}

func (c *cache) path(parts ...string) string {
	return filepath.Join(c.root, c.folder, filepath.Join(parts...))
}

// legacyPath returns where earlier releases kept a file, or "".
func (c *cache) legacyPath(file string) string {
	if c.legacy == "" {
		return ""
	}
	return filepath.Join(c.legacy, file)
}

// pin returns what the revision named when it was last used, or nil if the cache
// has nothing of it.
func (c *cache) pin() *pin {
	text, _ := os.ReadFile(c.path("refs", c.revision))
	if commit := strings.TrimSpace(string(text)); isWord(commit) {
		return &pin{commit: commit, fromCache: true}
	}
	if exists(c.snapshot("").files) || exists(c.legacy) {
		return &pin{fromCache: true}
	}
	return nil
}

// setRef records what the revision names.
func (c *cache) setRef(commit string) {
	if old := c.pin(); commit != "" && commit != c.revision && (old == nil || old.commit != commit) {
		writeNote(c.path("refs", c.revision), []byte(commit))
	}
}

// create makes the folders that Python expects of a model, and tells backup
// programs to pass over the cache.
func (c *cache) create() error {
	for _, folder := range []string{c.path("blobs"), c.path("snapshots")} {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
	}
	if tag := filepath.Join(c.root, "CACHEDIR.TAG"); !exists(tag) {
		writeNote(tag, []byte("Signature: 8a477f597d28d172789f06886806bc55\n"))
	}
	return nil
}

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

// writeNote writes a small file that only saves later work, so that a cache which
// cannot be written can still be read.
func writeNote(path string, text []byte) {
	if os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		_ = atomicfile.Write(path, func(w io.Writer) error {
			_, err := w.Write(text)
			return err
		})
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
