//go:build !js

package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/weftgpu/weft/internal/testing/chromium"
	"github.com/weftgpu/weft/internal/testing/modeltest"
)

const weightsFile = "model.safetensors"

var modelFiles = []string{"config.json", "vocab.txt", weightsFile}

// A searchTab shows a page whose model is on another origin, as it usually is.
type searchTab struct {
	tab
	site, models *host
}

func openSearch(p tab, site, model string) searchTab {
	s := searchTab{p, newHost(p, site), newHost(p, model)}
	s.site.configure("model", s.models.url)
	s.reload()
	return s
}

func (p searchTab) reload() {
	p.Helper()
	p.open(p.site.url)
}

func (p searchTab) search(state, status string) {
	p.Helper()
	p.press("#search .run")
	p.finish("#search", state, status)
}

// onStatus runs a script the moment that the status next begins with a text.
func (p searchTab) onStatus(text, script string) {
	p.Helper()
	eval[bool](p.tab, `const status = $("#search [role=status]");
		new MutationObserver((_, observer) => {
			if (!status.textContent.startsWith(%q)) return;
			observer.disconnect();
			%s;
		}).observe(status, {childList: true}), true`, text, script)
}

func (p searchTab) expectMatches(want ...string) {
	p.Helper()
	if got := p.texts(".matches span"); !slices.Equal(got, want) {
		p.Errorf("the matches are %q, want %q", got, want)
	}
}

func (p searchTab) expectKept(want ...string) {
	p.Helper()
	got := eval[[]string](p.tab, `caches.open("weft-models-v1").then((cache) => cache.keys())
		.then((keys) => keys.map((key) => key.url.split("/").at(-1)))`)
	if !slices.Equal(got, want) {
		p.Errorf("the cache holds %q, want %q", got, want)
	}
}

func TestPageSearches(t *testing.T) {
	site, model := builtSite(t), modeltest.WriteFolder(t, modeltest.TinyMiniLM(t))
	p := newTab(t, chromium.Options{NoWebGPU: true})
	for name, test := range map[string]func(searchTab){
		"a server that stalls":    testStalledDownload,
		"a download that resumes": testResumedDownload,
		"a connection that drops": testDroppedConnection,
		"damaged files":           testDamagedFiles,
		"a stop while loading":    testStopKeepsTheDownload,
		"results follow the form": testResultsFollowTheForm,
		"passages":                testPassages,
		"a reload":                testReload,
		"the status is in view":   testStatusInView,
	} {
		p.run(name, func(p tab) { test(openSearch(p, site, model)) })
	}
}

func testStalledDownload(p searchTab) {
	p.setPatience(1)
	p.models.answer(weightsFile, stalls(make([]byte, 10e6)))
	p.onStatus("The server went silent. Trying again: 3 of 10 MB", `document.title = "told"`)
	p.search("failed", "The server went silent. Check that")
	p.expectText("head title", "told")
	if n := p.models.requestsFor(weightsFile); n != 3 {
		p.Errorf("the page made %d attempts, want 3", n)
	}
	p.setPatience(20)
	p.models.answer(weightsFile, nil)
	p.search("done", "Ranked 10 passages")
}

func testResumedDownload(p searchTab) {
	p.setPatience(1)
	weights := p.models.read(weightsFile)
	ranges := make(chan string, 3)
	p.models.answer(weightsFile, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		w.Header().Set("Access-Control-Expose-Headers", "ETag")
		if r.Header.Get("Range") == "" {
			stalls(weights)(w, r)
			return
		}
		ranges <- r.Header.Get("Range")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(weights))
	})
	p.search("done", "Ranked")
	if got, want := <-ranges, fmt.Sprintf("bytes=%d-", len(weights)*3/10); got != want {
		p.Errorf("the page asked for %q, want %q", got, want)
	}
}

