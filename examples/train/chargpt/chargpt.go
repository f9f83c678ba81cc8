// Package chargpt is a small GPT over characters, for training from scratch.
//
// Like all under examples, it is code to copy from. It is no part of Weft's API, and
// may change in any release.
package chargpt

import (
	"math"

	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Config gives the sizes of a model.
type Config struct {
	Vocabulary, Context  int
	Layers, Heads, Width int
	Dropout              float64
}

// A Model is a decoder-only transformer, with its norms before each layer.
type Model struct {
	Tokens, Positions nn.Embedding
	Blocks            []Block
	Norm              nn.LayerNorm
	Head              nn.Linear // tied to Tokens
	Dropout           nn.Dropout
}

// A Block is attention and then a two-layer perceptron, each added to its input.
type Block struct {
	AttentionNorm nn.LayerNorm
	Attention     nn.MultiheadAttention
	MLPNorm       nn.LayerNorm
	Up, Down      nn.Linear
}

// New returns a model with random weights, which belong to s.
func New(s *ops.Scope, r nn.Random, c Config) *Model {
	m := &Model{
		Tokens: nn.NewEmbedding(s, r, c.Vocabulary, c.Width), Positions: nn.NewEmbedding(s, r, c.Context, c.Width),
		Norm: nn.NewLayerNorm(s, c.Width), Dropout: nn.Dropout{P: c.Dropout, Random: r},
	}
	// The head shares the tokens' vectors, so those start small enough for modest logits.
	for _, table := range []nn.Embedding{m.Tokens, m.Positions} {
		_ = s.MulAssign(table.Weight, s.Scalar(0.25/math.Sqrt(float64(c.Width)))) // the table carries the error
	}
	m.Head.Weight = m.Tokens.Weight
	for range c.Layers {
		m.Blocks = append(m.Blocks, Block{
			AttentionNorm: nn.NewLayerNorm(s, c.Width), Attention: nn.NewMultiheadAttention(s, r, c.Width, c.Heads),
			MLPNorm: nn.NewLayerNorm(s, c.Width), Up: nn.NewLinear(s, r, c.Width, 4*c.Width), Down: nn.NewLinear(s, r, 4*c.Width, c.Width),
		})
	}
	return m
}

// Forward returns, for token ids [..., L], the logits of the token after each, [..., L, Vocabulary].
func (m *Model) Forward(s *ops.Scope, ids *tensor.Tensor, training bool) *tensor.Tensor {
	x := s.Add(m.Tokens.Forward(s, ids), m.Positions.Weight.Narrow(0, 0, ids.Dim(-1)))
	for _, b := range m.Blocks {
		mixed := b.Attention.Forward(s, b.AttentionNorm.Forward(s, x), ops.AttentionOptions{Causal: true})
		x = s.Add(x, m.Dropout.Forward(s, mixed, training))
		hidden := s.GELU(b.Up.Forward(s, b.MLPNorm.Forward(s, x)))
		x = s.Add(x, m.Dropout.Forward(s, b.Down.Forward(s, hidden), training))
	}
	return m.Head.Forward(s, m.Norm.Forward(s, x))
}
