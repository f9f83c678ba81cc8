//go:build !js

package hub_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weftgpu/weft/models/hub"
)

// body answers with status 200 and some text, whose length it gives or not.
func body(withLength bool, text func(contents string) string) fault {
	return func(w http.ResponseWriter, _ *http.Request, contents string, _ func()) {
		if withLength {
			w.Header().Set("Content-Length", fmt.Sprint(len(text(contents))))
		}
		w.(http.Flusher).Flush()
		_, _ = io.WriteString(w, text(contents))
	}
}

func fixed(text string) func(string) string { return func(string) string { return text } }

func firstHalf(contents string) string { return contents[:len(contents)/2] }

func flipLastByte(contents string) string {
	return contents[:len(contents)-1] + string([]byte{contents[len(contents)-1] ^ 1})
}

// sendHalf promises the whole file, and sends half of it.
func sendHalf(w http.ResponseWriter, _ *http.Request, contents string, _ func()) {
	w.Header().Set("Content-Length", fmt.Sprint(len(contents)))
	_, _ = io.WriteString(w, firstHalf(contents))
	w.(http.Flusher).Flush()
}

// closeAfterHalf gives no length and uses no chunks, so the cut looks like the end.
func closeAfterHalf(w http.ResponseWriter, _ *http.Request, contents string, _ func()) {
	if conn, _, err := w.(http.Hijacker).Hijack(); err == nil {
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"+firstHalf(contents))
		conn.Close()
	}
}

func drop(http.ResponseWriter, *http.Request, string, func()) { panic(http.ErrAbortHandler) }

func stall(_ http.ResponseWriter, r *http.Request, _ string, _ func()) { <-r.Context().Done() }

func stallAfterHalf(w http.ResponseWriter, r *http.Request, contents string, _ func()) {
	sendHalf(w, r, contents, nil)
	<-r.Context().Done()
}

// part answers with status 206 and the bytes between two quarters of the file.
func part(from, to int) fault {
	return func(w http.ResponseWriter, _ *http.Request, contents string, _ func()) {
		start, end := len(contents)*from/4, len(contents)*to/4
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", start, end-1, len(contents)))
		w.WriteHeader(http.StatusPartialContent)
		_, _ = io.WriteString(w, contents[start:end])
	}
}

func ignoreRange(_ http.ResponseWriter, r *http.Request, _ string, serve func()) {
	r.Header.Del("Range")
	serve()
}

var (
	webPage     = fixed("<!DOCTYPE html><html><body>Please sign in</body></html>")
	jsonMessage = fixed(`{"error": "try later"}`)
)

// faults lists the ways in which a GET goes wrong, each with the error if it always does.
var faults = []struct {
	name  string
	fault fault
	want  string
	keeps bool // half of the file arrives, and need not come again
}{
	{name: "a cut body with no length", fault: closeAfterHalf, want: "the server sent", keeps: true},
	{name: "a cut body in chunks", fault: body(false, firstHalf), want: "the server sent", keeps: true},
	{name: "a short 206", fault: part(0, 2), want: "the server sent", keeps: true},
	{name: "a drop in the body", fault: sendHalf, want: "unexpected EOF", keeps: true},
	{name: "a stall in the body", fault: stallAfterHalf, want: "sent nothing for", keeps: true},
	{name: "a drop before the headers", fault: drop, want: "the connection failed"},
	{name: "a stall before the headers", fault: stall, want: "sent nothing for"},
	{name: "an empty 200", fault: body(true, fixed("")), want: "sent 0 of"},
	{name: "a web page", fault: body(true, webPage), want: "it is a web page"},
	{name: "a web page with no length", fault: body(false, webPage), want: "it is a web page"},
	{name: "an error in JSON", fault: body(true, jsonMessage), want: "try later"},
	{name: "an error in JSON with no length", fault: body(false, jsonMessage), want: "try later"},
	{name: "a body that is too long", fault: body(false, func(s string) string { return s + s }), want: "longer than"},
	{name: "a 206 from elsewhere", fault: part(2, 4), want: "not asked for"},
	{name: "408", fault: refuse(408), want: "408 Request Timeout"},
	{name: "429", fault: refuse(429), want: "429 Too Many Requests"},
	{name: "500", fault: refuse(500), want: "500 Internal Server Error"},
	{name: "502", fault: refuse(502), want: "502 Bad Gateway"},
	{name: "503", fault: refuse(503), want: "503 Service Unavailable"},
	{name: "504", fault: refuse(504), want: "504 Gateway Timeout"},
}

