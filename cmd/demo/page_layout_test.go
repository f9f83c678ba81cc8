//go:build !js

package main

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/weftgpu/weft/internal/testing/chromium"
)

// fastDevice stands in for weft.js. Its race has five digits in every cell, and
// the last entrant wins.
const fastDevice = `
	import { load as loadProgram } from "./real.js";
	export async function load(url, options) {
		const go = await loadProgram(url, options);
		return { ...go, async multiply({ onProgress }) {
			const { entrants, sizes } = await go.lineup();
			for (const size of sizes) {
				entrants.forEach((entrant, i) => onProgress({ ...entrant, size, gflops: 11800 + i, error: 1e-7, correct: true }));
			}
		} };
	}`

func TestPageShowsLargeFigures(t *testing.T) {
	h := newHost(t, builtSite(t))
	h.answer("real.js", sends("text/javascript", h.read("weft.js")))
	h.answer("weft.js", sends("text/javascript", []byte(fastDevice)))
	p := openTab(t, h.url, chromium.Options{})
	p.finish("#multiply", "done", "All 25 products")
	p.expectText(".best", "11804")
	p.expectText(".best + dd", "CPU gonum")

	for _, width := range []int64{320, 360, 390, 481, 961, 1280} {
		p.do(chromedp.EmulateViewport(width, 740))
		for _, selector := range []string{"html", ".scroll", ".figures"} {
			if extra := eval[int](p, `const e = $(%q); e.scrollWidth - e.clientWidth`, selector); extra > 0 {
				p.Errorf("at %d pixels, %s is %d too wide", width, selector, extra)
			}
		}
		if gap := p.box("nav a").Min.X - p.box(".brand").Max.X; gap < 12 {
			p.Errorf("at %d pixels, the name is %d from the first link", width, gap)
		}
	}
}
