package ops

import (
	"cmp"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// RoPEOptions describe a rotary position embedding of the first R features.
type RoPEOptions struct {
	// Base is 10000 if 0. Pair i of R/2 turns by Base^(-2i/R) for each position.
	Base float64

	// Interleaved pairs neighbouring features, as GPT-J does. By default
	// feature i is paired with i + R/2, as in Hugging Face's Llama.
	Interleaved bool

	// Features is R, which is even. The features past it pass through unchanged,
	// as in GPT-NeoX and Phi. If it is 0, R is twice the length of Frequencies,
	// or else all the features.
	Features int

	// Frequencies [R/2] takes the place of Base, for a scaled embedding such as
	// Llama 3's. It holds the radians by which each pair turns for each position.
	Frequencies *tensor.Tensor
}

// RoPE rotates pairs of features of x [..., L, D] by angles that grow with
// positions, which broadcast to [..., L] and may be integers or floats.
//
// On a GPU it is one dispatch, for x of up to six axes. A partial rotation takes
// a second to copy the other features, unless D is a multiple of R/2, or of R if
// the pairs are interleaved.
func (s *Scope) RoPE(x, positions *tensor.Tensor, opts RoPEOptions) *tensor.Tensor {
	return s.op("RoPE", append([]*tensor.Tensor{x, positions}, nonNil(opts.Frequencies)...)...).alongAxis(x, -1, func(int) *tensor.Tensor {
		features, err := opts.check(x, positions)
		if err != nil {
			return fail(err)
		}
		out := s.empty(x.DType(), shapeOf(x)...)
		if out.Len() == 0 { // or failed
			return out
		}
		r := rotation{positions: positions, frequencies: opts.Frequencies, pairs: features / 2, interleaved: opts.Interleaved}
		if r.frequencies == nil {
			base := cmp.Or(opts.Base, 10000)
			r.frequencies = s.sequence(ir.Wide(x.DType()), r.pairs, func(i int) float64 { return math.Pow(base, -2*float64(i)/float64(features)) })
		}
		if err := firstFailure(r.frequencies); err != nil {
			return fail(err)
		}
		return resultOrError(out, s.rotate(out, x, r))
	})
}

// check checks a call, and returns how many features it rotates.
func (o *RoPEOptions) check(x, positions *tensor.Tensor) (features int, err error) {
	if err := cmp.Or(checkDType(ir.Floats, x.DType()), checkDType(ir.Numbers, positions.DType())); err != nil {
		return 0, err
	}
	if o.Base < 0 || math.IsNaN(o.Base) {
		return 0, argumentError("Base is %v", o.Base)
	}
	features = cmp.Or(o.Features, x.Dim(-1))
	if f := o.Frequencies; f != nil {
		features = cmp.Or(o.Features, 2*f.Len())
		switch {
		case o.Base != 0:
			return 0, argumentError("Base and Frequencies are both set")
		case !f.DType().IsFloat():
			return 0, dtypeError("Frequencies needs a float dtype, not %v", f.DType())
		case f.Rank() != 1 || 2*f.Len() != features:
			return 0, shapeError("Frequencies must be a vector with an element for each pair of %d features, not of shape %v", features, f.Shape())
		}
	}
	if features < 0 || features > x.Dim(-1) || features%2 != 0 {
		return 0, shapeError("cannot rotate %d features of shape %v: their number must be even, and fit the last axis", features, x.Shape())
	}
	if _, err := layoutOf(positions).BroadcastTo(leadingShape(x, 1)...); err != nil {
		return 0, shapeError("needs x [... L D] and positions [... L], not %v and %v", x.Shape(), positions.Shape())
	}
	return features, nil
}

// A rotation is a checked call of RoPE.
type rotation struct {
	positions, frequencies *tensor.Tensor
	pairs                  int
	interleaved            bool
}

// angle returns a pair's angle, in a formula whose last few axes stand for the
// features. Of those, pairAxis counts the pairs; it is negative.
func (r *rotation) angle(f *formula, dt dtype.DType, axes, pairAxis int) term {
	shape := slices.Repeat([]int{1}, axes)
	positions := r.positions.View(slices.Concat(shapeOf(r.positions), shape)...)
	shape[axes+pairAxis] = r.pairs
	return f.loadConverted(positions, dt).mul(f.loadConverted(r.frequencies.View(shape...), dt))
}

// rotate sets dst to x rotated.
func (s *Scope) rotate(dst, x *tensor.Tensor, r rotation) error {
	width, rotated, block := x.Dim(-1), 2*r.pairs, r.pairs
	if r.interleaved {
		block = rotated
	}
	if rotated == 0 {
		return s.Assign(dst, x)
	}
	// A GPU pays for each dispatch, and a CPU for each sine.
	onePass := !s.onCPU() && x.Rank()+2 <= layout.MaxRank
	if width > rotated && (!onePass || width%block != 0) {
		if err := s.Assign(dst.Narrow(-1, rotated, width-rotated), x.Narrow(-1, rotated, width-rotated)); err != nil {
			return err
		}
		dst, x = dst.Narrow(-1, 0, rotated), x.Narrow(-1, 0, rotated)
	}
	if onePass {
		return s.rotateInOnePass(dst, x, r)
	}
	return s.rotateByTables(dst, x, r)
}

// rotateByTables works out each sine and cosine once for all the heads that share
// it, and then stores the first and the second members of the pairs in turn.
func (s *Scope) rotateByTables(dst, x *tensor.Tensor, r rotation) error {
	table := func(fn ir.Func) *tensor.Tensor {
		return s.evaluate(r.angle(new(formula), ir.Wide(x.DType()), 1, -1).apply(fn))
	}
	members := func(t *tensor.Tensor, i int) *tensor.Tensor {
		if r.interleaved {
			return t.Slice(-1, i, 2*r.pairs, 2)
		}
		return t.Narrow(-1, i*r.pairs, r.pairs)
	}
	cos, sin := table(ir.Cos), table(ir.Sin)
	for i, combine := range [2]ir.Func{ir.Sub, ir.Add} {
		var f formula
		turned := f.loadWide(members(x, i)).mul(f.load(cos)).apply(combine, f.loadWide(members(x, 1-i)).mul(f.load(sin)))
		if err := s.store(members(dst, i), turned.cast(x.DType())); err != nil {
			return err
		}
	}
	return nil
}

// rotateInOnePass splits the features into three axes, so that the pairs' first
// members, their second members and their angles are all views that broadcast to
// x. That takes a width that is a multiple of r.pairs, or of twice that if the
// pairs are interleaved.
func (s *Scope) rotateInOnePass(dst, x *tensor.Tensor, r rotation) error {
	// An element's role is 0 or 1 if it is that member of a pair, and more if it passes through.
	width := x.Dim(-1)
	split, roles := []int{1, width / r.pairs, r.pairs}, layout.Dense(1, width/r.pairs, 1)
	memberAxis, pairAxis := -2, -1
	if r.interleaved {
		blocks := width / (2 * r.pairs)
		split, roles = []int{blocks, r.pairs, 2}, layout.Dense(blocks, 1, 2)
		memberAxis, pairAxis = -1, -2
	}
	shape := slices.Concat(leadingShape(x, 1), split)
	x, dst = x.View(shape...), dst.View(shape...)

	var f formula
	member := func(i int) term { return f.loadWide(x.Narrow(-3, 0, 1).Narrow(memberAxis, i, 1)) }
	own, role := f.load(x), f.load(s.iota(dtype.I32, roles))
	wide := ir.Wide(x.DType())
	angle := r.angle(&f, wide, len(split), pairAxis)
	partner := role.less(role.constant(1)).where(member(1).neg(), member(0))
	turned := own.cast(wide).mul(angle.apply(ir.Cos)).add(partner.mul(angle.apply(ir.Sin))).cast(x.DType())
	if width > 2*r.pairs {
		turned = role.less(role.constant(2)).where(turned, own)
	}
	return s.store(dst, turned)
}
