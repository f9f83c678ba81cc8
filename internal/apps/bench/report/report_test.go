//go:build !js

package report

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/testing/chromium"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

// sample returns a report of some ops' sweeps, in which the naive kernel is over budget.
func sample(t *testing.T, ops ...string) *Report {
	t.Helper()
	works, err := (&bench.Selection{DTypes: "f32"}).Works(ops)
	if err != nil {
		t.Fatal(err)
	}
	r := New()
	for _, w := range works {
		for _, result := range []bench.Result{
			{Label: bench.Label{Kernel: "naive"}, Status: bench.OverBudget, Note: "one run would take about 12 s"},
			{Label: bench.Label{Kernel: "tiled"}, Status: bench.Measured, Rate: 2950, Lead: bench.Ratio{Median: 4, Low: 3, High: 5, Rounds: 5}},
			{Label: bench.Label{Kernel: bench.Tuned}, Status: bench.Measured, Rate: 11800},
		} {
			result.Work, result.Library, result.Device, result.Unit = w, bench.Us, "a GPU", "GFLOP/s"
			r.Results = append(r.Results, result)
		}
	}
	return r
}

// bothForms returns a report as text and as a page.
func bothForms(t *testing.T, r *Report) (text, page string) {
	t.Helper()
	var table, html strings.Builder
	if err := r.WriteTable(&table); err != nil {
		t.Fatal(err)
	}
	if err := r.writeHTML(&html); err != nil {
		t.Fatal(err)
	}
	return table.String(), html.String()
}

func TestShapesAndLayoutsAreExplained(t *testing.T) {
	text, page := bothForms(t, sample(t, "gemm", "gemv", "conv"))
	for _, want := range []string{"With nn, neither", "With nt, the second", "With n, the matrix", "Shapes are NxCxHxW"} {
		if strings.Count(text, want) != 1 || strings.Count(page, want) != 1 {
			t.Errorf("%q should appear once in each of\n%s\n%s", want, text, page)
		}
	}
}

func TestOverBudgetDoesNotLookLikeZero(t *testing.T) {
	r := sample(t, "gemm")
	r.Results = r.Results[:1]
	text, page := bothForms(t, r)
	if !strings.Contains(page, ">over budget: one run would take about 12 s<") ||
		strings.Contains(page, "<div") || strings.Contains(text+page, "worst error") {
		t.Errorf("got\n%s\n%s", text, page)
	}
}

// layoutFaults is a script that lists what would trouble a reader of the page.
const layoutFaults = `{
	const faults = [], boxes = [], width = document.documentElement.clientWidth;
	for (const cell of document.querySelectorAll("h2, p, th, td")) {
		const range = document.createRange(), name = cell.textContent || "a bar";
		range.selectNodeContents(cell);
		const box = range.getBoundingClientRect();
		if (box.width === 0) continue;
		if (box.left < 0 || box.right > width) faults.push(name + " is off the screen");
		if (parseFloat(getComputedStyle(cell).fontSize) < 12) faults.push(name + " is too small");
		if (boxes.some((b) => b.left < box.right && box.left < b.right && b.top < box.bottom && box.top < b.bottom)) {
			faults.push(name + " overlaps something");
		}
		boxes.push(box);
	}
	const [tuned, tiled] = [...document.querySelectorAll(".bar div")].map((bar) => bar.getBoundingClientRect().width);
	if (!(tuned > width / 4 && Math.abs(tuned - 4 * tiled) < 1)) faults.push("the first bars are " + [tuned, tiled] + " long");
	faults;
}`

func TestPageFitsEveryScreen(t *testing.T) {
	_, err := chromium.Find()
	testenv.Need(t, err)
	_, page := bothForms(t, sample(t, "gemm", "conv", "attention"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) }))
	defer server.Close()
	tab, stop, err := chromium.Start(t.Context(), chromium.Options{NoWebGPU: true})
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	for _, width := range []int64{320, 390, 800, 1280} {
		if err := chromedp.Do(tab, chromedp.EmulateViewport(width, 800), chromedp.Navigate(server.URL)); err != nil {
			t.Fatal(err)
		}
		if faults, err := chromedp.Run(tab, chromedp.Evaluate[[]string](layoutFaults)); err != nil || len(faults) > 0 {
			t.Errorf("at %d px: %q, %v", width, faults, err)
		}
	}
}

func TestNameIsNeverEmpty(t *testing.T) {
	for path, want := range map[string]string{
		"run": "run", "run.html": "run", "out/run.json": "out/run", ".run": ".run",
		"out/": "out/weft-bench", "out/.json": "out/weft-bench", "out/.": "out/weft-bench",
		"": "weft-bench", ".": "weft-bench", "..": "../weft-bench",
	} {
		if got := filepath.ToSlash(Name(path)); got != want {
			t.Errorf("%q gives %q, want %q", path, got, want)
		}
	}
}
