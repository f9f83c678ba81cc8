//go:build !js

package embedding_test

import (
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/modeltest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/embedding"
	"github.com/weftgpu/weft/models/hub"
)

func TestOpenTakesAFolderOrAName(t *testing.T) {
	r, files := tinyReference(t, "modules")
	folder := t.TempDir()
	check(t, os.CopyFS(folder, files))
	mirror := httptest.NewServer(http.StripPrefix("/weft/tiny/resolve/main", http.FileServerFS(files)))
	defer mirror.Close()
	var downloaded []string
	online := hub.Options{Endpoint: mirror.URL, CacheDir: t.TempDir(), Progress: func(p hub.Progress) { downloaded = append(downloaded, p.File) }}
	offline := hub.Options{Offline: true, CacheDir: online.CacheDir}

	for _, c := range []struct {
		model string
		opts  hub.Options
	}{{folder, offline}, {"weft/tiny", online}, {"weft/tiny", offline}} {
		m, err := embedding.Open(t.Context(), testenv.CPU(t), c.model, embedding.Options{Hub: c.opts})
		check(t, err)
		r.checkVectors(t, m)
		m.Close()
	}
	if !slices.Contains(downloaded, "dense/model.safetensors") {
		t.Errorf("progress came only for %q", downloaded)
	}

	if _, err := embedding.Open(t.Context(), testenv.CPU(t), "weft/absent", embedding.Options{Hub: online}); !errors.Is(err, hub.ErrNotFound) {
		t.Errorf("for a model that is not there: got %v", err)
	}
	_, err := embedding.Open(t.Context(), testenv.CPU(t), "tiny", embedding.Options{Hub: online})
	wantError(t, err, `may lack its owner, as in "sentence-transformers/tiny"`)
}

// writeLegacyCache gives the test a cache folder in which an earlier release has left a model.
func writeLegacyCache(t *testing.T, model string, contents map[string][]byte) {
	t.Helper()
	for variable := range strings.FieldsSeq("HOME XDG_CACHE_HOME LocalAppData") {
		t.Setenv(variable, t.TempDir())
	}
	cache, err := os.UserCacheDir()
	check(t, err)
	folder := filepath.Join(cache, "weft", "models", model)
	check(t, os.MkdirAll(folder, 0o777))
	for name, data := range contents {
		check(t, os.WriteFile(filepath.Join(folder, name), data, 0o666))
	}
}

func TestTheCacheOfEarlierReleasesIsEnoughWhenTheHubRefuses(t *testing.T) {
	const name = "sentence-transformers/all-MiniLM-L6-v2"
	dev, contents, texts := testenv.CPU(t), modeltest.TinyMiniLM(t), []string{"bread"}
	want, err := load(t, dev, os.DirFS(modeltest.WriteFolder(t, contents))).EmbedNormalized(t.Context(), texts[0])
	check(t, err)
	writeLegacyCache(t, name, contents)
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(proxy.Close)
		m, err := embedding.Open(t.Context(), dev, name, embedding.Options{Hub: hub.Options{Endpoint: proxy.URL, CacheDir: t.TempDir()}})
		check(t, err)
		t.Cleanup(m.Close)
		got, err := m.Embed(t.Context(), texts)
		check(t, err)
		wantClose(t, got, [][]float32{want})
	}
}

func TestSlowTheCacheOfEarlierReleasesIsEnoughOffline(t *testing.T) {
	r := references(t, "published.json")[0]
	published, contents := modeltest.Files(t, r.Model), map[string][]byte{}
	for _, name := range []string{"config.json", "vocab.txt", "model.safetensors"} {
		var err error
		contents[name], err = fs.ReadFile(published, name)
		check(t, err)
	}
	writeLegacyCache(t, r.Model, contents)

	m, err := embedding.Open(t.Context(), testenv.CPU(t), r.Model, embedding.Options{Hub: hub.Options{Offline: true, CacheDir: t.TempDir()}})
	check(t, err)
	defer m.Close()
	r.checkVectors(t, m)
}
