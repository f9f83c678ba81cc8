package cli

import (
	"context"
	"io/fs"
	"path/filepath"

	"github.com/weftgpu/weft/models/hub"
)

// ModelFiles returns the files in folder or, if that is empty, those of a repository
// on Hugging Face. Downloads show on standard error, so open one file at a time.
func ModelFiles(ctx context.Context, repo, folder string) (fs.FS, error) {
	if folder == "" {
		return hub.FS(ctx, repo, hub.Options{Progress: DownloadProgress()})
	}
	// An absolute path is never taken for a repository's name, even if it is mistyped.
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	return hub.FS(ctx, folder, hub.Options{})
}

// DownloadProgress returns a callback for [hub.Options] that draws a bar for each
// file. The files must be opened one at a time.
func DownloadProgress() func(hub.Progress) {
	var bar *Progress
	started := false
	return func(p hub.Progress) {
		if !started {
			bar, started = NewByteProgress("Downloading "+p.Repo+"/"+p.File, p.Total), true
		}
		bar.Set(p.Done)
		if p.Ended {
			bar.Close()
			started = false
		}
	}
}
