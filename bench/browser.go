//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/model"
	"github.com/weftgpu/weft/internal/apps/bench/onnxmodel"
	"github.com/weftgpu/weft/internal/testing/chromium"
	"github.com/weftgpu/weft/models/hub"
)

type browserKind bool

const withWebGPU, withoutWebGPU browserKind = true, false

// A page holds Weft and its peers in one browser. They share its one thread.
type page struct {
	tab    context.Context
	device string
}

func inBrowser(library string, kind browserKind) peer {
	return peer{library, func(ctx context.Context, f *field) (err error) {
		if f.pages[kind] == nil {
			if f.pages[kind], err = f.openPage(ctx, kind); err != nil {
				return err
			}
		}
		return f.addInBrowser(f.pages[kind], kind, library)
	}}
}

func (f *field) addInBrowser(p *page, kind browserKind, library string) error {
	r, err := f.greet(func(request []byte) ([]byte, error) {
		script := fmt.Sprintf(`import("./peer.js").then((peer) => peer.serve(%q, %t, %s))`, library, kind, request)
		reply, err := chromedp.Run(p.tab, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
		return []byte(reply), err
	})
	if err != nil {
		return err
	}
	if r.label.Library == bench.Us {
		r.label.Kernel = bench.Tuned
	}
	p.device, f.contenders = r.label.Device, append(f.contenders, r)
	return nil
}

// openPage starts a browser, with Weft on its page.
func (f *field) openPage(ctx context.Context, kind browserKind) (*page, error) {
	if _, err := chromium.Find(); err != nil {
		return nil, err
	}
	if f.site == "" {
		handler, err := f.buildSite(ctx)
		if err != nil {
			return nil, err
		}
		server := httptest.NewServer(handler)
		f.site, f.closers = server.URL, append(f.closers, server.Close)
	}
	tab, stop, err := chromium.Start(ctx, chromium.Options{NoWebGPU: kind == withoutWebGPU})
	if err != nil {
		return nil, err
	}
	f.closers = append(f.closers, stop)
	if err := chromedp.Do(tab, chromedp.Navigate(f.site+"/page")); err != nil {
		return nil, err
	}
	p := &page{tab: tab}
	if err := f.addInBrowser(p, kind, "weft"); err != nil {
		return nil, err
	}
	return p, nil
}

// buildSite installs the libraries, builds Weft for the browser, and serves all that.
func (f *field) buildSite(ctx context.Context) (http.Handler, error) {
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
		"/weft.wasm":    program,
		"/weft.js":      filepath.Join(f.module, "wasm", "weft.js"),
		"/wasm_exec.js": filepath.Join(strings.TrimSpace(string(goroot)), "lib", "wasm", "wasm_exec.js"),
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) })
	}
	mux.HandleFunc("/operands/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store") // the operands change under their names
		http.ServeFileFS(w, r, os.DirFS(f.scratch), r.PathValue("name"))
	})
	mux.Handle("/onnx/", http.StripPrefix("/onnx", http.FileServer(http.Dir(f.onnxFolder()))))
	mux.Handle("/onnx-model/", http.StripPrefix("/onnx-model", http.FileServer(http.Dir(filepath.Join(f.onnxModels, onnxmodel.InBrowser)))))
	// To the page, this server is a mirror of the hub.
	mux.HandleFunc("/hub/"+model.InBrowser.Repo+"/resolve/main/{file...}", func(w http.ResponseWriter, r *http.Request) {
		switch path, err := hub.Download(ctx, model.InBrowser.Repo, r.PathValue("file"), hub.Options{}); {
		case errors.Is(err, fs.ErrNotExist):
			http.NotFound(w, r)
		case err != nil:
			w.Header().Set("X-Error-Message", err.Error())
			w.WriteHeader(http.StatusFailedDependency)
		default:
			http.ServeFile(w, r, path)
		}
	})
	mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><title>Benchmark</title>")
	})
	return mux, nil
}
