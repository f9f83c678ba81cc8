//go:build !js

package main

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/weftgpu/weft/internal/testing/chromium"
	"github.com/weftgpu/weft/internal/testing/modeltest"
)

func TestPageSaysWhyItDoesNotStart(t *testing.T) {
	site := builtSite(t)
	p := newTab(t, chromium.Options{NoWebGPU: true})
	const advice = "Check the connection, and reload the page."
	for _, bad := range []struct {
		name           string
		answer         http.HandlerFunc
		advice, detail string
	}{
		{"start.js", http.NotFound, "a script is missing", ""},
		{"chart.js", http.NotFound, advice, "module"},
		{"wasm_exec.js", signInPage, advice, "wasm_exec.js"},
		{"demo.wasm", http.NotFound, advice, "demo.wasm: HTTP status 404"},
		{"demo.wasm", signInPage, advice, "demo.wasm is not a whole WebAssembly program"},
		{"demo.wasm", stalls(make([]byte, 100)), "If the connection has stalled, reload", ""},
	} {
		p.run(bad.name, func(p tab) {
			h := newHost(p, site)
			h.configure("patience", "0.5")
			h.answer(bad.name, bad.answer)
			p.do(chromedp.Navigate(h.url))
			p.awaitText("#device .note", bad.advice)
			p.expectText("#device .note small", bad.detail)
		})
	}
	p.run("from disk", func(p tab) {
		p.do(chromedp.Navigate("file://" + filepath.ToSlash(filepath.Join(site, "index.html"))))
		p.awaitText("#device .note", "Serve this folder over HTTP")
	})
	p.run("the scene", func(p tab) {
		h := newHost(p, site)
		p.open(h.url)
		for _, name := range []string{"frame.js", "scene.wasm"} {
			h.answer(name, signInPage)
			p.press("#scene .run")
			p.finish("#scene", "failed", "The scene could not be loaded. Check the connection")
			h.answer(name, nil)
		}
		p.setPatience(0.5)
		h.answer("scene.wasm", stalls(make([]byte, 100)))
		p.press("#scene .run")
		p.awaitText("#scene [role=status]", "If the connection has stalled")
	})
}

// loseOnRequest, in a Worker, destroys its GPU devices when the page asks.
const loseOnRequest = `{
	const devices = [], request = GPUAdapter.prototype.requestDevice, channel = new BroadcastChannel("lose");
	GPUAdapter.prototype.requestDevice = async function (options) {
		devices.push(await request.call(this, options));
		return devices.at(-1);
	};
	channel.onmessage = ({ data }) => {
		if (data === "done") return;
		for (const device of devices) device.destroy();
		channel.postMessage("done");
	};
}`

func (p tab) loseDevice() { p.loseDevicesOf(1) }

func (p tab) loseDevicesOf(workers int) {
	eval[bool](p, `const channel = new BroadcastChannel("lose");
		let left = %d;
		new Promise((resolve) => (channel.onmessage = () => --left || resolve(true), channel.postMessage("")))`, workers)
}

func TestPageOutlivesItsGPU(t *testing.T) {
	site := builtSite(t)
	p := newTab(t, chromium.Options{})

	p.run("a request that is never answered", func(p tab) {
		h := newHost(p, site)
		h.configure("patience", "0.5")
		h.prepend("wasm_exec.js", `navigator.gpu.requestAdapter = () => new Promise(() => {})`)
		p.open(h.url)
		p.expectText("#device h2", "The CPU")
		p.expectText("#device .note", "did not answer the request for a GPU")
		startScene(p)
	})

	p.run("a lost device", func(tab tab) {
		const replaced = "The GPU device was lost, so the page opened a new device."
		p := searchTab{tab, newHost(tab, site), newHost(tab, modeltest.WriteFolder(tab.T, modeltest.TinyMiniLM(tab)))}
		p.site.configure("model", p.models.url)
		p.site.prepend("wasm_exec.js", loseOnRequest)
		p.reload()
		p.fill("#text", "apple\nzebra")
		p.fill("#query", "zebra")
		p.search("done", "Ranked")

		p.loseDevice()
		p.search("done", replaced)
		p.expectMatches("zebra", "apple")
		p.expectText("#device .note", replaced)

		p.press("#verify .run")
		p.reach("#verify", ".passed", 1)
		p.loseDevice()
		p.finish("#verify", "failed", replaced+" Try again.")
		if failures := p.texts(".failures li"); len(failures) > 0 {
			p.Errorf("the loss was blamed on %d cases", len(failures))
		}

		p.loseDevice()
		p.press("#multiply .run")
		p.awaitText("#multiply [role=status]", "Measuring")
		testMultiply(p.tab, webGPUEntrants...)
	})
}
