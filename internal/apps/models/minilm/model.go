// Package minilm turns text into embeddings with all-MiniLM-L6-v2, a small BERT.
package minilm

import (
	"context"
	"fmt"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/apps/models/checkpoint"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

// Repo is the model's name on Hugging Face.
const Repo = "sentence-transformers/all-MiniLM-L6-v2"

// A Model is safe for concurrent use.
type Model struct {
	Tokenizer *Tokenizer

	dev     *tensor.Device
	config  config
	weights checkpoint.Weights
	program *ops.Program

	words, positions *tensor.Tensor
	norm             ops.NormOptions
	layers           []layer
}

type layer struct {
	qkv, merge, expand, shrink checkpoint.Linear
	attentionNorm, outputNorm  ops.NormOptions
}

// Load reads the model onto dev.
func Load(ctx context.Context, dev *tensor.Device, src checkpoint.Source) (*Model, error) {
	c, err := readConfig(src)
	if err != nil {
		return nil, err
	}
	m := &Model{dev: dev, config: c}
	if m.Tokenizer, err = readTokenizer(src, c); err != nil {
		return nil, err
	}
	needed := func(name string) bool { return !strings.HasPrefix(name, "pooler.") }
	if m.weights, err = src.Build(ctx, dev, safetensors.Options{Select: needed}, m.build); err != nil {
		return nil, err
	}
	m.program = ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		return []*tensor.Tensor{m.forward(s, in[0], in[1])}
	})
	return m, nil
}

func (m *Model) build(b *checkpoint.Builder) {
	c := m.config
	m.words = b.Take("embeddings.word_embeddings.weight", c.Words, c.Width)
	// Every token is in the first segment, so that embedding is added once, here.
	m.positions = b.Keep(b.Add(
		b.Borrow("embeddings.position_embeddings.weight", c.Positions, c.Width),
		b.Borrow("embeddings.token_type_embeddings.weight", c.Segments, c.Width).Select(0, 0)))
	m.norm = b.TakeNorm("embeddings.LayerNorm", c.Width, c.Eps)
	for i := 0; i < c.Layers && !b.Failed(); i++ {
		name := fmt.Sprintf("encoder.layer.%d.", i)
		m.layers = append(m.layers, layer{
			qkv:           joinProjections(b, name+"attention.self.", c.Width),
			merge:         b.TakeLinear(name+"attention.output.dense", c.Width, c.Width),
			attentionNorm: b.TakeNorm(name+"attention.output.LayerNorm", c.Width, c.Eps),
			expand:        b.TakeLinear(name+"intermediate.dense", c.Width, c.Hidden),
			shrink:        b.TakeLinear(name+"output.dense", c.Hidden, c.Width),
			outputNorm:    b.TakeNorm(name+"output.LayerNorm", c.Width, c.Eps),
		})
	}
}

// joinProjections makes one wide product of those for queries, keys and values.
func joinProjections(b *checkpoint.Builder, name string, width int) checkpoint.Linear {
	var weights, biases []*tensor.Tensor
	for _, part := range []string{"query", "key", "value"} {
		weights = append(weights, b.Borrow(name+part+".weight", width, width).T())
		biases = append(biases, b.Borrow(name+part+".bias", width))
	}
	return checkpoint.Linear{Weight: b.Keep(b.Concat(1, weights...)).T(), Bias: b.Keep(b.Concat(0, biases...))}
}

// Close frees the model's memory on the device.
func (m *Model) Close() {
	m.program.Close()
	m.weights.Release()
}

// Width returns the length of an embedding.
func (m *Model) Width() int { return m.config.Width }

// Forward returns unit-length embeddings [B, Width] for the tokens ids [B, L],
// of which each row's first lengths [B] count. Both are i32.
func (m *Model) Forward(s *ops.Scope, ids, lengths *tensor.Tensor) *tensor.Tensor {
	return m.program.Run(s, ids, lengths)[0]
}

func (m *Model) forward(s *ops.Scope, ids, lengths *tensor.Tensor) *tensor.Tensor {
	n := ids.Dim(1)
	x := s.Add(s.IndexSelect(m.words, 0, ids), m.positions.Narrow(0, 0, n))
	x = s.LayerNorm(x, m.norm)
	for _, l := range m.layers {
		x = s.LayerNorm(s.Add(x, m.attend(s, l, x, lengths)), l.attentionNorm)
		hidden := s.GELU(l.expand.Apply(s, x))
		x = s.LayerNorm(s.Add(x, l.shrink.Apply(s, hidden)), l.outputNorm)
	}
	// The mean over the real tokens has the direction of their sum.
	counts := s.Less(s.Arange(dtype.I32, 0, float64(n), 1), lengths.Unsqueeze(1))
	sum := s.Sum(s.Mul(x, s.Cast(counts, dtype.F32).Unsqueeze(2)), 1)
	return s.Normalize(sum, 1)
}

func (m *Model) attend(s *ops.Scope, l layer, x, lengths *tensor.Tensor) *tensor.Tensor {
	batch, n, c := x.Dim(0), x.Dim(1), m.config
	qkv := l.qkv.Apply(s, x).View(batch, n, 3, c.Heads, c.Width/c.Heads).Permute(2, 0, 3, 1, 4)
	heads := s.Attention(qkv.Select(0, 0), qkv.Select(0, 1), qkv.Select(0, 2), ops.AttentionOptions{KeyLength: lengths})
	return l.merge.Apply(s, s.Flatten(heads.Transpose(1, 2), 2, 3))
}
