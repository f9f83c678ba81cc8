package onnx

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/weftgpu/weft/internal/core/engine"
)

var errOutsideFolder = errors.New("it lies outside the model's folder")

// A modelFolder is the files around a model's own. Links may not lead out of it, except to the
// folder that the model itself links to: Hugging Face's cache keeps all of a model's files there.
type modelFolder struct{ model string }

func (f modelFolder) Open(name string) (fs.File, error) {
	folder := filepath.Dir(f.model)
	target, err := realPath(filepath.Join(folder, filepath.FromSlash(name)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, engine.Errorf(fs.ErrNotExist, "there is no such file beside the model, whose weights it holds")
	} else if err != nil {
		return nil, err
	}
	realFolder, folderErr := realPath(folder)
	realModel, modelErr := realPath(f.model)
	if err := errors.Join(folderErr, modelErr); err != nil {
		return nil, err
	}
	relative, err := filepath.Rel(realFolder, target)
	if (err != nil || !filepath.IsLocal(relative)) && filepath.Dir(target) != filepath.Dir(realModel) {
		return nil, errOutsideFolder
	}
	if info, err := os.Stat(target); err == nil && !info.Mode().IsRegular() { // opening a pipe would hang
		return nil, errors.New("it is not a regular file")
	}
	return os.Open(target)
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
