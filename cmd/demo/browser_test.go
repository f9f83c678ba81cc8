//go:build !js

package main

import (
	"bufio"
	"context"
	"fmt"
	"image"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/weftgpu/weft/internal/testing/chromium"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

// startServer runs `demo serve` for the length of a test, and returns its address.
func startServer(t *testing.T) string {
	t.Helper()
	output, log := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		log.CloseWithError(run(t.Context(), []string{"serve", "--port", "0"}, log))
	}()
	t.Cleanup(func() { <-ended })
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if address := regexp.MustCompile(`http://localhost:\d+/`).FindString(lines.Text()); address != "" {
			return address
		}
	}
	t.Fatal("serve failed:", lines.Err())
	return ""
}

func needBrowser(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("builds the page and starts a browser")
	}
	_, err := chromium.Find()
	testenv.Need(t, err)
}

// A tab is a page in a browser, whose methods end the test if they fail.
type tab struct {
	*testing.T
	ctx context.Context
}

func newTab(t *testing.T, o chromium.Options) tab {
	t.Helper()
	ctx, stop, err := chromium.Start(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return tab{t, ctx}
}

func openTab(t *testing.T, address string, o chromium.Options) tab {
	t.Helper()
	p := newTab(t, o)
	p.open(address)
	return p
}

// open goes to the demo page, and waits for it to start.
func (p tab) open(address string) {
	p.Helper()
	p.do(chromedp.EmulateViewport(800, 700), chromedp.Navigate(address))
	p.until("the page to start", func() bool {
		if len(p.texts("#device .wrong")) > 0 {
			p.Fatal(p.texts("#device .note"))
		}
		return p.state("#multiply") != "" && len(p.texts(".run:disabled")) == 0
	})
}

func (p tab) run(name string, test func(tab)) {
	p.Run(name, func(t *testing.T) { test(tab{t, p.ctx}) })
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

// eval returns the value of a script, in which $ finds an element and $$ all.
func eval[T any](p tab, format string, args ...any) T {
	p.Helper()
	script := `{ const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];` +
		fmt.Sprintf(format, args...) + "}"
	v, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatalf("%s: %v", script, err)
	}
	return v
}

// until polls a condition for far longer than it takes on an idle machine.
func (p tab) until(what string, holds func() bool) {
	p.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("still waiting for %s; the page says %q", what, p.texts("#device, [role=status]"))
		}
	}
}

func (p tab) texts(selector string) []string {
	p.Helper()
	return eval[[]string](p, `$$(%q).map((e) => e.textContent)`, selector)
}

func (p tab) expectText(selector, want string) {
	p.Helper()
	if got := strings.Join(p.texts(selector), "\n"); !strings.Contains(got, want) {
		p.Errorf("%s says %q, want %q", selector, got, want)
	}
}

func (p tab) awaitText(selector, want string) {
	p.Helper()
	p.until(fmt.Sprintf("%s to say %q", selector, want), func() bool {
		return strings.Contains(strings.Join(p.texts(selector), "\n"), want)
	})
}

// box returns where an element is in the window.
func (p tab) box(selector string) image.Rectangle {
	p.Helper()
	b := eval[[4]int](p, `const b = $(%q).getBoundingClientRect(); [b.left, b.top, b.right, b.bottom].map(Math.round)`, selector)
	return image.Rect(b[0], b[1], b[2], b[3])
}

// scrollTo brings an element to the start, center or end of the window.
func (p tab) scrollTo(selector, place string) {
	p.Helper()
	eval[bool](p, `$(%q).scrollIntoView({block: %q, behavior: "instant"}), true`, selector, place)
}

// click clicks on an element with the mouse, so many times in quick succession.
func (p tab) click(selector string, times int) {
	p.Helper()
	p.scrollTo(selector, "center")
	box := p.box(selector)
	at := box.Min.Add(box.Size().Div(2))
	for i := range times {
		p.do(chromedp.MouseClickXY(float64(at.X), float64(at.Y), chromedp.ClickCount(i+1)))
	}
}

// press works a button as a keyboard does.
func (p tab) press(selector string) {
	p.Helper()
	eval[bool](p, `$(%q).focus(), true`, selector)
	p.do(chromedp.KeyEvent("\r"))
}

func (p tab) fill(selector, text string) {
	p.Helper()
	eval[bool](p, `const field = $(%q); field.value = %q; field.dispatchEvent(new Event("input", {bubbles: true}))`, selector, text)
}

// setPatience changes how long the page waits for a server or a GPU.
func (p tab) setPatience(seconds float64) {
	eval[string](p, `document.body.dataset.patience = "%v"`, seconds)
}

func (p tab) state(panel string) string {
	p.Helper()
	return eval[string](p, `$(%q).dataset.state ?? ""`, panel)
}

// finish waits for a panel's job to end, and checks how it did.
func (p tab) finish(panel, state, status string) {
	p.Helper()
	p.until(panel+" to end", func() bool { return p.state(panel) != "running" })
	if got := p.state(panel); got != state {
		p.Fatalf("%s is %s, want %s: %q", panel, got, state, p.texts(panel+" [role=status], .failures li"))
	}
	p.expectText(panel+" [role=status]", status)
}

// reach waits for a running panel to hold count elements, or to end.
func (p tab) reach(panel, selector string, count int) {
	p.Helper()
	p.until(selector, func() bool { return len(p.texts(panel+" "+selector)) >= count || p.state(panel) != "running" })
}
