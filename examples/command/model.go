package command

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/schollz/progressbar/v3"

	"github.com/weftgpu/weft/models/hub"
)

// ModelFiles returns the files in folder or, if that is empty, those of a repository
// on Hugging Face. Downloads show on standard error, so open one file at a time.
func ModelFiles(ctx context.Context, repo, folder string) (fs.FS, error) {
	if folder != "" {
		// An absolute path is never taken for a repository's name, even if it is mistyped.
		folder, err := filepath.Abs(folder)
		if err != nil {
			return nil, err
		}
		return hub.FS(ctx, folder, hub.Options{})
	}
	return hub.FS(ctx, repo, hub.Options{Progress: DownloadProgress()})
}

// DownloadProgress returns a callback for [hub.Options] that draws a bar for each file.
func DownloadProgress() func(hub.Progress) {
	var bar *progressbar.ProgressBar
	return func(p hub.Progress) {
		if bar == nil {
			label := "Downloading " + p.Repo + "/" + p.File
			if bar = NewBar(label, p.Total, progressbar.OptionShowBytes(true)); !isTerminal() {
				fmt.Fprintln(os.Stderr, label) // so that a log explains the wait
			}
		}
		_ = bar.Set64(p.Done) // failing to draw is no reason to stop
		if p.Ended {
			_ = bar.Close()
			bar = nil
		}
	}
}
