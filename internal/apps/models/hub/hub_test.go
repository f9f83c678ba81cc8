//go:build linux

package hub_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weftgpu/weft/internal/apps/models/hub"
	"github.com/weftgpu/weft/internal/apps/models/minilm"
	"github.com/weftgpu/weft/internal/testing/modeltest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
)

const contents = "the weights of a model\n"

// serve points the hub at handler and at an empty cache, which it returns.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server, cache := httptest.NewServer(handler), t.TempDir()
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("XDG_CACHE_HOME", cache)
	return filepath.Join(cache, "weft", "models", "owner", "model")
}

// breakOff promises the whole file and sends its start.
func breakOff(w http.ResponseWriter) {
	w.Header().Set("Content-Length", fmt.Sprint(len(contents)))
	fmt.Fprint(w, contents[:5])
}

func TestResumesAndCaches(t *testing.T) {
	var requests atomic.Int32
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		switch {
		case r.URL.Path != "/owner/model/resolve/main/file":
			http.NotFound(w, r)
		case requests.Add(1) == 1:
			breakOff(w)
		default:
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(contents))
		}
	})
	for range 2 {
		var lines []string
		err := hub.Source(t.Context(), "owner/model", "").ParseLines("file", func(all []string) error {
			lines = all
			return nil
		})
		if err != nil || len(lines) != 1 || lines[0]+"\n" != contents || requests.Load() != 2 {
			t.Fatalf("got %q, %v after %d requests", lines, err, requests.Load())
		}
	}
}

func TestFailuresCacheNothing(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"404 Not Found":  http.NotFound,
		"a web page":     func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") },
		"unexpected EOF": func(w http.ResponseWriter, _ *http.Request) { breakOff(w) },
		"cannot resume": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("ETag", `"1"`)
			breakOff(w)
		},
	} {
		folder := serve(t, handler)
		if _, err := hub.Fetch(t.Context(), "owner/model", "file"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if left, _ := os.ReadDir(folder); len(left) > 0 {
			t.Errorf("%s: the cache holds %v", want, left)
		}
	}
}

// A server that gives no length can cut a file with no sign of it but the contents.
func TestDamagedFileLeavesTheCache(t *testing.T) {
	model := modeltest.TinyMiniLM(t)
	vocabulary, weights := model["vocab.txt"], model["model.safetensors"]
	for _, bad := range []struct {
		name string
		data []byte
	}{
		{"config.json", model["config.json"][:40]},
		{"config.json", []byte(`{"error": "try later"}`)},
		{"vocab.txt", bytes.TrimSuffix(vocabulary, []byte("##z\n"))},
		{"vocab.txt", bytes.TrimSuffix(vocabulary, []byte("z\n"))},
		{"model.safetensors", weights[:len(weights)/2]},
	} {
		var requests atomic.Int32
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			name := path.Base(r.URL.Path)
			data := model[name]
			if name == bad.name && requests.Add(1) == 1 {
				data = bad.data
			}
			w.(http.Flusher).Flush() // so that there is no Content-Length
			_, _ = w.Write(data)
		})
		dev, source := testenv.CPU(t), hub.Source(t.Context(), "owner/model", "")
		_, err := minilm.Load(t.Context(), dev, source)
		if err == nil || !strings.HasPrefix(err.Error(), bad.name) || !strings.Contains(err.Error(), "run again") {
			t.Fatalf("%s of %d bytes: got %v", bad.name, len(bad.data), err)
		}
		m, err := minilm.Load(t.Context(), dev, source)
		if err != nil {
			t.Fatalf("%s of %d bytes: the next run got %v", bad.name, len(bad.data), err)
		}
		m.Close()
	}
}

func TestDeviceFailureKeepsTheDownload(t *testing.T) {
	model := modeltest.TinyMiniLM(t)
	folder := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(model[path.Base(r.URL.Path)]) })
	dev := testenv.CPU(t)
	_ = dev.Close()
	if _, err := minilm.Load(t.Context(), dev, hub.Source(t.Context(), "owner/model", "")); !errors.Is(err, tensor.ErrClosed) {
		t.Errorf("got %v", err)
	}
	if kept, _ := os.ReadDir(folder); len(kept) != len(model) {
		t.Errorf("the cache holds %v", kept)
	}
}

func TestFolderDownloadsNothing(t *testing.T) {
	serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the server was asked") })
	_, err := hub.Source(t.Context(), "owner/model", t.TempDir())("vocab.txt")
	if err == nil || !strings.Contains(err.Error(), "has no vocab.txt") {
		t.Errorf("got %v", err)
	}
}
