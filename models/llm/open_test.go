//go:build !js

package llm_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/fstest"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/hub"
	"github.com/weftgpu/weft/models/llm"
)

// tinyParts returns a tiny model as a split file of two parts.
func tinyParts(t *testing.T, model string) fstest.MapFS {
	f, parts := tinyGGUF(t, model), fstest.MapFS{}
	for i, tensors := range [][]gguf.TensorInfo{f.Tensors[:5], f.Tensors[5:]} {
		var sources []gguf.Source
		for _, info := range tensors {
			data, err := f.Data(info.Name)
			check(t, err)
			sources = append(sources, gguf.Source{Name: info.Name, Type: info.Type, Shape: info.Shape, Write: func(_ context.Context, w io.Writer) error {
				_, err := io.Copy(w, data)
				return err
			}})
		}
		f.Metadata.Set("split.no", uint16(i))
		f.Metadata.Set("split.count", uint16(2))
		var part bytes.Buffer
		check(t, gguf.Save(t.Context(), &part, f.Metadata, sources))
		parts[fmt.Sprintf("tiny-%05d-of-00002.gguf", i+1)] = &fstest.MapFile{Data: part.Bytes()}
	}
	return parts
}

func TestOpenTakesFilesFoldersAndNames(t *testing.T) {
	r, dev := tinyReference(t, "qwen2"), testenv.CPU(t)
	single, err := testdata.ReadFile("testdata/tiny/qwen2.gguf")
	check(t, err)
	routes := http.NewServeMux()
	for prefix, files := range map[string]fs.FS{
		"/weft/tiny/resolve/main":      tinyFiles(t, "qwen2"),
		"/weft/tiny-gguf/resolve/main": fstest.MapFS{"bf16/tiny.gguf": {Data: single}},
		"/weft/split/resolve/main":     tinyParts(t, "qwen2"),
	} {
		routes.Handle(prefix+"/", http.StripPrefix(prefix, http.FileServerFS(files)))
	}
	mirror := httptest.NewServer(routes)
	defer mirror.Close()
	opts := llm.Options{Hub: hub.Options{Endpoint: mirror.URL, CacheDir: t.TempDir()}}
	for _, opts.Hub.Offline = range []bool{false, true} {
		for _, model := range []string{
			"testdata/tiny/qwen2", "testdata/tiny/qwen2.gguf", "weft/tiny", "weft/tiny-gguf/bf16/tiny.gguf", "weft/split/tiny-00001-of-00002.gguf",
		} {
			r.checkGreedy(t, open(t, dev, model, opts), 12)
		}
	}

	opts.Hub.Offline = false
	opening := func(model string) error {
		_, err := llm.Open(t.Context(), dev, model, opts)
		return err
	}
	wantError(t, opening("testdata/tiny/absent.gguf"), fs.ErrNotExist, "loading testdata/tiny/absent.gguf: ")
	wantError(t, opening("testdata/tiny"), fs.ErrNotExist, "if the model is a GGUF file, add the file's name")
	wantError(t, opening("testdata/tiny/qwen3/model.safetensors"), nil, "safetensors")
	wantError(t, opening("weft/absent"), hub.ErrNotFound, "weft/absent")
}
