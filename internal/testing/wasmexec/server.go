//go:build !js

package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed runner.js
var runnerJS []byte

const page = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<script src="wasm_exec.js"></script><script type="module" src="runner.js"></script>`

// serve offers the program and its page on the loopback interface, which
// browsers count as a secure context, as WebGPU requires.
func (p *program) serve(ctx context.Context) (*httptest.Server, error) {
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
	return httptest.NewServer(mux), nil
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
