package llm

import (
	"math"
	"sync/atomic"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A network is a transformer's weights. It holds nothing of any sequence, so all decoders share it.
type network struct {
	*config
	dev *tensor.Device

	embedding, output linear
	blocks            []block
	norm              nn.RMSNorm

	frequencies *tensor.Tensor // of RoPE
	isValue     *tensor.Tensor // for each head of queries, keys and values, as [heads, 1]

	// step reads one token. Caches are among its inputs, so decoders share its recordings too:
	// there is one for each capacity. Longer chunks are not compiled, since their lengths vary,
	// and their products outweigh all that compiling would save.
	step  *ops.Program
	chunk int // the most tokens that are read at once

	owner     *ops.Scope // of the tensors
	quantized []*ops.Quantized
	isClosed  atomic.Bool
}

// A block is one layer of the transformer.
type block struct {
	attentionNorm, feedForwardNorm nn.RMSNorm

	qkv      sideBySide // one layer, unless the three are stored in different ways
	headNorm nn.RMSNorm // with a row of weights for each head, in the families that have it
	merge    linear

	gate, up, down linear
}

func (n *network) close() {
	if n.isClosed.Swap(true) {
		return
	}
	n.step.Close()
	n.owner.Close()
	for _, q := range n.quantized {
		q.Release()
	}
}

// A pass is some tokens on their way through the blocks.
type pass struct {
	positions *tensor.Tensor // of the tokens, which are consecutive
	rotations *tensor.Tensor // the same for each head, as [heads, tokens], but 0 for the values' heads
	length    *tensor.Tensor // of the sequence, with them
	window    *tensor.Tensor // which of the cache's entries each token's sliding window shows, or nil for all
}

// next is the function of step. It takes tokens, their positions and each block's cache,
// and returns the logits of the token that follows.
func (n *network) next(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
	return []*tensor.Tensor{n.logits(s, n.forward(s, in[0], in[1], in[2:], 1))}
}

func (n *network) logits(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	return n.output.forward(s, n.norm.Forward(s, x), ops.GemmOptions{})
}

// forward adds the tokens' keys and values to the caches, which are f16 [2·keyHeads, capacity, headWidth].
// It returns the final states of as many of the last tokens as are wanted.
func (n *network) forward(s *ops.Scope, tokens, positions *tensor.Tensor, caches []*tensor.Tensor, wanted int) *tensor.Tensor {
	p := pass{positions: positions, rotations: s.Where(n.isValue, s.Scalar(0), positions), length: s.Add(positions.Select(0, -1), s.Scalar(1))}
	x := n.embedding.rows(s, tokens)
	for i := range n.blocks {
		if capacity := caches[i].Dim(1); p.window == nil && i >= n.firstWindowed && 0 < n.window && n.window < capacity {
			distances := s.Sub(positions.Unsqueeze(1), s.Arange(dtype.I32, 0, float64(capacity), 1))
			p.window = s.Less(distances, s.Scalar(float64(n.window)))
		}
		kept := x.Dim(0)
		if i == len(n.blocks)-1 {
			kept = wanted // of the other tokens, only the keys and values matter now
		}
		attended := n.attend(s, &n.blocks[i], x, caches[i], p, kept)
		x.Release()
		x = n.blocks[i].feedForward(s, attended)
		attended.Release()
	}
	return x
}

// attend returns the last rows of x plus their attention. For one token on a GPU it is six
// dispatches, since all heads go through each step together: the values are rotated too, by nothing.
func (n *network) attend(parent *ops.Scope, b *block, x, cache *tensor.Tensor, p pass, kept int) *tensor.Tensor {
	s := parent.Child()
	defer s.Close()
	count := x.Dim(0)
	last := func(t *tensor.Tensor, axis int) *tensor.Tensor { return t.Narrow(axis, count-kept, kept) }

	heads := b.qkv.forward(s, b.attentionNorm.Forward(s, x)).View(count, -1, n.headWidth).Transpose(0, 1)
	if n.family.normsHeads {
		heads = s.Where(n.isValue.Unsqueeze(-1), heads, b.headNorm.Forward(s, heads))
	}
	heads = s.RoPE(heads, p.rotations, ops.RoPEOptions{Frequencies: n.frequencies})
	// A failed write fails its destination, so the error surfaces in the logits.
	_ = s.IndexAssign(cache, 1, p.positions, heads.Narrow(0, n.heads, 2*n.keyHeads))

	opts := ops.AttentionOptions{Causal: true, KeyLength: p.length, Scale: new(n.rope.scoreFactor() / math.Sqrt(float64(n.headWidth)))}
	if p.window != nil {
		opts.Mask = last(p.window, 0)
	}
	keys, values := cache.Narrow(0, 0, n.keyHeads), cache.Narrow(0, n.keyHeads, n.keyHeads)
	mixed := s.Attention(last(heads.Narrow(0, 0, n.heads), 1), keys, values, opts)
	return s.Keep(b.merge.forward(s, s.Flatten(mixed.Transpose(0, 1), 1, 2), ops.GemmOptions{Beta: 1, C: last(x, 0)}))
}

// feedForward returns x plus its SwiGLU.
func (b *block) feedForward(parent *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	s := parent.Child()
	defer s.Close()
	normed := b.feedForwardNorm.Forward(s, x)
	gate := b.gate.forward(s, normed, ops.GemmOptions{Activation: ops.SiLU})
	hidden := s.Mul(gate, b.up.forward(s, normed, ops.GemmOptions{}))
	return s.Keep(b.down.forward(s, hidden, ops.GemmOptions{Beta: 1, C: x}))
}
