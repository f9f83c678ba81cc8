// Package atomicfile replaces a file in one step, so that a reader sees either
// the old contents or the new, and a failure leaves the old in place.
package atomicfile

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// Write calls fill with a temporary file beside path and, if that succeeds,
// renames the file to path. The writer is not buffered. The folder must exist.
//
// Like a shell's redirection, Write keeps an existing file's permissions,
// follows symbolic links, and writes straight into a device or a pipe.
func Write(path string, fill func(w io.Writer) error) error {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return replace(path, nil, fill)
	case err != nil:
		return blame(path, err)
	case old.IsDir():
		return blame(path, errors.New("is a directory"))
	}
	// Opening the file also refuses a read-only one, which a rename would replace.
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return blame(path, err)
	}
	if !old.Mode().IsRegular() {
		return cmp.Or(fill(f), f.Close())
	}
	if err := f.Close(); err != nil {
		return blame(path, err)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return blame(path, err)
	}
	return replace(target, old, fill)
}

// replace writes the regular file at path; old is nil if there is none yet.
func replace(path string, old fs.FileInfo, fill func(w io.Writer) error) error {
	// Unlike os.CreateTemp, this lets the umask decide a new file's permissions.
	temp := filepath.Join(filepath.Dir(path), ".weft-"+strconv.FormatUint(rand.Uint64(), 36)+".tmp")
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return blame(path, err)
	}
	defer os.Remove(temp) // nothing is left to remove after the rename
	defer f.Close()
	if old != nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	if err := fill(blamingWriter{f, path}); err != nil {
		return err
	}
	if err := cmp.Or(f.Sync(), f.Close()); err != nil {
		return blame(path, err)
	}
	return blame(path, os.Rename(temp, path))
}

// A blamingWriter reports failures under the name that the caller knows.
type blamingWriter struct {
	temp *os.File
	path string
}

func (w blamingWriter) Write(p []byte) (int, error) {
	n, err := w.temp.Write(p)
	return n, blame(w.path, err)
}

// blame reports err, if any, against path in place of the temporary file.
func blame(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}
