//go:build !js

// Package chromium finds and starts the headless browser that Weft's tests
// and benchmarks drive.
package chromium

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/chromedp/chromedp"
)

// ErrNotFound says that no browser is installed where Find looks.
var ErrNotFound = errors.New("no Chromium found: put chromium or google-chrome on PATH, or set WEFT_CHROMIUM")

var usualNames = []string{
	"chromium",
	"chromium-browser",
	"google-chrome",
	"google-chrome-stable",
	"chrome",
	"/Applications/Chromium.app/Contents/MacOS/Chromium",
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	`C:\Program Files\Google\Chrome\Application\chrome.exe`,
}

// Find returns the path of the browser that WEFT_CHROMIUM names, or else of
// the first one installed under a usual name.
func Find() (string, error) {
	if name := os.Getenv("WEFT_CHROMIUM"); name != "" {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("WEFT_CHROMIUM: %w", err)
		}
		return path, nil
	}
	for _, name := range usualNames {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNotFound
}

// Options says what kind of browser to start.
type Options struct {
	// NoWebGPU starts a browser in which requestAdapter finds nothing.
	NoWebGPU bool
}

// Start opens a blank tab in a new browser with an empty profile, and returns
// the tab's chromedp context. Calling stop ends the browser and waits until
// its processes and its profile are gone. Cancelling ctx ends it too.
func Start(ctx context.Context, o Options) (tab context.Context, stop func(), err error) {
	path, err := Find()
	if err != nil {
		return nil, nil, err
	}
	browser, stopBrowser := chromedp.NewExecAllocator(ctx, flags(path, o)...)
	tab, closeTab := chromedp.NewContext(browser)
	stop = func() {
		closeTab()
		stopBrowser()
	}
	if err := chromedp.Do(tab); err != nil {
		stop()
		return nil, nil, fmt.Errorf("starting %s: %w", path, err)
	}
	return tab, stop, nil
}

func flags(path string, o Options) []chromedp.ExecAllocatorOption {
	return append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		// Chromium refuses to start as root with its sandbox on.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		// Without a GPU, this flag is what offers the SwiftShader adapter.
		chromedp.Flag("enable-unsafe-webgpu", !o.NoWebGPU),
		chromedp.Flag("disable-gpu", o.NoWebGPU),
		// On a busy machine SwiftShader can compile for long enough to be taken for a hung GPU.
		chromedp.Flag("disable-gpu-watchdog", true),
	)
}