// eachSource runs a test on a small file of the hub, a large one, and one on a plain web server.
func eachSource(t *testing.T, name string, test func(t *testing.T, s *server, file, contents string)) {
	for _, source := range []string{"git", "lfs", "plain"} {
		stalls := strings.Contains(name, "stall")
		if stalls && source != "lfs" {
			continue // one source is enough for a fault that takes time
		}
		t.Run(name+"/"+source, func(t *testing.T) {
			s, file, contents := newServer(t), weights, weightsText
			if stalls {
				t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "0.2")
			}
			switch source {
			case "git":
				file, contents = config, configText
			case "plain":
				s.makePlain()
			}
			test(t, s, file, contents)
		})
	}
}

func wantResumedAt(t *testing.T, s *server, offset int) {
	t.Helper()
	gets := s.take(http.MethodGet)
	if got, want := gets[len(gets)-1].Header.Get("Range"), fmt.Sprintf("bytes=%d-", offset); got != want {
		t.Errorf("the last request was for %q, want %q", got, want)
	}
}

func TestPassingFaultIsOutlasted(t *testing.T) {
	for _, c := range faults {
		eachSource(t, c.name, func(t *testing.T, s *server, file, contents string) {
			s.fail(http.MethodGet, c.fault, c.fault)
			s.want(file, contents, hub.Options{})
			if c.keeps {
				wantResumedAt(t, s, len(contents)/2)
			}
		})
	}
}

func TestLastingFaultEntersNoCache(t *testing.T) {
	for _, c := range faults {
		eachSource(t, c.name, func(t *testing.T, s *server, file, contents string) {
			s.fail(http.MethodGet, always(c.fault)...)
			if err := s.failure(file, c.want, hub.Options{}); errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "secret") {
				t.Errorf("the error calls the file absent, or shows the signature: %v", err)
			}
			s.wantError(file, "not cached", hub.Options{Offline: true})
			s.fail(http.MethodGet)
			s.want(file, contents, hub.Options{})
			if c.keeps {
				wantResumedAt(t, s, len(contents)/2)
			}
		})
	}
}

func TestFaultInTheFirstQuestionIsOutlasted(t *testing.T) {
	for name, f := range map[string]fault{
		"408": refuse(408), "429": refuse(429), "503": refuse(503), "a drop": drop, "a stall": stall,
		"an empty 200": refuse(200), "a web page": body(true, webPage), "no HEAD": refuse(405),
	} {
		eachSource(t, name, func(_ *testing.T, s *server, file, contents string) {
			s.fail(http.MethodHead, f)
			s.want(file, contents, hub.Options{})
		})
	}
}

func TestSecondFaultSpoilsNothingThatHasArrived(t *testing.T) {
	for name, f := range map[string]fault{
		"a web page": body(true, func(s string) string { return webPage("") + s }), "503": refuse(503), "a gap": part(3, 4),
	} {
		eachSource(t, name, func(t *testing.T, s *server, file, contents string) {
			s.fail(http.MethodGet, sendHalf, f)
			s.want(file, contents, hub.Options{})
			wantResumedAt(t, s, len(contents)/2)
		})
	}
	for name, f := range map[string]fault{"no ranges": ignoreRange, "an overlap": part(1, 4), "416": refuse(416)} {
		eachSource(t, name, func(_ *testing.T, s *server, file, contents string) {
			s.fail(http.MethodGet, sendHalf, f)
			s.want(file, contents, hub.Options{})
		})
	}
}

func TestWrongHashIsRefused(t *testing.T) {
	for file, contents := range map[string]string{config: configText, weights: weightsText} {
		s, flipped := newServer(t), body(true, flipLastByte)
		s.fail(http.MethodGet, always(flipped)...)
		s.wantError(file, "do not match the hub's hash (tried 3 times)", hub.Options{})
		if left, _ := filepath.Glob(filepath.Join(s.cache, "blobs", "*")); len(left) > 0 {
			t.Errorf("the cache holds %v", left)
		}
		s.fail(http.MethodGet, flipped)
		s.want(file, contents, hub.Options{})
	}
}

