//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/chromedp"

	"github.com/weftgpu/weft/internal/testing/chromium"
	"github.com/weftgpu/weft/internal/testing/firefox"
)

// A browser shows the root of a site until ctx ends, and returns the context's
// cause, or else why it could not go on. It serves the site on the loopback
// interface, which counts as a secure context, as WebGPU requires.
type browser func(ctx context.Context, site http.Handler) error

// browserNamed returns the browser for a value of WEFT_BROWSER.
func browserNamed(name string) (browser, error) {
	switch name {
	case "", "chromium":
		return showInChromium, nil
	case "firefox":
		return firefox.Show, nil
	}
	return nil, fmt.Errorf("WEFT_BROWSER is %q, and must be chromium or firefox", name)
}

func showInChromium(ctx context.Context, site http.Handler) error {
	server := httptest.NewServer(site)
	defer server.Close()
	// The browser outlives ctx, so that stop can end it in good order.
	tab, stop, err := chromium.Start(context.WithoutCancel(ctx), chromium.Options{NoWebGPU: os.Getenv("WEFT_NO_WEBGPU") == "1"})
	if err != nil {
		return err
	}
	defer stop()

	showing, end := context.WithCancelCause(tab)
	defer end(nil)
	defer context.AfterFunc(ctx, func() { end(context.Cause(ctx)) })()
	err = chromedp.Listen(showing, func(event any) {
		if _, crashed := event.(*inspector.EventTargetCrashed); crashed {
			end(errors.New("the tab crashed"))
		}
	})
	if err == nil {
		err = chromedp.Do(showing, chromedp.Navigate(server.URL))
	}
	if err != nil {
		end(err)
	}
	<-showing.Done()
	if tab.Err() != nil && ctx.Err() == nil {
		return errors.New("the browser ended before the program did")
	}
	return context.Cause(showing)
}
