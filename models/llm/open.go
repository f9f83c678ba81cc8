package llm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/models/hub"
	"github.com/weftgpu/weft/tensor"
)

// Open loads a model onto dev. The model is one of these:
//
//   - a GGUF file, or any part of a split one
//   - a folder with config.json, tokenizer.json and safetensors
//   - a name on the Hugging Face Hub, such as "HuggingFaceTB/SmolLM2-135M-Instruct"
//   - such a name and a GGUF file in that repository, as in "owner/name/model-q4_0.gguf"
//
// Files of the hub are downloaded unless they are cached. The error for a model that this
// package cannot run as its files say matches [errors.ErrUnsupported].
func Open(ctx context.Context, dev *tensor.Device, model string, opts Options) (*Model, error) {
	if ctx == nil || dev == nil {
		return nil, errNilToLoad
	}
	var m *Model
	err := withModel(ctx, model, opts.Hub, func(files fs.FS) (err error) {
		m, err = Load(ctx, dev, files, opts)
		return err
	}, func(f *gguf.File) (err error) {
		m, err = LoadGGUF(ctx, dev, f, opts)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", model, err)
	}
	return m, nil
}

// withModel finds a model, and calls the function for its kind of files, which stay open until that returns.
func withModel(ctx context.Context, model string, opts hub.Options, useFiles func(fs.FS) error, useGGUF func(*gguf.File) error) error {
	info, err := os.Stat(model)
	switch {
	case err == nil && !info.IsDir():
		return withGGUF(model, useGGUF)
	case err != nil && strings.EqualFold(filepath.Ext(model), ".gguf"):
		if parts := strings.SplitN(model, "/", 3); len(parts) == 3 && isOwner(parts[0]) {
			return withHubGGUF(ctx, parts[0]+"/"+parts[1], parts[2], opts, useGGUF)
		}
		return errors.Unwrap(err) // without the path, which the caller adds
	}
	files, err := hub.FS(ctx, model, opts)
	if err != nil {
		return err
	}
	err = useFiles(files)
	if missing := new(fs.PathError); errors.Is(err, fs.ErrNotExist) && errors.As(err, &missing) && filepath.Base(missing.Path) == configFile {
		return fmt.Errorf("%w; if the model is a GGUF file, add the file's name", err)
	}
	return err
}

func withGGUF(path string, use func(*gguf.File) error) error {
	f, err := gguf.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return use(f)
}

// isOwner reports whether the start of a path may be an owner on the hub. If it is a folder
// here, the path is a mistyped one, and the hub is not asked for it.
func isOwner(name string) bool {
	_, err := os.Stat(name)
	return name != "" && err != nil
}

func withHubGGUF(ctx context.Context, repo, name string, opts hub.Options, use func(*gguf.File) error) error {
	if stem, count := splitName(name); count > 1 {
		return withHubParts(ctx, repo, stem, count, opts, use)
	}
	files, err := hub.FS(ctx, repo, opts)
	if err != nil {
		return err
	}
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	whole, err := randomAccess(file)
	if err != nil {
		return err
	}
	f, err := gguf.NewFile(whole, whole.Size())
	if err != nil {
		return err
	}
	return use(f)
}

// partSuffix ends the name of each part of a split file, with its number and how many there are.
const partSuffix = "-%05d-of-%05d.gguf"

// splitName returns what the names of a split file's parts start with, and their count. That is 0 for any other name.
func splitName(name string) (stem string, count int) {
	cut, number := max(len(name)-len(fmt.Sprintf(partSuffix, 0, 0)), 0), 0
	if _, err := fmt.Sscanf(name[cut:], partSuffix, &number, &count); err != nil {
		return "", 0
	}
	return name[:cut], count
}

// withHubParts downloads all the parts of a split file, which the cache keeps side by side.
func withHubParts(ctx context.Context, repo, stem string, count int, opts hub.Options, use func(*gguf.File) error) (err error) {
	var path string
	for i := range count {
		if path, err = hub.Download(ctx, repo, stem+fmt.Sprintf(partSuffix, i+1, count), opts); err != nil {
			return err
		}
	}
	return withGGUF(path, use)
}
