package tokenizer_test

import (
	"io/fs"
	"testing"

	"github.com/weftgpu/weft/internal/testing/modeltest"
	"github.com/weftgpu/weft/models/hub"
)

func TestSlowPublishedTokenizersMatchPython(t *testing.T) {
	modeltest.Need(t)
	compareWithPython(t, "testdata/published.jsonl.gz", func(r record) []byte {
		files, err := hub.FS(t.Context(), r.Name, hub.Options{})
		if err != nil {
			t.Fatal(err)
		}
		file, err := fs.ReadFile(files, "tokenizer.json")
		if err != nil {
			t.Fatal(err)
		}
		return file
	})
}
