package embedding

import (
	"fmt"
	"math/bits"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// An encoder is the transformer, which gives each token a vector.
//
// The steps that treat each token alike are compiled, and so depend on one size alone: the
// rows of a batch. Attention runs between them, eagerly, for each group of the batch. One
// program for the whole would need a recording for every mixture of lengths, or padding.
type encoder struct {
	config *config

	words, positions, segments nn.Embedding
	norm                       nn.LayerNorm
	relativeBias               *tensor.Tensor // [heads, longest, longest], or nil

	embed  *ops.Program
	layers []*layer
}

// A layer is self-attention and a feed-forward network, each followed by a norm.
type layer struct {
	qkv, merge, expand, shrink nn.Linear
	attentionNorm, outputNorm  nn.LayerNorm
	activation                 transform

	beforeAttention, afterAttention *ops.Program
}

// newEncoder returns an encoder for sequences that are padded to at most the longest length.
func newEncoder(weights *checkpoint, c *config, longest int) *encoder {
	e := &encoder{
		config:    c,
		words:     weights.embedding("embeddings.word_embeddings", c.Words, c.Width),
		positions: weights.embedding("embeddings.position_embeddings", c.Positions, c.Width),
		norm:      weights.layerNorm("embeddings.LayerNorm", c.Width, c.Eps),
	}
	if c.family.hasSegments {
		e.segments = weights.embedding("embeddings.token_type_embeddings", c.Segments, c.Width)
	}
	if c.family.hasRelativeBias {
		if table := weights.embedding("encoder.relative_attention_bias", c.Buckets, c.Heads); weights.err == nil {
			e.relativeBias = relativeBias(weights.owner, table, longest)
		}
	}
	e.embed = ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		return []*tensor.Tensor{e.embedTokens(s, in[0], in[1], in[2])}
	})
	for i := 0; i < c.Layers && weights.err == nil; i++ {
		e.layers = append(e.layers, newLayer(weights, c, i))
	}
	return e
}

func newLayer(weights *checkpoint, c *config, number int) *layer {
	names := c.family.layer
	stem := fmt.Sprintf("%s.%d.", names.stem, number)
	square := func(name string) nn.Linear { return weights.linear(stem+name, c.Width, c.Width) }
	l := &layer{
		qkv:           weights.join(square(names.query), square(names.key), square(names.value)),
		merge:         square(names.merge),
		attentionNorm: weights.layerNorm(stem+names.attentionNorm, c.Width, c.Eps),
		expand:        weights.linear(stem+names.expand, c.Width, c.InnerWidth),
		shrink:        weights.linear(stem+names.shrink, c.InnerWidth, c.Width),
		outputNorm:    weights.layerNorm(stem+names.outputNorm, c.Width, c.Eps),
		activation:    activations[c.Activation],
	}
	l.beforeAttention = ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		return []*tensor.Tensor{l.qkv.Forward(s, in[0])}
	})
	l.afterAttention = ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		return []*tensor.Tensor{l.finish(s, in[0], in[1])}
	})
	return l
}

func (e *encoder) close() {
	e.embed.Close()
	for _, l := range e.layers {
		l.beforeAttention.Close()
		l.afterAttention.Close()
	}
}

// forward returns the vectors of a batch's tokens, [rows, width].
func (e *encoder) forward(s *ops.Scope, b *batch) *tensor.Tensor {
	ids, positions, segments := e.inputs(b)
	x := e.embed.Run(s, ops.FromSlice(s, ids), ops.FromSlice(s, positions), ops.FromSlice(s, segments))[0]
	masks := make([]ops.AttentionOptions, len(b.groups))
	for i, g := range b.groups {
		masks[i] = e.masks(s, g)
	}
	attended := s.Zeros(dtype.F32, b.rows, e.config.Width)
	for _, l := range e.layers {
		qkv := l.beforeAttention.Run(s, x)[0]
		for i, g := range b.groups {
			e.attend(s, g.view(attended), g.view(qkv), masks[i])
		}
		qkv.Release()
		next := l.afterAttention.Run(s, x, attended)[0]
		x.Release()
		x = next
	}
	return x
}

