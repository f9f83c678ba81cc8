//go:build !js

package llm_test

import (
	"context"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/apps/bench/language"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/modeltest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/models/tokenizer"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

func open(t *testing.T, dev *tensor.Device, model string, opts llm.Options) *llm.Model {
	t.Helper()
	m, err := llm.Open(t.Context(), dev, model, opts)
	check(t, err)
	t.Cleanup(m.Close)
	return m
}

func smolLM2(t testing.TB) reference { return references(t, "published.json")[0] }

func TestSlowSmolLM2MatchesTransformers(t *testing.T) {
	r := smolLM2(t)
	modeltest.EachBackend(t, func(t *testing.T, dev *tensor.Device) {
		dev, reads := countingReads(dev)
		m := open(t, dev, r.Model, llm.Options{})
		r.checkGreedy(t, m, 32)
		if m.Recordings() != 1 {
			t.Errorf("32 tokens took %d recordings", m.Recordings())
		}
		r.checkPrompt(t, m, cacheError)
		if dev.Info().API != "cpu" {
			wantFewDispatches(t, dev, reads, m)
		} else if g := reply(t, converse(t, m), r.Question, 32); g.text != r.Answer {
			t.Errorf("it answered %q, want %q", g.text, r.Answer)
		}
	})
}

// llama.cpp's Q8_0 file has a perplexity on this passage that is 1.4% above that of its floats.
func TestSlowSmolLM2InQ8LosesLittle(t *testing.T) {
	modeltest.Need(t)
	passage, err := os.ReadFile("../../internal/apps/bench/model/passage.txt")
	check(t, err)
	perplexity := func(opts llm.Options) float64 {
		m := open(t, testenv.CPU(t), smolLM2(t).Model, opts)
		e, err := m.Tokenizer().Encode(string(passage), tokenizer.EncodeOptions{})
		check(t, err)
		scores, err := newDecoder(t, m).Score(t.Context(), e.IDs...)
		check(t, err)
		return language.Perplexity(scores)
	}
	if floats, blocks := perplexity(llm.Options{}), perplexity(llm.Options{Quantize: ops.Q8_0}); !(math.Abs(blocks/floats-1) < 0.014+language.Tolerance) {
		t.Errorf("the perplexity is %.3f, and from floats %.3f", blocks, floats)
	}
}

func TestSlowATokenOnADiscreteGPU(t *testing.T) {
	modeltest.Need(t)
	dev, reads := countingReads(testenv.WebGPUWith(backend.WithDowngrade(t.Context(), backend.Downgrade{Class: backend.Discrete}), t, wgpu.Options{}))
	wantFewDispatches(t, dev, reads, open(t, dev, smolLM2(t).Model, llm.Options{Quantize: ops.Q4_0}))
}

// llamaCppFiles returns the GGUF files that the llama-cpp suite of scripts/test-slow has made.
func llamaCppFiles(t *testing.T) *language.Reference {
	folder := os.Getenv("WEFT_TEST_LLAMA_CPP")
	if folder == "" {
		t.Skip("this needs files from llama.cpp: run scripts/test-slow llama-cpp")
	}
	r, err := language.ReadReference(folder)
	check(t, err)
	return r
}

func TestPerplexityIsLlamaCpps(t *testing.T) {
	r := llamaCppFiles(t)
	onEachBackend(t, func(t *testing.T, dev *tensor.Device) {
		dev, reads := countingReads(dev)
		for _, file := range r.Files {
			t.Run(file.Name, func(t *testing.T) {
				m := open(t, dev, r.Path(file.Name), llm.Options{})
				e, err := m.Tokenizer().Encode(r.Text, tokenizer.EncodeOptions{})
				if check(t, err); !slices.Equal(e.IDs, r.IDs) {
					t.Errorf("the tokens are %v, and llama.cpp's %v", e.IDs, r.IDs)
				}
				scores, err := newDecoder(t, m).Score(t.Context(), r.IDs...)
				check(t, err)
				got := language.Perplexity(scores)
				off := got/file.Perplexity - 1
				if t.Logf("%.3f, and llama.cpp's %.3f: %+.2f%%", got, file.Perplexity, 100*off); !(math.Abs(off) <= language.Tolerance) {
					t.Error("the perplexity is too far off")
				}
				if dev.Info().API != "cpu" {
					wantFewDispatches(t, dev, reads, m)
				}
			})
		}
	})
}

// A readCounter counts the times that the host waits for a backend.
type readCounter struct {
	backend.Backend
	count int
}

// countingReads returns a WebGPU device anew, with a counter of its reads.
func countingReads(dev *tensor.Device) (*tensor.Device, *readCounter) {
	if dev.Info().API == "cpu" {
		return dev, nil
	}
	counter := &readCounter{Backend: (*engine.Device)(dev).Backend()}
	return (*tensor.Device)(engine.NewDevice(counter, engine.Config{TuningCache: noTuning{}})), counter
}

func (b *readCounter) Read(ctx context.Context, buffer backend.Buffer, offset int, dst []byte) error {
	b.count++
	return b.Backend.Read(ctx, buffer, offset, dst)
}

func (b *readCounter) ReadRegions(ctx context.Context, regions []backend.Region) error {
	b.count++
	return b.Backend.ReadRegions(ctx, regions)
}

func (b *readCounter) Wait(ctx context.Context) error {
	b.count++
	return b.Backend.Wait(ctx)
}

// noTuning keeps what this machine has tuned out of the counts.
type noTuning struct{}

func (noTuning) Load() ([]byte, error) { return nil, nil }
func (noTuning) Save([]byte) error     { return nil }

// wantFewDispatches counts what the second token of a generation takes.
func wantFewDispatches(t *testing.T, dev *tensor.Device, reads *readCounter, m *llm.Model) {
	t.Helper()
	const most = 330
	step := 0
	for _, err := range m.Generate(t.Context(), "Once", llm.GenerateOptions{MaxTokens: 2}) {
		check(t, err)
		if step++; step == 1 {
			check(t, dev.StartProfile(t.Context()))
			reads.count = 0
		}
	}
	waits := reads.count
	profile, err := dev.StopProfile(t.Context())
	check(t, err)
	if t.Logf("%d dispatches and %d read", len(profile.Spans), waits); len(profile.Spans) > most || waits != 1 {
		t.Errorf("a token may take %d dispatches and one read:\n%v", most, profile)
	}
}
