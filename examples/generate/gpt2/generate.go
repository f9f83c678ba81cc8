package gpt2

import (
	"context"
	"fmt"
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Options says how to generate.
type Options struct {
	Tokens      int     // the most to generate
	Temperature float64 // 0 always takes the likeliest token
	TopK        int     // sample among this many of the likeliest; 0 is all
	Seed        uint64
}

// Generate calls emit with each token that follows prompt, until the model ends
// the document or opts.Tokens are out.
func (m *Model) Generate(ctx context.Context, prompt []int32, opts Options, emit func(token int32) error) error {
	if len(prompt) == 0 {
		prompt = []int32{m.end} // what precedes any document
	}
	if limit := m.config.Positions; opts.Tokens > limit-len(prompt) {
		return fmt.Errorf("the prompt has %d tokens and %d more are wanted, but the model's limit is %d in all", len(prompt), opts.Tokens, limit)
	}
	d, err := m.NewDecoder(ctx, len(prompt)+opts.Tokens)
	if err != nil {
		return err
	}
	defer d.Close()
	for tokens := prompt; opts.Tokens > 0; opts.Tokens-- {
		if tokens, err = d.next(ctx, tokens, opts); err != nil || tokens[0] == m.end {
			return err
		}
		if err := emit(tokens[0]); err != nil {
			return err
		}
	}
	return nil
}

// next feeds tokens to the decoder and returns the one that it chooses.
func (d *Decoder) next(ctx context.Context, tokens []int32, opts Options) ([]int32, error) {
	s := ops.NewScope(ctx, d.model.dev)
	defer s.Close()
	logits := d.Step(s, tokens)
	if opts.Temperature > 0 {
		logits = perturb(s, logits, opts, opts.Seed<<16+uint64(d.length))
	}
	return tensor.Read[int32](ctx, s.ArgMax(logits, 0))
}

// perturb adds Gumbel noise, which makes the largest of the results a sample
// from softmax(logits / temperature). Only the chosen token leaves the device.
func perturb(s *ops.Scope, logits *tensor.Tensor, opts Options, seed uint64) *tensor.Tensor {
	noise := s.Neg(s.Log(s.Neg(s.Log(s.Uniform(dtype.F32, seed, logits.Len())))))
	noisy := s.Add(logits, s.Mul(noise, s.Scalar(opts.Temperature)))
	if opts.TopK <= 0 || opts.TopK >= logits.Len() {
		return noisy
	}
	best, _ := s.TopK(logits, opts.TopK, 0)
	return s.Where(s.Less(logits, s.Min(best)), s.Scalar(math.Inf(-1)), noisy)
}
