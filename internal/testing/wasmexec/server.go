//go:build !js

package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed runner.js
var runnerJS []byte

const page = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<script src="wasm_exec.js"></script><script type="module" src="runner.js"></script>`

// site offers the program and its page, and calls end when the run is over.
func (p *program) site(ctx context.Context, end context.CancelCauseFunc) (http.Handler, error) {
	binary, err := os.ReadFile(p.Args[0])
	if err != nil {
		return nil, err
	}
	support, err := supportScript(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/{$}", file("text/html", []byte(page)))
	mux.Handle("/runner.js", file("text/javascript", runnerJS))
	mux.Handle("/wasm_exec.js", file("text/javascript", support))
	mux.Handle("/program.json", file("application/json", settings))
	mux.Handle("/program.wasm", file("application/wasm", binary))
	mux.HandleFunc("POST /report", func(_ http.ResponseWriter, request *http.Request) {
		var r report
		err := json.NewDecoder(request.Body).Decode(&r)
		if err == nil {
			err = p.deliver(r)
		}
		if err != nil {
			end(err)
		}
	})
	mux.HandleFunc("/lifeline", func(w http.ResponseWriter, request *http.Request) { end(p.watch(ctx, w, request)) })
	return mux, nil
}

// watch holds a response open for as long as the program may run. A browser
// drops the connection if the page crashes.
func (p *program) watch(ctx context.Context, w http.ResponseWriter, request *http.Request) error {
	// Firefox hands a page no response until the body has begun.
	w.Header().Set("Content-Type", "application/octet-stream")
	_, err := w.Write([]byte{0})
	if err = cmp.Or(err, http.NewResponseController(w).Flush()); err != nil {
		return err
	}
	var expired <-chan time.Time
	if p.timeout > 0 {
		expired = time.After(p.timeout)
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-expired:
		return fmt.Errorf("timed out after %v", p.timeout)
	case <-request.Context().Done():
		return errors.New("the page ended before the program did")
	}
}

func file(contentType string, body []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		// An isolated page gets a clock fine enough for benchmarks.
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Embedder-Policy", "require-corp")
		_, _ = w.Write(body) // the page reports a download that broke off
	}
}

// supportScript returns the wasm_exec.js of the toolchain on PATH, which has
// to be the one that built the program.
func supportScript(ctx context.Context) ([]byte, error) {
	root, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("go env GOROOT: %w", err)
	}
	return os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec.js"))
}
