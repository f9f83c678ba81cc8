// Package language is the benchmark's work on a language model: reading a prompt, and decoding, from GGUF files.
package language

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/models/llm"
)

// Op names this work on a command line.
const Op = "llm"

// Formats name the files that are timed.
var Formats = []string{"q8_0", "q4_0", "q4_k_m", "bf16"}

const (
	promptOp, promptTokens  = "llm-prompt", 128
	decodeOp, decodedTokens = "llm-decode", 64 // which follow the prompt

	// checkedSingly is how many of the text's last tokens the check of decoding reads one at a time.
	checkedSingly = 256

	// Tolerance is how far a perplexity may be from llama.cpp's, as a share of that.
	Tolerance = 0.01
)

// A Reference is a folder of GGUF files, with what llama.cpp made of a text. bench/peers/python/llama.py writes it.
type Reference struct {
	folder string

	Text  string
	IDs   []int32
	Files []struct {
		Name       string
		Perplexity float64
	}
}

// ReadReference reads the reference in a folder.
func ReadReference(folder string) (*Reference, error) {
	text, err := os.ReadFile(filepath.Join(folder, "reference.json"))
	if err != nil {
		return nil, err
	}
	r := &Reference{folder: folder}
	return r, json.Unmarshal(text, r)
}

// Path returns the GGUF file of a format.
func (r *Reference) Path(format string) string { return filepath.Join(r.folder, format+".gguf") }

// Tasks returns the work on each of some formats. A result is checked by the text's perplexity.
func (r *Reference) Tasks(formats []string) (tasks []bench.Task) {
	for _, w := range []bench.Work{{Op: decodeOp, Shape: []int{decodedTokens}}, {Op: promptOp, Shape: []int{promptTokens}}} {
		for _, file := range r.Files {
			if w.DType, w.Variant = "f32", file.Name; slices.Contains(formats, file.Name) {
				tasks = append(tasks, bench.Task{Work: w, Judge: perplexityJudge(file.Perplexity), Amount: float64(w.Shape[0]), Unit: "tokens/s"})
			}
		}
	}
	return tasks
}

type perplexityJudge float64

func (perplexityJudge) Positions() []int { return []int{0} }

func (want perplexityJudge) Check(got []float64) (float64, error) {
	if len(got) != 1 {
		return 0, fmt.Errorf("it gave %d perplexities", len(got))
	}
	off := math.Abs(got[0]/float64(want) - 1)
	if !(off <= Tolerance) {
		return off, fmt.Errorf("its perplexity is %.4f, and llama.cpp's %.4f", got[0], want)
	}
	return off, nil
}

// Perplexity returns that of a text whose tokens have these log probabilities.
func Perplexity(scores []float32) float64 {
	sum := 0.0
	for _, score := range scores {
		sum += float64(score)
	}
	return math.Exp(-sum / float64(len(scores)))
}

// Weft is this library with the files of a reference.
type Weft struct {
	bench.Weft
	Reference *Reference
}

// Prepare implements [bench.Contender].
func (c Weft) Prepare(ctx context.Context, w bench.Work) (bench.Trial, error) {
	model, err := llm.Open(ctx, c.Device, c.Reference.Path(w.Variant), llm.Options{})
	if err != nil {
		return nil, err
	}
	return &trial{model, model.NewDecoder(), c.Reference.IDs, w.Op == decodeOp}, nil
}

type trial struct {
	model   *llm.Model
	decoder *llm.Decoder
	ids     []int32
	decodes bool
}

// Sample also leaves the prompt in the cache.
func (t *trial) Sample(ctx context.Context, _ []int) ([]float64, error) {
	together := len(t.ids)
	if t.decodes {
		together -= checkedSingly
	}
	t.decoder.Truncate(0)
	scores, err := t.decoder.Score(ctx, t.ids[:together]...)
	if err != nil {
		return nil, err
	}
	t.decoder.Truncate(together - 1)
	for _, next := range t.ids[together:] {
		logits, err := t.decoder.Append(ctx, t.ids[t.decoder.Len()])
		if err != nil {
			return nil, err
		}
		total := 0.0
		for _, logit := range logits {
			total += math.Exp(float64(logit - logits[next]))
		}
		scores = append(scores, -float32(math.Log(total)))
	}
	return []float64{Perplexity(scores)}, nil
}

func (t *trial) Run(ctx context.Context, n int) (time.Duration, error) {
	first, count, step := 0, promptTokens, promptTokens
	if t.decodes {
		first, count, step = promptTokens, decodedTokens, 1
	}
	start := time.Now()
	for range n {
		t.decoder.Truncate(first)
		for tokens := range slices.Chunk(t.ids[first:][:count], step) {
			if _, err := t.decoder.Append(ctx, tokens...); err != nil {
				return 0, err
			}
		}
	}
	return time.Since(start), nil
}

func (t *trial) Close() {
	t.decoder.Close()
	t.model.Close()
}
