//go:build !js

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
)

// builtSite returns a folder that holds the page for the length of a test.
func builtSite(t *testing.T) string {
	t.Helper()
	needBrowser(t)
	dir, err := buildSite(t.Context(), "", io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// A host is a server whose answers a test can replace. Each is a new origin, for
// which the browser has stored nothing.
type host struct {
	tb       testing.TB
	url, dir string

	mu       sync.Mutex
	handlers map[string]http.HandlerFunc // by file name
	requests map[string]int
}

// newHost serves the files in dir.
func newHost(tb testing.TB, dir string) *host {
	h := &host{tb: tb, dir: dir, handlers: map[string]http.HandlerFunc{}, requests: map[string]int{}}
	server := httptest.NewServer(h)
	tb.Cleanup(func() {
		server.CloseClientConnections() // which ends the answers that stall
		server.Close()
	})
	h.url = server.URL + "/"
	return h
}

func (h *host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Path[1:]
	h.mu.Lock()
	h.requests[name]++
	handler := h.handlers[name]
	h.mu.Unlock()
	w.Header().Set("Access-Control-Allow-Origin", "*")
	if handler == nil {
		handler = siteHandler(h.dir).ServeHTTP
	}
	handler(w, r)
}

// answer replaces the answer for a file, or with nil restores it.
func (h *host) answer(name string, handler http.HandlerFunc) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.handlers[name] = handler
}

func (h *host) requestsFor(name string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.requests[name]
}

func (h *host) read(name string) []byte {
	data, err := os.ReadFile(filepath.Join(h.dir, name))
	if err != nil {
		h.tb.Fatal(err)
	}
	return data
}

// configure sets one of the page's data attributes.
func (h *host) configure(attribute, value string) {
	old := regexp.MustCompile(`data-` + attribute + `="[^"]*"`)
	h.answer("", sends("text/html", old.ReplaceAll(h.read("index.html"), fmt.Appendf(nil, "data-%s=%q", attribute, value))))
}

// prepend makes a script begin with more code.
func (h *host) prepend(name, code string) {
	h.answer(name, sends("text/javascript", append([]byte(code+";\n"), h.read(name)...)))
}

// sends answers with data, and gives no Content-Length.
func sends(contentType string, data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.(http.Flusher).Flush()
		_, _ = w.Write(data)
	}
}

var signInPage = sends("text/html", []byte("<!doctype html><title>Wi-Fi</title><h1>Please sign in</h1>"))

// stalls promises data, sends 30% of it, and goes silent.
func stalls(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(data)))
		_, _ = w.Write(data[:len(data)*3/10])
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}
