//go:build !js

package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/weftgpu/weft/internal/testing/chromium"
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
		p.run("scene", testScene)
		p.run("scene's keys", testSceneKeys)
		p.run("scene's pointer", testScenePointer)
		p.run("scene loses WebGL", testSceneLosesWebGL)
		p.run("double click", testDoubleClick)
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
	p.finish("#verify", "stopped", "Stopped after")
	passed, failures := len(p.texts(".passed")), p.texts(".failures li")
	if passed < enough || len(failures) > 0 {
		p.Errorf("%d cases passed; failures: %q", passed, failures)
	}
	p.expectText("#verify [role=status]", fmt.Sprintf("of %d cases: %d passed and none failed", len(p.texts(".stitches i")), passed))
}

// testDoubleClick uses the scene, which never ends by itself.
func testDoubleClick(p tab) {
	p.click("#scene .run", 2)
	p.reach("#scene", ".controls:not([hidden])", 1)
	if state := p.state("#scene"); state != "running" {
		p.Fatalf("after a double click on Start, the scene is %s", state)
	}
	p.click("#scene .run", 2)
	p.finish("#scene", "stopped", "Stopped")

	held := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "Enter", Text: "\r", AutoRepeat: new(true)}
	if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, held); err != nil {
		p.Fatal(err)
	}
	if state := p.state("#scene"); state != "stopped" {
		p.Errorf("with Enter held down, the scene is %s", state)
	}
}
