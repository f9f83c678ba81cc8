// Package hub finds a model's files in a folder, or fetches them from Hugging
// Face into the user's cache.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/weftgpu/weft/internal/apps/models/checkpoint"
)

// Source opens the files in folder or, if that is empty, those of repo. Each is
// downloaded when first opened, with progress on standard error. HF_ENDPOINT
// names a mirror. A download that proves damaged when it is read leaves the cache.
func Source(ctx context.Context, repo, folder string) checkpoint.Source {
	return func(name string) (io.ReadCloser, error) {
		if folder != "" {
			return openInFolder(folder, name)
		}
		path, err := Fetch(ctx, repo, name)
		if err != nil {
			return nil, err
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		return cachedFile{file}, nil
	}
}

// A cachedFile is a [checkpoint.Download].
type cachedFile struct{ *os.File }

func (f cachedFile) Discard(damage error) error {
	if err := os.Remove(f.Name()); err != nil {
		return fmt.Errorf("%w; delete %s, and run again to download it anew", damage, f.Name())
	}
	return fmt.Errorf("%w; run again to download it anew", damage)
}

func openInFolder(folder, name string) (io.ReadCloser, error) {
	info, err := os.Stat(folder)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: name the folder that holds the model", folder)
	}
	f, err := os.Open(filepath.Join(folder, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the model's folder %s has no %s", folder, name)
	}
	return f, err
}

// Fetch returns the path of a file of repo in the cache, downloading it first
// if need be. A file enters the cache only once the server has ended it.
func Fetch(ctx context.Context, repo, name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder for the model: %w", err)
	}
	path := filepath.Join(cache, "weft", "models", filepath.FromSlash(repo), name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	endpoint := strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	d := &download{url: endpoint + "/" + repo + "/resolve/main/" + name, label: repo + "/" + name}
	if err := d.save(ctx, path); err != nil {
		return "", fmt.Errorf("downloading %s: %w", d.label, err)
	}
	return path, nil
}
