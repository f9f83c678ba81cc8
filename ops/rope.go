package ops

import (
	"cmp"
	"math"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// RoPEOptions describe a rotary position embedding.
type RoPEOptions struct {
	// Base is 10000 if 0. Pair i of D/2 turns by Base^(-2i/D) for each position.
	Base float64

	// Interleaved pairs neighbouring features, as GPT-J does. By default
	// feature i is paired with i + D/2, as in Hugging Face's Llama.
	Interleaved bool
}

// RoPE rotates pairs of features of x [..., L, D] by angles that grow with
// positions, which broadcast to [..., L] and may be integers or floats.
func (s *Scope) RoPE(x, positions *tensor.Tensor, opts RoPEOptions) *tensor.Tensor {
	return s.op("RoPE", x, positions).alongAxis(x, -1, func(int) *tensor.Tensor {
		width, base, wide := x.Dim(-1), cmp.Or(opts.Base, 10000), ir.Wide(x.DType())
		if err := cmp.Or(checkDType(ir.Floats, x.DType()), checkDType(ir.Numbers, positions.DType())); err != nil {
			return fail(err)
		}
		if _, err := layoutOf(positions).BroadcastTo(leadingShape(x, 1)...); err != nil || width%2 != 0 {
			return fail(shapeError("needs x [... L D] with D even and positions [... L], not %v and %v", x.Shape(), positions.Shape()))
		}
		if !(base > 0) {
			return fail(argumentError("Base is %v", base))
		}
		speeds := s.sequence(wide, width/2, func(i int) float64 { return math.Pow(base, -2*float64(i)/float64(width)) })
		table := func(fn ir.Func) *tensor.Tensor {
			var f formula
			return s.evaluate(f.load(positions.Unsqueeze(-1)).cast(wide).mul(f.load(speeds)).apply(fn))
		}
		cos, sin := table(ir.Cos), table(ir.Sin)
		half := func(t *tensor.Tensor, i int) *tensor.Tensor {
			if opts.Interleaved {
				return t.Slice(-1, i, width, 2)
			}
			return t.Narrow(-1, i*width/2, width/2)
		}
		out := s.empty(x.DType(), shapeOf(x)...)
		for i, combine := range [2]ir.Func{ir.Sub, ir.Add} {
			var f formula
			turned := f.loadWide(half(x, i)).mul(f.load(cos)).apply(combine, f.loadWide(half(x, 1-i)).mul(f.load(sin)))
			if err := s.store(half(out, i), turned.cast(x.DType())); err != nil {
				return fail(err)
			}
		}
		return out
	})
}
