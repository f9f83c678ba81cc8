//go:build !js

package wasm_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/weftgpu/weft/internal/testing/chromium"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

// openSite builds a program as main.wasm, serves it with the two scripts beside
// a page, and opens that page.
func openSite(t *testing.T, program, page string) (tab context.Context) {
	t.Helper()
	if testing.Short() {
		t.Skip("builds a program and starts a browser")
	}
	_, err := chromium.Find()
	testenv.Need(t, err)
	binary := filepath.Join(t.TempDir(), "main.wasm")
	runGo(t, "build", "-o", binary, program)

	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
	for route, file := range map[string]string{
		"/main.wasm":    binary,
		"/weft.js":      "weft.js",
		"/wasm_exec.js": filepath.Join(runGo(t, "env", "GOROOT"), "lib", "wasm", "wasm_exec.js"),
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) })
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	tab, stop, err := chromium.Start(ctx, chromium.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	if err := chromedp.Do(tab, chromedp.Navigate(server.URL)); err != nil {
		t.Fatal(err)
	}
	return tab
}

func runGo(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Env = append(cmd.Environ(), "GOOS=js", "GOARCH=wasm", "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// expect runs the body of an async function, and looks for want in its result or
// its exception.
func expect(tab context.Context, t *testing.T, body, want string) {
	t.Helper()
	script := "(async () => {" + body + "})().then(String, String)"
	got, err := chromedp.Run(tab, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	if err != nil || !strings.Contains(got, want) {
		t.Errorf("%s\ngot %q, %v; want %q", body, got, err, want)
	}
}

func TestLoader(t *testing.T) {
	tab := openSite(t, "./testdata/program", "<!doctype html>")
	for _, worker := range []bool{false, true} {
		load := fmt.Sprintf(`(await import("./weft.js")).load(url, {worker: %v})`, worker)
		t.Run(fmt.Sprint("worker=", worker), func(t *testing.T) {
			for _, step := range [][2]string{
				{`const url = "missing.wasm"; return ` + load, "missing.wasm: HTTP status 404"},
				{`const url = "weft.js"; return ` + load, "weft.js is not a whole WebAssembly program"},
				{`const url = "main.wasm"; window.go = await ` + load + `; return go.hasDocument()`, fmt.Sprint(!worker)},
				{`const ys = await go.echo([1, 2.5]); return ys.constructor.name + ys`, "Float32Array1,2.5"},
				{`return go.options({signal: "mine"})`, "mine"},
				{`return go.echo("1")`, "TypeError: echo: argument 1: got String"},
				{`return go.echo()`, "TypeError: echo: got 0 arguments, want 1"},
				{`return go.echo([], 1)`, "TypeError: echo: argument 2: got Number"},
				{`return go.echo([], () => {})`, "TypeError: echo: argument 2: got Function, want {signal, onProgress}"},
				{`return go.echo([], new AbortController())`, "TypeError: echo: argument 2: got AbortController"},
				{`return go.echo([], AbortSignal.abort())`, "TypeError: echo: argument 2: got AbortSignal"},
				{`return go.echo([], {signal: new AbortController()})`, "TypeError: echo: argument 2: signal: got AbortController"},
				{`return go.echo([], {onProgress: 1})`, "TypeError: echo: argument 2: onProgress: got Number, want a function"},
				{`return go.echo([], {}, () => {})`, "TypeError: echo: got 3 arguments, want 1"},
				{`return go.echo([() => {}])`, "TypeError: echo: argument 1: "},
				{`return go.hang(new (class { signal = AbortSignal.abort("of a class") })())`, "of a class"},
				{`return go.echo([7], {signal: null, onProgress: null})`, "7"},
				{`return go.fail()`, "Error: no luck"},
				{`return go.crash().catch((e) => e.stack)`, "program/main.go"},
				{`const seen = []; await go.count(3, {onProgress: (i) => seen.push(i)}); return seen`, "0,1,2"},
				{`return go.count(2**50, {onProgress() { throw "enough" }})`, "enough"},
				{`return go.count(2**50, {signal: AbortSignal.timeout(20)})`, "TimeoutError"},
				{`return go.hang({signal: AbortSignal.abort("early")})`, "early"},
				// The Worker comes second, and finds what the page's program saved.
				{`const kept = await go.loadTuning(); await go.saveTuning([255, 0]); return kept.length > 0`, fmt.Sprint(worker)},
				{`return go.loadTuning()`, "255,0"},
				{`const waiting = go.hang(); go.exit(3).catch(() => {}); return waiting`, "exited with status 3"},
				{`return go.echo([])`, "exited with status 3"},
			} {
				expect(tab, t, step[0], step[1])
			}
		})
	}
	expect(tab, t, `
		Object.defineProperty(window, "caches", {get() { throw new Error("forbidden") }});
		return (await (await import("./weft.js")).load("main.wasm")).saveTuning([])`, "Error: forbidden")
	expect(tab, t, `window.failAtStart = true; return (await import("./weft.js")).load("main.wasm")`, "exited with status 4")
}

// TestGuide runs the program and the page that docs/browser.md has its reader write.
func TestGuide(t *testing.T) {
	guide, err := os.ReadFile("../docs/browser.md")
	if err != nil {
		t.Fatal(err)
	}
	listing := func(name string) []byte {
		return regexp.MustCompile("(?s)Write `" + name + "`:\\s+```\\w+\\s+(.*?)```").FindSubmatch(guide)[1]
	}
	program := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(program, listing("main.go"), 0o666); err != nil {
		t.Fatal(err)
	}
	expect(openSite(t, program, string(listing("index.html"))), t, `
		const output = document.querySelector("output");
		while (output.textContent === "Starting…") await new Promise((resolve) => setTimeout(resolve, 50));
		return output.textContent`, "7 10 15 22 on ")
}
