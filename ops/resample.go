package ops

import (
	"cmp"
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// A resampler gives each entry along an axis as a weighted sum of some of the old ones. It is
// a sparse matrix in compressed rows: the taps of result i are those in [starts[i], starts[i+1]).
type resampler struct {
	inputs         int
	starts, pixels []int32
	weights        []float64
}

func (r *resampler) outputs() int { return len(r.starts) - 1 }

// mostTaps returns the number of taps of the result that has most.
func (r *resampler) mostTaps() (most int) {
	for i := range r.outputs() {
		most = max(most, int(r.starts[i+1]-r.starts[i]))
	}
	return most
}

// maxRunningTaps is the most taps that are added one after another. A reduction, which adds
// pairwise, keeps longer sums accurate.
const maxRunningTaps = 256

// resample applies a resampler along an axis of x. Each result must have a tap, and their
// weights must sum to 1.
func (s *Scope) resample(x *tensor.Tensor, axis int, r *resampler) *tensor.Tensor {
	if err := firstFailure(x); err != nil {
		return x
	}
	shape := shapeWith(x, axis, r.outputs())
	if intmath.Product(shape) == 0 {
		return s.empty(x.DType(), shape...)
	}
	outer, inner, taps := intmath.Product(shape[:axis]), intmath.Product(shape[axis+1:]), r.mostTaps()
	x = s.reshaped(x, outer, r.inputs, inner)
	if s.onCPU() && taps > 1 && taps <= maxRunningTaps {
		return s.sparseProduct(x, r).View(shape...)
	}
	pixels, weights := r.padded(taps)
	picked := s.gather(x, 1, checkedIndex{values: FromSlice(s, pixels, 1, len(pixels), 1)})
	if taps == 1 {
		return picked.View(shape...)
	}
	terms := productOf(picked.View(outer, taps, r.outputs(), inner), FromSliceAs(s, x.DType(), weights, taps, r.outputs(), 1))
	return s.reduce(ir.FoldSum, terms, []int{1}).View(shape...)
}

// padded returns the pixels and weights as matrices [taps, outputs]. Where a result has
// fewer taps, its heaviest is shared out over the spare places, since a weight of 0 would
// make a NaN of an infinite pixel.
func (r *resampler) padded(taps int) (pixels []int32, weights []float64) {
	n := r.outputs()
	pixels, weights = make([]int32, taps*n), make([]float64, taps*n)
	for i := range n {
		own := r.weights[r.starts[i]:r.starts[i+1]]
		heaviest := slices.Index(own, slices.MaxFunc(own, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) }))
		for place := range taps {
			tap, shares := place, 1
			if place >= len(own) || place == heaviest {
				tap, shares = max(heaviest, 0), 1+taps-len(own)
			}
			pixels[place*n+i], weights[place*n+i] = r.pixels[int(r.starts[i])+tap], own[tap]/float64(shares)
		}
	}
	return pixels, weights
}

// sparseProduct applies a resampler along the middle one of x's three axes, on the CPU.
func (s *Scope) sparseProduct(x *tensor.Tensor, r *resampler) *tensor.Tensor {
	out := s.empty(x.DType(), shapeWith(x, 1, r.outputs())...)
	err := s.run(ir.Resample{}, out, s.detached(x), FromSlice(s, r.starts), FromSlice(s, r.pixels), FromSliceAs(s, x.DType(), r.weights))
	if err != nil {
		return fail(err)
	}
	rule := func(b *backward) { b.add(b.inputs[0], b.sparseProduct(b.g(), r.transposed())) }
	return resultOrError(out, s.attach(operation{inputs: []*tensor.Tensor{x}, outputs: []*tensor.Tensor{out}, rule: rule}))
}

// transposed returns the resampler that takes a gradient back. It is a counting sort of the taps.
func (r *resampler) transposed() *resampler {
	t := &resampler{r.outputs(), make([]int32, r.inputs+1), make([]int32, len(r.pixels)), make([]float64, len(r.pixels))}
	for _, pixel := range r.pixels {
		t.starts[pixel+1]++
	}
	for i := range r.inputs {
		t.starts[i+1] += t.starts[i]
	}
	next := slices.Clone(t.starts)
	for i := range r.outputs() {
		for tap := r.starts[i]; tap < r.starts[i+1]; tap++ {
			place := &next[r.pixels[tap]]
			t.pixels[*place], t.weights[*place] = int32(i), r.weights[tap]
			*place++
		}
	}
	return t
}