// testDroppedConnection breaks the download at every fifth of the file, and is
// unreachable for a moment after the first time.
func testDroppedConnection(p searchTab) {
	p.setPatience(5)
	weights := p.models.read(weightsFile)
	firstRequest := sync.OnceValue(time.Now)
	p.models.answer(weightsFile, func(w http.ResponseWriter, r *http.Request) {
		var start int
		_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &start)
		if time.Since(firstRequest()) < time.Second && start > 0 {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Last-Modified", "Mon, 03 Mar 2025 10:00:00 GMT")
		w.Header().Set("Content-Length", fmt.Sprint(len(weights)-start))
		if start > 0 {
			w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", start, len(weights)-1, len(weights)))
			w.WriteHeader(http.StatusPartialContent)
		}
		_, _ = w.Write(weights[start:min(start+len(weights)/5, len(weights))])
		w.(http.Flusher).Flush()
		time.Sleep(100 * time.Millisecond) // a stream that fails drops what the page has not yet read
	})
	p.search("done", "Ranked")
}

func testDamagedFiles(p searchTab) {
	vocabulary, weights := p.models.read("vocab.txt"), p.models.read(weightsFile)
	cutVocabulary := bytes.TrimSuffix(vocabulary, []byte("##z\n"))
	otherConfig := bytes.Replace(p.models.read("config.json"), []byte("57"), []byte("99"), 1)
	for _, bad := range []struct {
		name           string
		answer         http.HandlerFunc
		advice, detail string
	}{
		{"config.json", http.NotFound, "The server lacks a file", "config.json: HTTP status 404"},
		{"config.json", signInPage, "A web page came in place of the model. Sign in", "invalid character '<'"},
		{"config.json", sends("text/plain", otherConfig), "incomplete or damaged", "config.json says 99"},
		{"vocab.txt", sends("text/plain", cutVocabulary), "incomplete or damaged", "56 tokens, but config.json says 57"},
		{"vocab.txt", sends("text/plain", vocabulary[:len(vocabulary)-2]), "incomplete or damaged", "cut short"},
		{weightsFile, signInPage, "A web page came in place of the model", weightsFile},
		{weightsFile, sends("application/octet-stream", weights[:len(weights)-1]), "incomplete or damaged", weightsFile},
	} {
		p.models.answer(bad.name, bad.answer)
		p.search("failed", bad.advice)
		p.expectText("#search [role=status] small", bad.detail)
		p.expectKept()
		p.models.answer(bad.name, nil)
	}

	// Weights that are whole, but of another model.
	p.models.answer(weightsFile, sends("application/octet-stream", bytes.Replace(weights, []byte("word_"), []byte("wort_"), 1)))
	p.search("failed", "not those of the search model")
	p.expectKept()
	p.models.answer(weightsFile, nil)

	// A cut file that is in the cache already gives way to a new download.
	eval[bool](p.tab, `caches.open("weft-models-v1").then((cache) => cache.put(%q, new Response(%q))).then(() => true)`,
		p.models.url+"vocab.txt", cutVocabulary)
	before := p.models.requestsFor("vocab.txt")
	p.search("done", "Ranked")
	if p.models.requestsFor("vocab.txt") == before {
		p.Error("the page used a vocabulary that is cut short")
	}
}

func testStopKeepsTheDownload(p searchTab) {
	p.onStatus("Loading", `$("#search .run").click()`)
	p.search("stopped", "Stopped")
	p.expectKept(modelFiles...)
}

func testResultsFollowTheForm(p searchTab) {
	release := make(chan struct{})
	p.models.answer(weightsFile, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			_, _ = w.Write(p.models.read(weightsFile))
		case <-r.Context().Done():
		}
	})
	p.fill("#text", "apple\nzebra")
	p.fill("#query", "apple")
	p.press("#query")
	p.until("the download", func() bool { return p.models.requestsFor(weightsFile) > 0 })
	p.fill("#query", "zebra")
	p.press("#query")
	close(release)
	p.finish("#search", "done", "Ranked 2 passages")
	p.expectMatches("zebra", "apple")

	for _, edit := range []struct{ field, text, refusal string }{
		{"#query", " ", "Type a question"},
		{"#text", " \n ", "Paste some text"},
		{"#text", strings.Repeat("x", 200_001), "200001 characters"},
		{"#text", numberedLines(1001), "1001 passages"},
	} {
		p.fill("#text", "apple")
		p.fill("#query", "apple")
		p.search("done", "Ranked 1 passage ")
		p.fill(edit.field, edit.text)
		p.expectMatches()
		p.search("failed", edit.refusal)
	}

	// An edit, or a stop, at the very moment that a ranking begins.
	for action, state := range map[string]string{
		`$("#query").dispatchEvent(new Event("input", {bubbles: true}))`: "",
		`$("#search .run").click()`:                                      "stopped",
	} {
		p.fill("#text", "apple")
		p.search("done", "Ranked")
		p.onStatus("Reading", action)
		p.search(state, "")
		p.expectMatches()
	}
}

