package bench

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
)

// sampleCount results of each work are checked. All of them would cost as much
// as the slowest kernel.
const sampleCount = 256

// An answer is what some elements of a work's result should be, in float64.
type answer struct {
	dtype       dtype.DType
	at          []int
	want, scale []float64
	tolerance   float64 // relative to the scale
}

func newAnswer(w Work) *answer {
	d, shapes := w.dtype(), w.Operands()
	in := make([]operand, len(shapes))
	for i, shape := range shapes {
		transposed, value := w.Transposed(i), w.values(i)
		in[i] = func(at int) float64 {
			if transposed {
				at = at%shape[0]*shape[1] + at/shape[0]
			}
			return element.Round(d, value(at))
		}
	}
	a, n := &answer{dtype: w.resultDType()}, count(w.Result())
	if a.dtype == dtype.F64 {
		a.tolerance = 0x1p-46
	} else if a.dtype.IsFloat() {
		a.tolerance = 0x1p-17 // 64 roundings of a float32
	}
	o := operations[w.Op]
	reference := func(at int) (want, scale float64) { return o.reference(w.Shape, in, at) }
	if o.referenceFor != nil {
		reference = o.referenceFor(w.Shape, in)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range min(n, sampleCount) {
		at := random.IntN(n)
		if i < 2 { // tails go wrong most often
			at = i * (n - 1)
		}
		want, scale := reference(at)
		a.at, a.want, a.scale = append(a.at, at), append(a.want, want), append(a.scale, scale)
	}
	return a
}

// forPeers allows for libraries that round the steps of an op on 16-bit floats to
// 16 bits, as PyTorch does with attention's weights. Weft rounds only the result.
// The tolerance is never below the least.
func (a *answer) forPeers(least float64) *answer {
	lenient := *a
	switch a.dtype {
	case dtype.F16:
		lenient.tolerance = 0x1p-10
	case dtype.BF16:
		lenient.tolerance = 0x1p-7
	}
	lenient.tolerance = max(lenient.tolerance, least)
	return &lenient
}

// Positions implements Judge.
func (a *answer) Positions() []int { return a.at }

// Check returns the greatest error of some results, relative to their scales.
// It fails if one is more than the rounding of a sum and of the dtype explains.
func (a *answer) Check(got []float64) (worst float64, err error) {
	if len(got) != len(a.want) {
		return 0, fmt.Errorf("%d results came back for %d samples", len(got), len(a.want))
	}
	for i, want := range a.want {
		slack := a.tolerance * a.scale[i]
		low, high := element.Round(a.dtype, want-slack), element.Round(a.dtype, want+slack)
		// A narrow float may overflow, to NaN if it has no infinity. Unlike ==,
		// cmp.Compare finds two NaNs equal.
		if !(low < got[i] && got[i] < high) && cmp.Compare(got[i], low) != 0 && cmp.Compare(got[i], high) != 0 {
			return 0, fmt.Errorf("element %d is %v, and should be %v", a.at[i], got[i], want)
		}
		if a.scale[i] > 0 && !math.IsNaN(got[i]) {
			worst = max(worst, min(math.Abs(got[i]-want)/a.scale[i], math.MaxFloat32))
		}
	}
	return worst, nil
}
