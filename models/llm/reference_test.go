package llm_test

import (
	"slices"
	"testing"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// ggufEdits gives the keys that make a model's GGUF file a case's. llama.cpp's converter drops
// sliding windows, and the format cannot say that only some of Qwen's layers have one.
var ggufEdits = map[string]gguf.Metadata{
	"mistral": {{Key: "llama.attention.sliding_window", Value: uint32(7)}},
	"linear": {
		{Key: "llama.rope.freq_base", Value: float32(50)},
		{Key: "llama.rope.scaling.type", Value: "linear"},
		{Key: "llama.rope.scaling.factor", Value: float32(3)},
	},
}

func TestTinyModelsMatchTransformers(t *testing.T) {
	onEachBackend(t, func(t *testing.T, dev *tensor.Device) {
		for _, r := range references(t, "tiny.json") {
			t.Run(r.Name+"/safetensors", func(t *testing.T) {
				r.checkTiny(t, load(t, dev, edit(t, tinyFiles(t, r.Model), "config.json", string(r.Edits)), llm.Options{}))
			})
			if r.Name == "late-window" {
				continue
			}
			t.Run(r.Name+"/gguf", func(t *testing.T) {
				f := tinyGGUF(t, r.Model)
				for _, e := range ggufEdits[r.Name] {
					f.Metadata.Set(e.Key, e.Value)
				}
				r.checkTiny(t, loadGGUF(t, dev, f, llm.Options{}))
			})
		}
	})
}

func (r reference) checkTiny(t *testing.T, m *llm.Model) {
	t.Helper()
	m.SetChunk(16) // so that the prompt is several
	r.checkGreedy(t, m, 12)
	r.checkPrompt(t, m, cacheError)
	g := collect(m.Generate(t.Context(), r.Prompt, llm.GenerateOptions{MaxTokens: 12, RepetitionPenalty: 1.8}))
	if !slices.Equal(g.ids, r.Penalised) {
		t.Errorf("with a penalty, got %+v, want %v", g, r.Penalised)
	}
}

func (r reference) checkGreedy(t *testing.T, m *llm.Model, tokens int) {
	t.Helper()
	g := collect(m.Generate(t.Context(), r.Prompt, llm.GenerateOptions{MaxTokens: tokens}))
	if g.err != nil || !slices.Equal(g.ids, r.Greedy) || g.text != r.Text {
		t.Errorf("got %+v, want %v and %q", g, r.Greedy, r.Text)
	}
}

// checkPrompt reads the prompt in chunks, and then its last few tokens again one at a time.
func (r reference) checkPrompt(t *testing.T, m *llm.Model, tolerance float64) {
	t.Helper()
	d := newDecoder(t, m)
	scores, err := d.Score(t.Context(), r.IDs...)
	check(t, err)
	wantClose(t, "the scores", scores, r.Scores, tolerance)

	d.Truncate(len(r.IDs) - 2)
	logitsAfter(t, d, r.IDs[len(r.IDs)-2])
	wantClose(t, "the logits", logitsAfter(t, d, r.IDs[len(r.IDs)-1])[:len(r.Logits)], r.Logits, tolerance)
}

// These bound what quantising does to logits and scores. A weight moves by about 0.5% of the weights' size
// in Q8_0 and by 9% in Q4_0, and the products add their errors up.
const q8Error, q4Error = 0.04, 0.5

func TestQuantizingAtLoad(t *testing.T) {
	tolerances := map[ops.BlockFormat]float64{ops.Q8_0: q8Error, ops.Q4_0: q4Error}
	onEachBackend(t, func(t *testing.T, dev *tensor.Device) {
		for format, tolerance := range tolerances {
			for _, name := range []string{"llama3", "qwen2"} {
				r, opts := tinyReference(t, name), llm.Options{Quantize: format}
				m := load(t, dev, tinyFiles(t, name), opts)
				r.checkPrompt(t, m, tolerance)
				logits := logitsAfter(t, newDecoder(t, m), r.IDs...)
				if distance(logits, r.Logits) < cacheError {
					t.Errorf("%s in %v gives the results of floats", name, format)
				}
				// Both files have the same weights, so they must give the same blocks.
				wantClose(t, "the logits from GGUF", logitsAfter(t, newDecoder(t, loadGGUF(t, dev, tinyGGUF(t, name), opts)), r.IDs...), logits, 1e-2)
			}
		}
	})
}
