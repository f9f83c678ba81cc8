//go:build !js

package main

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/weftgpu/weft/internal/apps/models/minilm"
	"github.com/weftgpu/weft/internal/testing/chromium"
	"github.com/weftgpu/weft/internal/testing/modeltest"
)

var webGPUEntrants = []string{"WebGPU default", "WebGPU tiled", "WebGPU naive", "CPU default", "CPU gonum"}

func TestPage(t *testing.T) {
	needBrowser(t)
	address := startServer(t)

	t.Run("with WebGPU", func(t *testing.T) {
		p := openTab(t, address, chromium.Options{})
		p.run("multiply", func(p tab) {
			testMultiply(p, webGPUEntrants...)
			p.expectText("#device", "WebGPU")
			if note := p.texts("#device .note")[0]; strings.Contains(note, "naive") {
				p.Errorf("the browser rejected a kernel: %s", note)
			}
		})
		p.run("verify", testVerify)
		p.run("scene", testScene)
		p.run("phone", testPhone)
	})

	t.Run("without WebGPU", func(t *testing.T) {
		p := openTab(t, address, chromium.Options{NoWebGPU: true})
		p.run("multiply", func(p tab) {
			testMultiply(p, "CPU default", "CPU tiled", "CPU naive", "CPU gonum")
			p.expectText("#device h2", "The CPU")
			p.expectText("#device .note", "offers no adapter")
		})
		p.run("verify", func(p tab) {
			p.press("#verify .run")
			p.finish("#verify", "done", fmt.Sprint(len(p.texts(".stitches i")), " cases passed and none failed"))
		})
		p.run("search refuses", testSearchRefuses)
		p.run("scene", testScene)
	})
}

func TestSlowPageSearches(t *testing.T) {
	modeltest.Need(t)
	needBrowser(t)
	address := startServer(t)
	t.Run("with WebGPU", func(t *testing.T) { testSearch(openTab(t, address, chromium.Options{})) })
	t.Run("without WebGPU, after failures", func(t *testing.T) {
		p := openTab(t, address, chromium.Options{NoWebGPU: true})
		testSearchRefuses(p)
		testSearch(p)
	})
}

// testMultiply lets the race, which starts by itself, finish its first size.
func testMultiply(p tab, entrants ...string) {
	p.reach("#multiply", "td b", len(entrants))
	if p.state("#multiply") == "running" {
		p.press("#multiply .run")
	}
	p.until("the race to stop", func() bool { return p.state("#multiply") != "running" })
	if p.state("#multiply") == "failed" {
		p.Fatal(p.texts("#multiply [role=status]"))
	}
	rows := eval[[]string](p, `$$("tbody tr").map((row) =>
		[row.cells[0], ...row.cells[1].children].map((e) => e.textContent).join(" "))`)
	expectRows(p.T, rows, entrants)
	if points, results := len(p.texts(".chart circle")), len(p.texts("td b")); points != results {
		p.Errorf("the chart has %d points for %d results", points, results)
	}
}

// expectRows checks the names and the first results in the race's table.
func expectRows(t *testing.T, rows, entrants []string) {
	t.Helper()
	if len(rows) != len(entrants) {
		t.Fatalf("the rows are %q, want %q", rows, entrants)
	}
	for i, name := range entrants {
		if !regexp.MustCompile(`^` + name + ` [\d.]+ \de-[678]$`).MatchString(rows[i]) {
			t.Errorf("row %d is %q, want %s with a rate and a small error", i, rows[i], name)
		}
	}
}

// testVerify stops after the first cases: the table's own tests compile the rest.
func testVerify(p tab) {
	const enough = 12
	p.press("#verify .run")
	p.reach("#verify", ".passed", enough)
	p.press("#verify .run")
	p.finish("#verify", "stopped", "Stopped")
	if passed, failures := len(p.texts(".passed")), p.texts(".failures li"); passed < enough || len(failures) > 0 {
		p.Errorf("%d cases passed; failures: %q", passed, failures)
	}
}

// serveModel makes the page get its model from a handler, on another origin as
// it usually does.
func serveModel(p tab, handler http.HandlerFunc) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		handler(w, r)
	}))
	p.Cleanup(server.Close)
	eval[string](p, `$("#search").dataset.model = %q`, server.URL+"/")
}

