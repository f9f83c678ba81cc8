//go:build !js

package minilm_test

import (
	"math"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/apps/models/minilm"
	"github.com/weftgpu/weft/internal/testing/modeltest"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

type reference struct {
	Text      string
	Tokens    []int32
	Embedding []float64
}

func TestSlowTokensMatchReference(t *testing.T) {
	var tokenizer *minilm.Tokenizer
	err := modeltest.Source(t, minilm.Repo).ParseLines("vocab.txt", func(vocabulary []string) (err error) {
		tokenizer, err = minilm.NewTokenizer(vocabulary)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range modeltest.Reference[reference](t) {
		if got := tokenizer.Encode(c.Text, minilm.MaxTokens); !slices.Equal(got, c.Tokens) {
			t.Errorf("%.40q: got %v, want %v", c.Text, got, c.Tokens)
		}
	}
}

func load(t testing.TB, dev *tensor.Device) *minilm.Model {
	t.Helper()
	m, err := minilm.Load(t.Context(), dev, modeltest.Source(t, minilm.Repo))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

func TestSlowEmbeddingsMatchReference(t *testing.T) {
	cases := modeltest.Reference[reference](t)
	var texts []string
	for _, c := range cases {
		texts = append(texts, c.Text)
	}
	modeltest.EachBackend(t, func(t *testing.T, dev *tensor.Device) {
		m := load(t, dev)
		got, err := m.Embed(t.Context(), texts)
		if err != nil {
			t.Fatal(err)
		}
		worst := 1.0
		for i, c := range cases {
			var dot, squares, wantSquares float64
			for j, want := range c.Embedding {
				v := float64(got[i*m.Width()+j])
				dot, squares, wantSquares = dot+v*want, squares+v*v, wantSquares+want*want
			}
			cosine := dot / math.Sqrt(squares*wantSquares)
			if !(cosine >= 0.9999) || math.Abs(squares-1) > 1e-4 {
				t.Errorf("%.40q: cosine %v, squared length %v", c.Text, cosine, squares)
			}
			worst = min(worst, cosine)
		}
		t.Logf("lowest cosine: %.9f", worst)
	})
}

// BenchmarkForward embeds 32 texts of 128 tokens.
func BenchmarkForward(b *testing.B) {
	const batch, length = 32, 128
	ids := make([]int32, batch*length)
	for i := range ids {
		ids[i] = int32(1000 + i*7%20000)
	}
	lengths := slices.Repeat([]int32{length}, batch)
	modeltest.EachBackend(b, func(b *testing.B, dev *tensor.Device) {
		m := load(b, dev)
		modeltest.Measure(b, dev, func(s *ops.Scope) *tensor.Tensor {
			return m.Forward(s, ops.FromSlice(s, ids, batch, length), ops.FromSlice(s, lengths))
		})
	})
}
