//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/testing/chromium"
)

func inBrowser(library string) peer {
	return peer{library, func(ctx context.Context, f *field) error {
		if f.tab == nil {
			if err := f.startBrowser(ctx); err != nil {
				return err
			}
		}
		return f.addInBrowser(f.tab, library)
	}}
}

func (f *field) addInBrowser(tab context.Context, library string) error {
	r, err := f.greet(func(request []byte) ([]byte, error) {
		script := fmt.Sprintf(`import("./peer.js").then((peer) => peer.serve(%q, %s))`, library, request)
		reply, err := chromedp.Run(tab, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
		return []byte(reply), err
	})
	if err != nil {
		return err
	}
	if r.label.Library == bench.Us {
		r.label.Kernel = bench.Tuned
	}
	f.contenders = append(f.contenders, r)
	return nil
}

// startBrowser opens one page for all the browser's libraries, with Weft on it.
func (f *field) startBrowser(ctx context.Context) error {
	if _, err := chromium.Find(); err != nil {
		return err
	}
	site, err := f.site(ctx)
	if err != nil {
		return err
	}
	server := httptest.NewServer(site)
	f.closers = append(f.closers, server.Close)
	tab, stop, err := chromium.Start(ctx, chromium.Options{})
	if err != nil {
		return err
	}
	f.closers = append(f.closers, stop)
	if err := chromedp.Do(tab, chromedp.Navigate(server.URL+"/page")); err != nil {
		return err
	}
	if err := f.addInBrowser(tab, "weft"); err != nil {
		return err
	}
	f.tab = tab
	return nil
}

// site installs the libraries, builds Weft for the browser, and serves all that.
func (f *field) site(ctx context.Context) (http.Handler, error) {
	source, packages := f.source("web"), filepath.Join(f.cache, "web")
	err := install(packages, filepath.Join(source, "package-lock.json"), func() error {
		for _, name := range []string{"package.json", "package-lock.json"} {
			data, err := os.ReadFile(filepath.Join(source, name))
			if err := errors.Join(err, os.WriteFile(filepath.Join(packages, name), data, 0o644)); err != nil {
				return err
			}
		}
		return command(ctx, packages, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund").Run()
	})
	if err != nil {
		return nil, err
	}
	program := filepath.Join(f.scratch, "weft.wasm")
	build := command(ctx, f.source("wasm"), "go", "build", "-o", program)
	build.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	goroot, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err := errors.Join(err, build.Run()); err != nil {
		return nil, fmt.Errorf("building Weft for the browser: %w", err)
	}

	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(source)))
	mux.Handle("/node_modules/", http.FileServer(http.Dir(packages)))
	for route, path := range map[string]string{
		"/weft.wasm":      program,
		"/weft.js":        filepath.Join(f.module, "wasm", "weft.js"),
		"/wasm_exec.js":   filepath.Join(strings.TrimSpace(string(goroot)), "lib", "wasm", "wasm_exec.js"),
		"/operands/0.bin": filepath.Join(f.scratch, "0.bin"),
		"/operands/1.bin": filepath.Join(f.scratch, "1.bin"),
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store") // the operands change under their names
			http.ServeFile(w, r, path)
		})
	}
	mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><title>Benchmark</title>")
	})
	return mux, nil
}
