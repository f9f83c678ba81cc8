//go:build !js

package main

import (
	"bufio"
	"context"
	"fmt"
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

func openTab(t *testing.T, address string, o chromium.Options) tab {
	t.Helper()
	ctx, stop, err := chromium.Start(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	page := tab{t, ctx}
	page.do(chromedp.EmulateViewport(800, 700), chromedp.Navigate(address))
	page.until("the program to start", func() bool { return page.texts("#device h2")[0] != "Starting…" })
	if failure := page.texts("#device .wrong"); len(failure) > 0 {
		t.Fatal(failure)
	}
	page.until("the race to start", func() bool { return page.state("#multiply") != "" })
	return page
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
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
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

// press works a button as a keyboard does.
func (p tab) press(selector string) {
	p.Helper()
	eval[bool](p, `$(%q).focus(), true`, selector)
	p.do(chromedp.KeyEvent("\r"))
}

func (p tab) fill(selector, text string) {
	p.Helper()
	eval[string](p, `$(%q).value = %q`, selector, text)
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
