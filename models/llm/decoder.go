package llm

import (
	"context"
	"errors"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// minCapacity is the first size of a cache, in tokens. Each doubling copies the cache, and
// takes one more recording of the network.
const minCapacity = 256

// scoredRows is how many tokens' logits [Decoder.Score] holds at once. Each is as long as the vocabulary.
const scoredRows = 32

// A Decoder reads one sequence of tokens, and gives the model's raw predictions. Use it to choose
// tokens in your own way, or to score a text; [Model.Generate] and [Conversation] are built on it.
//
// It caches each token's keys and values, so that a call costs the work of its new tokens alone.
// A call that fails, as when its context ends, leaves the sequence as it was.
// A Decoder is for one goroutine at a time.
type Decoder struct {
	network  *network
	tokens   []int32
	caches   []*tensor.Tensor // for each block, the keys' heads and then the values'
	logits   []float32
	isClosed bool
}

// NewDecoder starts an empty sequence. It takes memory only as the sequence grows.
func (m *Model) NewDecoder() *Decoder {
	if !m.isLoaded() {
		return new(Decoder)
	}
	return &Decoder{network: m.network, caches: make([]*tensor.Tensor, m.network.layers)}
}

// Close frees the cache.
func (d *Decoder) Close() {
	if d == nil {
		return
	}
	for _, cache := range d.caches {
		cache.Release()
	}
	d.tokens, d.caches, d.isClosed = nil, nil, true
}

// Len returns how many tokens the sequence has.
func (d *Decoder) Len() int {
	if d == nil {
		return 0
	}
	return len(d.tokens)
}

// Truncate forgets all but the first n tokens. It costs nothing.
func (d *Decoder) Truncate(n int) {
	if d != nil {
		d.tokens = d.tokens[:min(max(n, 0), len(d.tokens))]
	}
}

// Append adds tokens to the sequence, and returns the logits of the next one. The slice is
// the caller's to read or change until the next call, which reuses it.
func (d *Decoder) Append(ctx context.Context, tokens ...int32) ([]float32, error) {
	err := d.read(ctx, tokens, func(s *ops.Scope, in []*tensor.Tensor, end int) error {
		n := d.network
		var logits *tensor.Tensor
		switch {
		case end < len(tokens):
			n.forward(s, in[0], in[1], in[2:], 1)
			return s.Err()
		case in[0].Len() == 1:
			logits = n.step.Run(s, in...)[0]
		default:
			logits = n.next(s, in...)[0]
		}
		d.logits = slices.Grow(d.logits[:0], n.vocabulary)[:n.vocabulary]
		return tensor.ReadInto(ctx, logits, d.logits)
	})
	if err != nil {
		return nil, err
	}
	return d.logits, nil
}

// Score adds tokens to the sequence, and returns the natural logarithm of the probability that the
// model gave to each but the first. Their mean, negated, is the logarithm of the text's perplexity.
func (d *Decoder) Score(ctx context.Context, tokens ...int32) ([]float32, error) {
	var scores []float32
	err := d.read(ctx, tokens, func(s *ops.Scope, in []*tensor.Tensor, _ int) error {
		states := d.network.forward(s, in[0], in[1], in[2:], in[0].Len())
		targets := tokens[len(scores)+1:]
		targets = targets[:min(len(targets), states.Dim(0))]
		for first := 0; first < len(targets); first += scoredRows {
			work, some := s.Child(), targets[first:min(first+scoredRows, len(targets))]
			all := work.LogSoftmax(d.network.logits(work, states.Narrow(0, first, len(some))), -1)
			picked, err := tensor.Read[float32](ctx, work.Gather(all, 1, ops.FromSlice(work, some, len(some), 1)))
			if work.Close(); err != nil {
				return err
			}
			scores = append(scores, picked...)
		}
		return s.Err()
	})
	if err != nil {
		return nil, err
	}
	return scores, nil
}

// read adds tokens to the sequence a chunk at a time. It leaves each chunk to run, which gets the
// inputs of [network.next], and the place among the tokens where the chunk ends.
func (d *Decoder) read(ctx context.Context, tokens []int32, run func(s *ops.Scope, in []*tensor.Tensor, end int) error) error {
	if err := d.check(ctx, tokens); err != nil {
		return err
	}
	before := len(d.tokens)
	if err := d.reserve(ctx, before+len(tokens)); err != nil {
		return d.explain(ctx, err)
	}
	// Chunks of about one size reuse each other's memory, and leave no slow sliver at the end.
	chunks := ceilDiv(len(tokens), d.network.chunk)
	if len(tokens) > 1 {
		defer d.network.dev.Trim() // the next prompt has another length, and so no use for these activations' buffers
	}
	for chunk := range slices.Chunk(tokens, ceilDiv(len(tokens), chunks)) {
		s := ops.NewScope(ctx, d.network.dev)
		err := run(s, d.inputs(s, chunk), len(d.tokens)-before+len(chunk))
		if s.Close(); err != nil {
			d.Truncate(before)
			for _, cache := range d.caches {
				_ = cache.Recover() // a write that was cut short has spoilt only entries past the sequence
			}
			return d.explain(ctx, err)
		}
		d.tokens = append(d.tokens, chunk...)
	}
	return nil
}

// explain returns the error of a call that was stopped from outside, in place of that of whichever op it had reached.
func (d *Decoder) explain(ctx context.Context, err error) error {
	switch {
	case d.network.isClosed.Load():
		return errClosed
	case errors.Is(err, ctx.Err()):
		return ctx.Err()
	}
	return err
}

func (d *Decoder) check(ctx context.Context, tokens []int32) error {
	if ctx == nil || d == nil || d.network == nil {
		return errNilToRun
	}
	n := d.network
	switch i := slices.IndexFunc(tokens, func(id int32) bool { return id < 0 || int(id) >= n.vocabulary }); {
	case d.isClosed || n.isClosed.Load():
		return errClosed
	case len(tokens) == 0:
		return invalid("there are no tokens to read")
	case i >= 0:
		return invalid("the token %d is not among the model's %d", tokens[i], n.vocabulary)
	case len(d.tokens)+len(tokens) > n.context:
		return tooLong(len(d.tokens)+len(tokens), n.context)
	}
	return ctx.Err()
}

func (d *Decoder) inputs(s *ops.Scope, chunk []int32) []*tensor.Tensor {
	positions := make([]int32, len(chunk))
	for i := range positions {
		positions[i] = int32(len(d.tokens) + i)
	}
	in := append([]*tensor.Tensor{ops.FromSlice(s, chunk), ops.FromSlice(s, positions)}, d.caches...)
	if len(chunk) > 1 { // no recording depends on the shapes, and attention plans better for the true length
		for i, cache := range d.caches {
			in[2+i] = cache.Narrow(1, 0, len(d.tokens)+len(chunk))
		}
	}
	return in
}

// reserve makes room for a sequence of some length. It moves one block's cache at a time,
// and gives the old one back, so that the two sizes are never both in memory.
func (d *Decoder) reserve(ctx context.Context, length int) error {
	n := d.network
	// The first is larger if an earlier call failed part way. That is then finished, since the blocks share a window's mask.
	first, last := d.caches[0].Dim(1), d.caches[len(d.caches)-1].Dim(1)
	if first == last && last >= length {
		return nil
	}
	capacity := max(first, minCapacity)
	for capacity < length {
		capacity *= 2
	}
	s := ops.NewScope(ctx, n.dev)
	defer s.Close()
	for i, old := range d.caches {
		grown := s.Zeros(dtype.F16, 2*n.keyHeads, min(capacity, n.context), n.headWidth)
		if used := len(d.tokens); used > 0 {
			_ = s.Assign(grown.Narrow(1, 0, used), old.Narrow(1, 0, used)) // the scope has the error
		}
		if err := s.Err(); err != nil {
			return err
		}
		d.caches[i] = s.Keep(grown)
		if old != nil {
			old.Release()
			n.dev.Trim()
		}
	}
	return nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
