package gpt2

import (
	"context"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Decoder reads one sequence. It caches each token's keys and values, so
// that a step costs the work of its new tokens alone.
type Decoder struct {
	model   *Model
	scope   *ops.Scope // owns the caches
	caches  []cache    // one for each block
	program *ops.Program
	length  int
}

// A cache holds keys and values as [heads, capacity, head width].
type cache struct{ keys, values *tensor.Tensor }

// NewDecoder makes room for a sequence of up to capacity tokens.
func (m *Model) NewDecoder(ctx context.Context, capacity int) (*Decoder, error) {
	c := m.config
	d := &Decoder{model: m, scope: ops.NewScope(ctx, m.dev)}
	zeros := func() *tensor.Tensor { return d.scope.Zeros(dtype.F32, c.Heads, capacity, c.Width/c.Heads) }
	for range m.blocks {
		d.caches = append(d.caches, cache{zeros(), zeros()})
	}
	d.program = ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		return []*tensor.Tensor{d.forward(s, in[0], in[1])}
	})
	if err := d.scope.Err(); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close frees the caches.
func (d *Decoder) Close() {
	d.program.Close()
	d.scope.Close()
}

// Reset starts a new sequence.
func (d *Decoder) Reset() { d.length = 0 }

// Step appends tokens to the sequence and returns the logits of the next one.
// Positions are an input, so every one-token step replays the same program.
func (d *Decoder) Step(s *ops.Scope, tokens []int32) *tensor.Tensor {
	positions := make([]int32, len(tokens))
	for i := range positions {
		positions[i] = int32(d.length + i)
	}
	d.length += len(tokens)
	return d.program.Run(s, ops.FromSlice(s, tokens), ops.FromSlice(s, positions))[0]
}

func (d *Decoder) forward(s *ops.Scope, tokens, positions *tensor.Tensor) *tensor.Tensor {
	m := d.model
	length := s.Add(positions.Select(0, -1), s.Scalar(1))
	x := s.Add(s.IndexSelect(m.words, 0, tokens), s.IndexSelect(m.positions, 0, positions))
	for i, b := range m.blocks {
		qkv := b.qkv.Forward(s, b.attentionNorm.Forward(s, x))
		x = s.Add(x, b.merge.Forward(s, d.caches[i].attend(s, qkv, positions, length)))
		hidden := s.GELUTanh(b.expand.Forward(s, b.mlpNorm.Forward(s, x)))
		x = s.Add(x, b.shrink.Forward(s, hidden))
	}
	// The table of embeddings is the output layer too.
	return s.MatMul(m.words, m.norm.Forward(s, x.Select(0, -1)))
}

// attend stores the new keys and values, then attends to the first length of them.
func (c cache) attend(s *ops.Scope, qkv, positions, length *tensor.Tensor) *tensor.Tensor {
	n, heads, width := qkv.Dim(0), c.keys.Dim(0), c.keys.Dim(2)
	qkv = qkv.View(n, 3, heads, width).Permute(1, 2, 0, 3)
	// A failed write fails its destination, so the error surfaces in the logits.
	_ = s.IndexAssign(c.keys, 1, positions, qkv.Select(0, 1))
	_ = s.IndexAssign(c.values, 1, positions, qkv.Select(0, 2))
	out := s.Attention(qkv.Select(0, 0), c.keys, c.values, ops.AttentionOptions{Causal: true, KeyLength: length})
	return s.Flatten(out.Transpose(0, 1), 1, 2)
}
