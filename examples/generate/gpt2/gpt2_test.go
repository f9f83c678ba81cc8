//go:build !js

package gpt2_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/examples/generate/gpt2"
	"github.com/weftgpu/weft/internal/testing/modeltest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/tokenizer"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

type reference struct {
	Text           string
	Tokens, Greedy []int32
}

// without hides one of a model's files.
type without struct {
	fs.FS
	hidden string
}

func (w without) Open(name string) (fs.File, error) {
	if name == w.hidden {
		return nil, fs.ErrNotExist
	}
	return w.FS.Open(name)
}

func TestSlowTokensMatchReference(t *testing.T) {
	for _, hidden := range []string{"tokenizer.json", "vocab.json"} {
		tok, err := gpt2.LoadTokenizer(without{modeltest.Files(t, gpt2.Repo), hidden})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range modeltest.Reference[reference](t) {
			if got, err := tok.Encode(c.Text, tokenizer.EncodeOptions{}); err != nil || !slices.Equal(got.IDs, c.Tokens) {
				t.Errorf("%q without %s: got %v, %v, want %v", c.Text, hidden, got, err, c.Tokens)
			}
			if got, err := tok.Decode(c.Tokens, tokenizer.DecodeOptions{}); err != nil || got != c.Text {
				t.Errorf("%q without %s decodes as %q, %v", c.Text, hidden, got, err)
			}
		}
	}
}

func load(t testing.TB, dev *tensor.Device) *gpt2.Model {
	t.Helper()
	m, err := gpt2.Load(t.Context(), dev, modeltest.Files(t, gpt2.Repo))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

func generate(t testing.TB, m *gpt2.Model, prompt []int32, opts gpt2.Options) []int32 {
	t.Helper()
	var tokens []int32
	err := m.Generate(t.Context(), prompt, opts, func(token int32) error {
		tokens = append(tokens, token)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return tokens
}

func TestSlowGreedyTokensMatchReference(t *testing.T) {
	cases := slices.DeleteFunc(modeltest.Reference[reference](t), func(c reference) bool { return c.Greedy == nil })
	modeltest.EachBackend(t, func(t *testing.T, dev *tensor.Device) {
		m := load(t, dev)
		for i, c := range cases {
			if i > 0 && dev.Info().API != "cpu" {
				break // each takes a software adapter many seconds
			}
			if got := generate(t, m, c.Tokens, gpt2.Options{Tokens: 20}); len(got) != 20 || !slices.Equal(got, c.Greedy) {
				t.Errorf("%q: got %v, want %v", c.Text, got, c.Greedy)
			}
		}
	})
}

func TestSlowOptions(t *testing.T) {
	m, c := load(t, testenv.CPU(t)), modeltest.Reference[reference](t)[0]
	sample := func(topK int, seed uint64) []int32 {
		return generate(t, m, c.Tokens, gpt2.Options{Tokens: 6, Temperature: 1, TopK: topK, Seed: seed})
	}
	if got := sample(1, 1); !slices.Equal(got, c.Greedy[:6]) {
		t.Errorf("sampling among one token gives %v, want the greedy %v", got, c.Greedy[:6])
	}
	if first := sample(0, 1); !slices.Equal(first, sample(0, 1)) || slices.Equal(first, sample(0, 2)) {
		t.Error("the seed does not decide the sample")
	}
	if got := generate(t, m, nil, gpt2.Options{Tokens: 2}); len(got) != 2 {
		t.Errorf("an empty prompt gives %v", got)
	}
	err := m.Generate(t.Context(), c.Tokens, gpt2.Options{Tokens: 1024}, nil)
	if err == nil || !strings.Contains(err.Error(), "limit is 1024") {
		t.Errorf("past the context: %v", err)
	}
}

// BenchmarkDecode times one greedy token, at positions 8 to 135.
func BenchmarkDecode(b *testing.B) {
	const steps = 128
	prompt := modeltest.Reference[reference](b)[0].Tokens
	modeltest.EachBackend(b, func(b *testing.B, dev *tensor.Device) {
		d, err := load(b, dev).NewDecoder(b.Context(), len(prompt)+steps)
		if err != nil {
			b.Fatal(err)
		}
		defer d.Close()
		next := func(tokens []int32) []int32 {
			s := ops.NewScope(b.Context(), dev)
			defer s.Close()
			if tokens, err = tensor.Read[int32](b.Context(), s.ArgMax(d.Step(s, tokens), 0)); err != nil {
				b.Fatal(err)
			}
			return tokens
		}
		token := next(prompt[:1]) // compiles the step
		for i := 0; b.Loop(); i++ {
			if i%steps == 0 {
				b.StopTimer()
				d.Reset()
				token = next(prompt)
				b.StartTimer()
			}
			token = next(token)
		}
	})
}
