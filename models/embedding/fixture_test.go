//go:build !js

package embedding_test

import (
	"encoding/json"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/embedding"
	"github.com/weftgpu/weft/tensor"
)

// A reference is a model, some texts, and what sentence-transformers made of them.
// testdata/generate.py writes them.
type reference struct {
	Name, Model string
	Edits       map[string]json.RawMessage
	Options     embedding.EmbedOptions
	Query       string // set for a reranker
	Texts       []string

	Vectors   [][]float32
	Scores    []float32
	MaxTokens int
	Truncated []int
}

func references(t *testing.T, file string) (all []reference) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + file)
	check(t, err)
	check(t, json.Unmarshal(text, &all))
	return all
}

// tinyReference returns the case of a name, and its model's files.
func tinyReference(t *testing.T, name string) (reference, fstest.MapFS) {
	t.Helper()
	all := references(t, "tiny.json")
	r := all[slices.IndexFunc(all, func(r reference) bool { return r.Name == name })]
	return r, r.files(t)
}

// files returns a tiny model with the case's edits.
func (r reference) files(t *testing.T) fstest.MapFS {
	t.Helper()
	folder, files := os.DirFS("testdata/tiny/"+r.Model), fstest.MapFS{}
	check(t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = new(fstest.MapFile)
			files[name].Data, err = fs.ReadFile(folder, name)
		}
		return err
	}))
	for name, change := range r.Edits {
		edit(files, name, string(change))
	}
	return files
}

// edit merges a JSON object into a file's, where the value "(absent)" removes a key. Any other text replaces the file.
func edit(files fstest.MapFS, name, change string) {
	var old, changes map[string]json.RawMessage
	data := []byte(change)
	if file := files[name]; file != nil && json.Unmarshal(file.Data, &old) == nil && json.Unmarshal(data, &changes) == nil {
		maps.Copy(old, changes)
		maps.DeleteFunc(old, func(_ string, value json.RawMessage) bool { return string(value) == `"(absent)"` })
		data, _ = json.Marshal(old) // its values have just been decoded
	}
	files[name] = &fstest.MapFile{Data: data}
}

func load(t *testing.T, dev *tensor.Device, files fs.FS) *embedding.Model {
	t.Helper()
	m, err := embedding.Load(t.Context(), dev, files, embedding.Options{})
	check(t, err)
	t.Cleanup(m.Close)
	return m
}

func onEachBackend(t *testing.T, test func(t *testing.T, dev *tensor.Device)) {
	t.Run("cpu", func(t *testing.T) { test(t, testenv.CPU(t)) })
	t.Run("webgpu", func(t *testing.T) { test(t, testenv.WebGPU(t)) })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tolerance bounds the distance between two results, relative to the length of the right one.
// For unit vectors it means a cosine above 1 - 10⁻⁸.
const tolerance = 1e-4

// wantClose may be called from any goroutine. It returns the greatest relative distance.
func wantClose(t *testing.T, got, want [][]float32) (worst float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b []float32) bool { return len(a) == len(b) }) {
		t.Errorf("got %d vectors, want %d, or their widths differ", len(got), len(want))
		return math.Inf(1)
	}
	for i := range want {
		var distance, length float64
		for j, w := range want[i] {
			distance, length = math.Hypot(distance, float64(got[i][j]-w)), math.Hypot(length, float64(w))
		}
		if worst = max(worst, distance/length); !(distance <= tolerance*length) {
			t.Errorf("vector %d is off by %.2g of its length: got %.4f…, want %.4f…", i, distance/length, got[i][0], want[i][0])
		}
	}
	return worst
}