func testSearch(p tab) {
	source := modeltest.Source(p, minilm.Repo)
	var requests atomic.Int32
	serveModel(p, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		file, err := source(path.Base(r.URL.Path))
		if err != nil {
			p.Error(err)
			return
		}
		defer file.Close()
		_, _ = io.Copy(w, file)
	})

	// The cosines are those of sentence-transformers.
	passages := []string{"A cold compress eases a sprained ankle.", "Crème brûlée, 猫", "<img src=x onerror=alert(1)> & <b>bold</b>"}
	cosines := []float64{0.34285, 0.19046, 0.07086}
	p.fill("#text", strings.Join([]string{passages[2], "", passages[0], passages[1], passages[0]}, "\n"))
	p.fill("#query", "I hurt my foot")
	p.press("#query")
	p.finish("#search", "done", "Ranked 3 passages")
	if got := p.texts(".matches span"); !slices.Equal(got, passages) {
		p.Errorf("the matches are %q, want %q", got, passages)
	}
	got := eval[[]float64](p, `$$(".matches data").map((e) => Number(e.value))`)
	if !slices.EqualFunc(got, cosines, func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }) {
		p.Errorf("the cosines are %v, want %v", got, cosines)
	}

	// A later visit finds the files in the browser's cache.
	size := eval[int](p, `new Promise((resolve) => import("./model.js").then(({withModel}) => withModel(
		new URL($("#search").dataset.model), ["model.safetensors"],
		async (files) => resolve(files["model.safetensors"].length), {signal: new AbortController().signal})
		).catch(() => resolve(0)))`)
	if size == 0 || int(requests.Load()) != len(minilm.Files) {
		p.Errorf("the cache gave %d bytes, and the server had %d requests", size, requests.Load())
	}
}

func testSearchRefuses(p tab) {
	refuses := func(text, status string) {
		p.Helper()
		p.fill("#text", text)
		p.press("#search .run")
		p.finish("#search", "failed", status)
	}
	refuses(" \n ", "Paste some text")
	refuses(strings.Repeat("x", 200_001), "200001 characters")
	serveModel(p, http.NotFound)
	refuses("text", "config.json: HTTP status 404")
	serveModel(p, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Please log in") })
	refuses("text", "config.json")
	if kept := eval[int](p, `caches.open("weft-models-v1").then((c) => c.keys()).then((k) => k.length)`); kept > 0 {
		p.Errorf("the cache kept %d files of a bad download", kept)
	}
}

func testScene(p tab) {
	p.press("#scene .run")
	p.reach("#scene", "label", 1)
	if p.state("#scene") != "running" {
		p.Fatal(p.texts("#scene [role=status]"))
	}
	p.until("the lettering", func() bool { return dyedArea(p).Dx() > stageOf(p).Dx()/2 })
	p.press("#scene .clear")
	p.until("an empty scene", func() bool { return dyedArea(p).Empty() })

	stage := stageOf(p)
	at := stage.Min.Add(stage.Size().Div(4))
	p.do(chromedp.MouseClickXY(float64(at.X), float64(at.Y)))
	p.until("a dab", func() bool { return !dyedArea(p).Empty() })
	if dab := dyedArea(p); !at.In(dab.Inset(-20)) || dab.Dx() > stage.Dx()/2 {
		p.Errorf("a click at %v painted %v", at, dab)
	}

	p.do(chromedp.KeyEvent("\t"))
	if tag := eval[string](p, `document.activeElement.tagName`); tag != "INPUT" {
		p.Errorf("Tab moved from the scene to %s, want its controls", tag)
	}
	p.press("#scene .run")
	p.finish("#scene", "stopped", "Stopped")
}

// stageOf scrolls to the scene, and returns where it is in the window.
func stageOf(p tab) image.Rectangle {
	box := eval[[4]int](p, `$("iframe").scrollIntoView({block: "center", behavior: "instant"});
		const box = $("iframe").getBoundingClientRect(); [box.left, box.top, box.right, box.bottom].map(Math.round)`)
	return image.Rect(box[0], box[1], box[2], box[3])
}

// dyedArea returns the bounds of what shows in the scene's warm colours.
func dyedArea(p tab) (area image.Rectangle) {
	stage := stageOf(p).Inset(12) // clear of its round corners
	shot, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	if err != nil {
		p.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(shot))
	if err != nil {
		p.Fatal(err)
	}
	for y := stage.Min.Y; y < stage.Max.Y; y++ {
		for x := stage.Min.X; x < stage.Max.X; x++ {
			if red, _, blue, _ := picture.At(x, y).RGBA(); red > blue {
				area = area.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return area
}

func testPhone(p tab) {
	p.do(chromedp.EmulateViewport(360, 740))
	if extra := eval[int](p, `document.documentElement.scrollWidth - innerWidth`); extra > 0 {
		p.Errorf("the page is %d pixels too wide", extra)
	}
}
