package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// FS returns the files of a model: those in the folder called model if there is
// one, and otherwise those of the hub's repository of that name, such as
// "sentence-transformers/all-MiniLM-L6-v2".
//
// Opening a file downloads it under ctx, unless it is cached. All files come from
// the commit that the revision named when the first was opened. The error for a
// file that the model lacks matches [fs.ErrNotExist]. Open files implement
// [io.Seeker] and [io.ReaderAt]. A repository's folders cannot be listed. The file
// system is safe for concurrent use.
func FS(ctx context.Context, model string, opts Options) (fs.FS, error) {
	info, err := os.Stat(model)
	switch {
	case err == nil && info.IsDir():
		return folderFS(model), nil
	case isRepoName(model) && (err != nil || filepath.Ext(model) == ""): // a program may have its model's name
		r, err := newRepository(model, opts)
		if err != nil {
			return nil, err
		}
		return repositoryFS{ctx, r}, nil
	case err == nil:
		return nil, fmt.Errorf("hub: %s is a file: name the folder that holds the model", model)
	case filepath.IsAbs(model):
		return nil, fmt.Errorf("hub: the folder %s: %w", model, errors.Unwrap(err))
	default:
		return nil, fmt.Errorf("hub: %q is neither a name of the form owner/model nor a folder: %w", model, errors.Unwrap(err))
	}
}

// Download returns the path of a file of a repository in the cache, downloading
// it first if need be. The file's name has slashes on every platform. Other
// programs share the file, so do not change it.
//
// In a browser the error matches [errors.ErrUnsupported]: use [FS].
func Download(ctx context.Context, repo, file string, opts Options) (path string, err error) {
	r, err := newRepository(repo, opts)
	if err != nil {
		return "", err
	}
	if path, err = r.download(ctx, file); err != nil {
		return "", fmt.Errorf("hub: %s/%s: %w", repo, file, err)
	}
	return path, nil
}

// A repositoryFS holds a context because Open takes none.
type repositoryFS struct {
	ctx  context.Context
	repo *repository
}

func (f repositoryFS) Open(name string) (fs.File, error) {
	file, err := f.repo.open(f.ctx, name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: f.repo.name + "/" + name, Err: err}
	}
	return file, nil
}

// A folderFS is an [os.DirFS] whose errors say which folder they are about.
type folderFS string

func (f folderFS) Open(name string) (fs.File, error) {
	file, err := os.DirFS(string(f)).Open(name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		pathErr.Path = filepath.Join(string(f), name)
	}
	return file, err
}
