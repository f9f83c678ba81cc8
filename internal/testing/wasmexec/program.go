//go:build !js

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/weftgpu/weft/internal/testing/chromium"
)

// A program is one run of a wasm binary. The page reads its exported fields.
type program struct {
	Args []string // the first is the binary's path
	Env  map[string]string

	timeout        time.Duration // 0 for none
	stdout, stderr io.Writer
}

// A report is what the page sends back: output, then a status or a failure.
type report struct {
	FD      int
	Data    []byte
	Status  *int
	Failure string
}

// exitStatus is the cause with which a finished program ends its context.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// run returns the program's exit status, or an error if it did not get to exit.
func (p *program) run(ctx context.Context) (int, error) {
	server, err := p.serve(ctx)
	if err != nil {
		return 0, err
	}
	defer server.Close()
	tab, stop, err := chromium.Start(ctx, chromium.Options{NoWebGPU: os.Getenv("WEFT_NO_WEBGPU") == "1"})
	if err != nil {
		return 0, err
	}
	defer stop()

	running, end := context.WithCancelCause(tab)
	defer end(nil)
	if p.timeout > 0 {
		timer := time.AfterFunc(p.timeout, func() { end(fmt.Errorf("timed out after %v", p.timeout)) })
		defer timer.Stop()
	}
	if err := p.open(running, server.URL, end); err != nil {
		end(err)
	}
	<-running.Done()
	cause := context.Cause(running)
	if status, ok := errors.AsType[exitStatus](cause); ok {
		return int(status), nil
	}
	if errors.Is(cause, context.Canceled) && ctx.Err() == nil {
		return 0, errors.New("the browser ended before the program did")
	}
	return 0, cause
}

// open loads the page, and relays what it reports until it calls for the end.
func (p *program) open(tab context.Context, url string, end context.CancelCauseFunc) error {
	err := chromedp.Listen(tab, func(event any) {
		if err := p.relay(event); err != nil {
			end(err)
		}
	})
	if err != nil {
		return err
	}
	if _, err := chromedp.Call(tab, runtime.AddBinding, runtime.AddBindingParams{Name: "reportToRunner"}); err != nil {
		return err
	}
	return chromedp.Do(tab, chromedp.Navigate(url))
}

// relay passes one event on, and returns why the run is over if it is.
func (p *program) relay(event any) error {
	switch event := event.(type) {
	case *inspector.EventTargetCrashed:
		return errors.New("the tab crashed")
	case *runtime.EventBindingCalled:
		var r report
		if err := json.Unmarshal([]byte(event.Payload), &r); err != nil {
			return err
		}
		return p.deliver(r)
	}
	return nil
}

func (p *program) deliver(r report) (err error) {
	switch {
	case r.Status != nil:
		err = exitStatus(*r.Status)
	case r.Failure != "":
		err = errors.New(r.Failure)
	case r.FD == 1:
		_, err = p.stdout.Write(r.Data)
	default:
		_, err = p.stderr.Write(r.Data)
	}
	return err
}
