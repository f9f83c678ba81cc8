//go:build !js

package hub_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"testing/fstest"

	"github.com/weftgpu/weft/models/hub"
)

func ExampleDownload() {
	path, err := hub.Download(context.Background(), "sentence-transformers/all-MiniLM-L6-v2", "model.safetensors", hub.Options{
		Progress: func(p hub.Progress) { fmt.Fprintf(os.Stderr, "\r%s: %d of %d bytes", p.File, p.Done, p.Total) },
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}

// With no options, the files would come from Hugging Face into the user's cache.
func ExampleFS() {
	mirror := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"acme/tiny/resolve/main/config.json": {Data: []byte(`{"hidden_size": 8}`)},
	}))
	defer mirror.Close()
	cache, err := os.MkdirTemp("", "models")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(cache)

	files, err := hub.FS(context.Background(), "acme/tiny", hub.Options{Endpoint: mirror.URL, CacheDir: cache})
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"config.json", "modules.json"} {
		switch text, err := fs.ReadFile(files, name); {
		case errors.Is(err, fs.ErrNotExist):
			fmt.Println("the model has no", name)
		case err != nil:
			log.Fatal(err)
		default:
			fmt.Println(string(text))
		}
	}
	// Output:
	// {"hidden_size": 8}
	// the model has no modules.json
}
