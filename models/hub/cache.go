//go:build !js

package hub

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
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
//		trees/COMMIT.json           a list of all files, which only Python writes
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
	unshared string // where there are no locks, the partial file of this download, which ends with it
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
		return &pin{commit, fromCache}
	}
	if exists(c.snapshot("").files) || exists(c.legacy) {
		return &pin{source: fromCache}
	}
	return nil
}

// setRef records what the revision names.
func (c *cache) setRef(commit string) {
	if old := c.pin(); commit != "" && commit != c.revision && (old == nil || old.commit != commit) {
		writeNote(c.path("refs", c.revision), []byte(commit))
	}
}

// listed reports whether Python's list of a commit's files has one, and whether
// there is such a list.
func (c *cache) listed(commit, file string) (listed, known bool) {
	var tree struct {
		Version int                 `json:"format_version"`
		Files   map[string]struct{} `json:"files"`
	}
	text, err := os.ReadFile(c.path("trees", commit+".json"))
	if err != nil || json.Unmarshal(text, &tree) != nil || tree.Version != 1 {
		return false, false
	}
	_, listed = tree.Files[file]
	return listed, true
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

// writeNote writes a small file that only saves later work, so that a cache which
// cannot be written can still be read. It does not wait for the disk: a note that a
// crash has emptied is no note.
func writeNote(path string, text []byte) {
	if os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		_ = replaceFile(path, func(f *os.File) error {
			_, err := f.Write(text)
			return err
		})
	}
}

// replaceFile writes a file in one step, so that no reader sees a part of it.
func replaceFile(path string, write func(*os.File) error) error {
	temp, err := os.Create(path + "." + rand.Text() + ".tmp")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name()) // nothing is left to remove after the rename
	if err := cmp.Or(write(temp), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
