package cli

import "github.com/weftgpu/weft/models/hub"

// DownloadProgress returns a callback for [hub.Options] that draws a bar for each
// file. The files must be opened one at a time.
func DownloadProgress() func(hub.Progress) {
	var bar *Progress
	started, shown := false, int64(0)
	return func(p hub.Progress) {
		if !started {
			bar, started, shown = NewByteProgress("Downloading "+p.Repo+"/"+p.File, p.Total), true, 0
		}
		if p.Done > shown { // a download that starts again holds the bar still
			bar.Add(int(p.Done - shown))
			shown = p.Done
		}
		if p.Ended {
			bar.Close()
			started = false
		}
	}
}
