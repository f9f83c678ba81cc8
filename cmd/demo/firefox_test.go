//go:build !js

package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weftgpu/weft/internal/testing/firefox"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

// A sighting is what testdata/watch.js saw on the page.
type sighting struct {
	Device, Note, State, Status string
	Rows                        []string
}

// Nothing drives Firefox, so the page gets one more script, which watches the
// race finish its first size.
func TestSlowPageInFirefox(t *testing.T) {
	testenv.Slow(t)
	_, err := firefox.Find()
	testenv.Need(t, err)
	dir, err := buildSite(t.Context(), "", io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	addScript(t, dir, "watch.js")

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	sightings := make(chan sighting, 1)
	site := http.NewServeMux()
	site.Handle("/", siteHandler(dir))
	site.HandleFunc("POST /sighting", func(_ http.ResponseWriter, r *http.Request) {
		var seen sighting
		if err := json.NewDecoder(r.Body).Decode(&seen); err != nil {
			t.Error(err)
		}
		sightings <- seen
		cancel()
	})
	if err := firefox.Show(ctx, site); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}

	seen := <-sightings
	t.Logf("%+v", seen)
	if seen.State == "failed" || !strings.Contains(seen.Device, "Running on WebGPU") {
		t.Fatalf("the page says %+v", seen)
	}
	// The card has a line about the adapter, and then one for each notice.
	if strings.Contains(seen.Note, "\n") {
		t.Errorf("the device fell back: %s", seen.Note)
	}
	expectRows(t, seen.Rows, webGPUEntrants)
}

// addScript adds a module from testdata to the end of a site's page.
func addScript(t *testing.T, dir, name string) {
	t.Helper()
	path := filepath.Join(dir, "index.html")
	page, err := os.ReadFile(path)
	if err == nil {
		page = append(page, `<script type="module" src="`+name+`"></script>`...)
		err = errors.Join(os.WriteFile(path, page, 0o666), copyFile(dir, os.DirFS("testdata"), name))
	}
	if err != nil {
		t.Fatal(err)
	}
}