// inputs returns, for each row of a batch, the rows that it takes from the three embeddings.
func (e *encoder) inputs(b *batch) (ids, positions, segments []int32) {
	c := e.config
	ids, positions, segments = make([]int32, b.rows), make([]int32, b.rows), make([]int32, b.rows)
	for row, q := range b.placed() {
		copy(ids[row:], q.ids)
		copy(segments[row:], q.segments)
		position := int32(c.firstPosition())
		for i, id := range q.ids {
			if c.family.offsetsPositions && id == c.PaddingID { // a text can spell that token out
				positions[row+i] = c.PaddingID
			} else {
				positions[row+i] = position
				position++
			}
		}
	}
	return ids, positions, segments
}

func (e *encoder) embedTokens(s *ops.Scope, ids, positions, segments *tensor.Tensor) *tensor.Tensor {
	x := e.words.Forward(s, ids)
	if e.config.family.hasSegments {
		x = s.Add(x, e.segments.Forward(s, segments))
	}
	return e.norm.Forward(s, s.Add(x, e.positions.Forward(s, positions)))
}

// masks hides a group's padding, if it has any, and adds the relative bias, if the model has one.
func (e *encoder) masks(s *ops.Scope, g group) (opts ops.AttentionOptions) {
	lengths, isPadded := make([]int32, len(g.sequences)), false
	for i, q := range g.sequences {
		lengths[i], isPadded = int32(len(q.ids)), isPadded || len(q.ids) < g.length
	}
	if isPadded {
		opts.KeyLength = ops.FromSlice(s, lengths)
	}
	if e.relativeBias != nil {
		opts.Mask = e.relativeBias.Narrow(1, 0, g.length).Narrow(2, 0, g.length)
	}
	return opts
}

// attend writes the self-attention of qkv [count, length, 3·width] to dst [count, length, width].
func (e *encoder) attend(s *ops.Scope, dst, qkv *tensor.Tensor, opts ops.AttentionOptions) {
	count, length, heads := dst.Dim(0), dst.Dim(1), e.config.Heads
	depth := e.config.Width / heads
	parts := qkv.View(count, length, 3, heads, depth).Permute(2, 0, 3, 1, 4)
	mixed := s.Attention(parts.Select(0, 0), parts.Select(0, 1), parts.Select(0, 2), opts)
	defer mixed.Release()
	_ = s.Assign(dst.View(count, length, heads, depth), mixed.Transpose(1, 2)) // a failure marks dst, and so reaches the result
}

// finish takes the layer's input and what attention made of it, and returns its output.
func (l *layer) finish(s *ops.Scope, x, attended *tensor.Tensor) *tensor.Tensor {
	x = l.attentionNorm.Forward(s, s.Add(x, l.merge.Forward(s, attended)))
	inner := l.activation(s, l.expand.Forward(s, x))
	return l.outputNorm.Forward(s, s.Add(x, l.shrink.Forward(s, inner)))
}

// relativeBuckets is how many classes of distance MPNet tells apart, half of them in each direction.
const relativeBuckets = 32

// relativeBias returns MPNet's bias for each head, query and key, from its table [buckets, heads].
func relativeBias(owner *ops.Scope, table nn.Embedding, length int) *tensor.Tensor {
	buckets := make([]int32, 0, length*length)
	for query := range length {
		for key := range length {
			buckets = append(buckets, relativeBucket(key-query))
		}
	}
	s := owner.Child()
	defer s.Close()
	return s.Keep(s.IndexSelect(table.Weight.T(), 1, ops.FromSlice(s, buckets, length, length)))
}

// relativeBucket gives each distance below 8 a bucket, and then two to each doubling, up to 128.
func relativeBucket(offset int) int32 {
	const exact, half = 8, relativeBuckets / 2
	bucket := max(offset, -offset)
	if bucket >= exact {
		doublingsOfSquare := bits.Len(uint(bucket*bucket/(exact*exact))) - 1
		bucket = min(exact+doublingsOfSquare, half-1)
	}
	if offset > 0 {
		bucket += half
	}
	return int32(bucket)
}
