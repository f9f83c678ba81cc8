//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// A program is one run of a wasm binary. The page reads its exported fields.
type program struct {
	Args []string // the first is the binary's path
	Env  map[string]string

	browser        browser
	timeout        time.Duration // from when the page loads; 0 for none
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
	running, end := context.WithCancelCause(ctx)
	defer end(nil)
	site, err := p.site(running, end)
	if err != nil {
		return 0, err
	}
	err = p.browser(running, site)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status), nil
	}
	return 0, err
}

// deliver passes a report on, and returns why the run is over if it is.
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
