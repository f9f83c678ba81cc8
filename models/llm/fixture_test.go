package llm_test

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/tensor"
)

// The files are embedded so that these tests run in a browser too.
//
//go:embed testdata/tiny testdata/*.json
var testdata embed.FS

// A reference is a model, a prompt, and what Transformers made of them. testdata/generate.py writes them.
type reference struct {
	Name, Model string
	Edits       json.RawMessage // to config.json

	Prompt            string
	IDs               []int32
	Scores, Logits    []float32 // the logits are the first few of the token that follows the prompt
	Greedy, Penalised []int32
	Text              string // of Greedy

	Question, Answer string
}

func references(t testing.TB, file string) (all []reference) {
	t.Helper()
	text, err := testdata.ReadFile("testdata/" + file)
	check(t, err)
	check(t, json.Unmarshal(text, &all))
	return all
}

func tinyReference(t *testing.T, name string) reference {
	all := references(t, "tiny.json")
	return all[slices.IndexFunc(all, func(r reference) bool { return r.Name == name })]
}

// tinyFiles returns a copy of a tiny model's files.
func tinyFiles(t *testing.T, model string) fstest.MapFS {
	t.Helper()
	entries, err := testdata.ReadDir("testdata/tiny/" + model)
	check(t, err)
	files := fstest.MapFS{}
	for _, entry := range entries {
		data, err := testdata.ReadFile("testdata/tiny/" + model + "/" + entry.Name())
		check(t, err)
		files[entry.Name()] = &fstest.MapFile{Data: data}
	}
	return files
}

// edit merges a JSON object into a file's.
func edit(t *testing.T, files fstest.MapFS, name, change string) fstest.MapFS {
	t.Helper()
	var old, changes map[string]json.RawMessage
	check(t, errors.Join(json.Unmarshal(files[name].Data, &old), json.Unmarshal([]byte(change), &changes)))
	maps.Copy(old, changes)
	data, err := json.Marshal(old)
	check(t, err)
	files[name] = &fstest.MapFile{Data: data}
	return files
}

func tinyGGUF(t *testing.T, model string) *gguf.File {
	t.Helper()
	data, err := testdata.ReadFile("testdata/tiny/" + model + ".gguf")
	check(t, err)
	f, err := gguf.NewFile(bytes.NewReader(data), int64(len(data)))
	check(t, err)
	return f
}

func load(t *testing.T, dev *tensor.Device, files fs.FS, opts llm.Options) *llm.Model {
	t.Helper()
	m, err := llm.Load(t.Context(), dev, files, opts)
	check(t, err)
	t.Cleanup(m.Close)
	return m
}

func loadGGUF(t *testing.T, dev *tensor.Device, f *gguf.File, opts llm.Options) *llm.Model {
	t.Helper()
	m, err := llm.LoadGGUF(t.Context(), dev, f, opts)
	check(t, err)
	t.Cleanup(m.Close)
	return m
}

func loadTiny(t *testing.T, model string) *llm.Model {
	t.Helper()
	return load(t, testenv.CPU(t), tinyFiles(t, model), llm.Options{})
}

func newDecoder(t *testing.T, m *llm.Model) *llm.Decoder {
	d := m.NewDecoder()
	t.Cleanup(d.Close)
	return d
}

// logitsAfter returns a copy of what Append does.
func logitsAfter(t *testing.T, d *llm.Decoder, tokens ...int32) []float32 {
	t.Helper()
	logits, err := d.Append(t.Context(), tokens...)
	check(t, err)
	return slices.Clone(logits)
}

// A generation is all that an iterator gave.
type generation struct {
	ids    []int32
	text   string
	finish llm.Finish
	err    error
}

func collect(tokens iter.Seq2[llm.Token, error]) (g generation) {
	for token, err := range tokens {
		if g.err = err; err == nil {
			g.ids, g.text, g.finish = append(g.ids, token.ID), g.text+token.Text, token.Finish
		}
	}
	return g
}

func onEachBackend(t *testing.T, test func(t *testing.T, dev *tensor.Device)) {
	t.Run("cpu", func(t *testing.T) { test(t, testenv.CPU(t)) })
	t.Run("webgpu", func(t *testing.T) { test(t, testenv.WebGPU(t)) })
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, cause error, text string) {
	t.Helper()
	if err == nil || cause != nil && !errors.Is(err, cause) || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one that matches %v and says %q", err, cause, text)
	}
}

// cacheError bounds what an f16 cache does to logits and scores, relative to their length:
// four times the rounding of one key or value.
const cacheError = 4 * 0x1p-11

// distance returns the length of got − want, relative to that of want.
func distance(got, want []float32) float64 {
	if len(got) != len(want) {
		return math.Inf(1)
	}
	var off, length float64
	for i, w := range want {
		off, length = math.Hypot(off, float64(got[i]-w)), math.Hypot(length, float64(w))
	}
	return off / length
}

func wantClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	if d := distance(got, want); !(d <= tolerance) {
		t.Errorf("%s are off by %.2g of their length, and may be by %.2g", what, d, tolerance)
	}
}