func numberedLines(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintln(&b, "line", i)
	}
	return b.String()
}

func testPassages(p searchTab) {
	first := strings.Repeat("The cloth is woven. ", 33) + "It is <b>blue</b>."
	const second = "We have sent it to Dr. Smith, who will look at it on Monday and then write to you."
	const email = "The loom that we ordered in the spring arrived on\nMonday, and it seems to work as well as we hoped."
	p.fill("#text", first+" "+second+"\n\n"+email)
	p.search("done", "Ranked 3 passages")
	got := slices.Sorted(slices.Values(p.texts(".matches span")))
	if want := []string{first, strings.ReplaceAll(email, "\n", " "), second}; !slices.Equal(got, want) {
		p.Errorf("the passages are %q, want %q", got, want)
	}
}

func testReload(p searchTab) {
	p.awaitText(".empty", "from "+strings.Trim(strings.TrimPrefix(p.models.url, "http:"), "/")+".")
	p.fill("#text", "my <own> text")
	p.fill("#query", "my question")
	p.search("done", "Ranked")

	p.reload()
	p.awaitText(".empty", "downloads nothing")
	if got := eval[string](p.tab, `$("#query").value`); got != "my question" {
		p.Errorf("the question is now %q", got)
	}
	p.search("done", "Ranked")
	p.expectMatches("my <own> text")
	for _, name := range modelFiles {
		if n := p.models.requestsFor(name); n != 1 {
			p.Errorf("%s was downloaded %d times", name, n)
		}
	}

	p.site.configure("model", "model/")
	p.reload()
	p.awaitText(".empty", "from this site")
}

// testStatusInView presses the button where it is the last thing in the window.
func testStatusInView(p searchTab) {
	p.models.answer("config.json", signInPage)
	for _, size := range [][2]int64{{1280, 800}, {390, 844}, {320, 568}} {
		p.do(chromedp.EmulateViewport(size[0], size[1]))
		p.scrollTo("#search .run", "end")
		p.search("failed", "")
		p.until("the status to be in view", func() bool { return int64(p.box("#search [role=status]").Max.Y) <= size[1] })
		for _, panel := range []string{"#multiply", "#verify", "#search", "#chat", "#scene"} {
			if gap := p.box(panel+" [role=status]").Min.Y - p.box(panel+" .run").Max.Y; gap < 0 || gap > 60 {
				p.Errorf("at %v, the status of %s is %d pixels below its button", size, panel, gap)
			}
		}
	}
}

func TestSlowPageSearches(t *testing.T) {
	published, files := modeltest.Files(t, "sentence-transformers/all-MiniLM-L6-v2"), map[string][]byte{}
	for _, name := range modelFiles {
		var err error
		if files[name], err = fs.ReadFile(published, name); err != nil {
			t.Fatal(err)
		}
	}
	site, model := builtSite(t), modeltest.WriteFolder(t, files)
	for name, o := range map[string]chromium.Options{"with WebGPU": {}, "without WebGPU": {NoWebGPU: true}} {
		t.Run(name, func(t *testing.T) { testRealModel(openSearch(newTab(t, o), site, model)) })
	}
}

func testRealModel(p searchTab) {
	// The cosines are those of sentence-transformers.
	passages := []string{"A cold compress eases a sprained ankle.", "Crème brûlée, 猫", "<img src=x onerror=alert(1)> & <b>bold</b>"}
	cosines := []float64{0.34285, 0.19046, 0.07086}
	p.fill("#text", strings.Join([]string{passages[2], "", passages[0], passages[1], passages[0]}, "\n"))
	p.fill("#query", "I hurt my foot")
	p.search("done", "Ranked 3 passages")
	p.expectMatches(passages...)
	got := eval[[]float64](p.tab, `$$(".matches data").map((e) => Number(e.value))`)
	if !slices.EqualFunc(got, cosines, func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }) {
		p.Errorf("the cosines are %v, want %v", got, cosines)
	}
	p.expectKept(modelFiles...)
}