func TestLineThatBreaksOftenGetsThrough(t *testing.T) {
	s := newServer(t)
	const step = 2000 // which takes many more connections than a fault has tries
	s.fail(http.MethodGet, always(func(w http.ResponseWriter, r *http.Request, contents string, _ func()) {
		var start int
		_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &start)
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", start, len(contents)-1, len(contents)))
		w.Header().Set("Content-Length", fmt.Sprint(len(contents)-start))
		w.WriteHeader(http.StatusPartialContent)
		_, _ = io.WriteString(w, contents[start:start+step])
	})...)
	s.want(weights, weightsText, hub.Options{})
}

func TestWaitsAsLongAsTheServerAsks(t *testing.T) {
	for _, header := range [][]string{
		{"Retry-After", "60"},
		{"Retry-After", time.Now().Add(2 * time.Minute).UTC().Format(http.TimeFormat)},
		{"RateLimit", `"resolvers";r=0;t=55`},
	} {
		s := newServer(t)
		ctx, cancel := context.WithCancel(t.Context())
		s.fail(http.MethodHead, func(w http.ResponseWriter, r *http.Request, _ string, _ func()) {
			refuse(429, header...)(w, r, "", nil)
			time.AfterFunc(100*time.Millisecond, cancel)
		})
		if _, err := hub.Download(ctx, repo, config, hub.Options{}); !errors.Is(err, context.Canceled) || len(s.take("")) != 1 {
			t.Errorf("%v: got %v, or the server was asked again", header, err)
		}
		cancel()
	}
	s := newServer(t)
	s.fail(http.MethodHead, refuse(429, "Retry-After", "1"))
	s.want(config, configText, hub.Options{})
	s.fail(http.MethodGet, refuse(429, "Retry-After", "7200"))
	s.wantError(weights, "asks for a wait of 2h", hub.Options{})
}

func TestGivesUpInTheEnd(t *testing.T) {
	s := newServer(t)
	s.fail(http.MethodHead, always(refuse(503))...)
	s.wantError(config, "503", hub.Options{})
	if n := len(s.take("")); n != hub.MaxTries {
		t.Errorf("there were %d requests", n)
	}
	s.fail(http.MethodHead, always(refuse(302, "Location", "/again"))...)
	s.wantError(config, "redirects without end", hub.Options{})
}

// A firewall that drops packets refuses nothing, so the connection is never made.
func TestNoConnectionIsTriedThreeTimes(t *testing.T) {
	s := newServer(t)
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "0.05")
	silent := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		<-t.Context().Done()
		return nil, t.Context().Err()
	}}
	s.wantError(config, "tried 3 times", hub.Options{Transport: silent})
	s.hub.Close()
	s.wantError(config, "tried 3 times", hub.Options{})
}

func TestDownloadIsResumedWhereThereAreNoLocks(t *testing.T) {
	s := newServer(t)
	write(t, filepath.Join(s.cache, "..", ".locks"), "a file, in which no lock can be made")
	s.fail(http.MethodGet, slices.Concat([]fault{sendHalf}, always(refuse(503)))...)
	s.wantError(weights, "503", hub.Options{})
	if left, _ := filepath.Glob(filepath.Join(s.cache, "blobs", "*")); len(left) > 0 {
		t.Errorf("the cache holds %v", left)
	}
	s.fail(http.MethodGet, sendHalf)
	s.want(weights, weightsText, hub.Options{})
	wantResumedAt(t, s, len(weightsText)/2)
}

func TestCancelledDownloadIsResumed(t *testing.T) {
	s := newServer(t)
	s.fail(http.MethodGet, stallAfterHalf)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := hub.Download(ctx, repo, weights, hub.Options{Progress: func(p hub.Progress) {
		if p.Done == p.Total/2 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	var calls []hub.Progress
	s.want(weights, weightsText, hub.Options{Progress: func(p hub.Progress) { calls = append(calls, p) }})
	wantResumedAt(t, s, len(weightsText)/2)

	size := int64(len(weightsText))
	first, last := hub.Progress{Repo: repo, File: weights, Done: size / 2, Total: size}, hub.Progress{Repo: repo, File: weights, Done: size, Total: size, Ended: true}
	rising := slices.IsSortedFunc(calls, func(a, b hub.Progress) int { return int(a.Done - b.Done) })
	if calls[0] != first || slices.Index(calls, last) != len(calls)-1 || !rising {
		t.Errorf("the progress was %v", calls)
	}
	s.want(weights, weightsText, hub.Options{Progress: func(p hub.Progress) { t.Errorf("a cached file made progress: %v", p) }})
}
