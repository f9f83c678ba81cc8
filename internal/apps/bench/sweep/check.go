package sweep

import (
	"fmt"
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/apps/bench"
)

// A Reference is some elements of a formula's result, which its library
// computed with all floats widened to float64.
type Reference struct {
	Size   int // of the whole result
	At     []int
	Values []float64
}

// tolerances bound an error relative to the size of a result, with room for the
// rounding of long sums. They are to tell that both libraries do the same work:
// the tests of each op hold it to far less. Integers must be exact.
var tolerances = map[string]float64{"f64": 1e-10, "f32": 1e-4, "f16": 0x1p-9, "bf16": 0x1p-6}

// Task returns the row's work, to be held against a reference. Its rate counts
// the elements of the largest array that it reads or writes.
func (r Row) Task(reference Reference) bench.Task {
	elements := reference.Size
	for _, a := range r.Operands {
		elements = max(elements, count(a.Shape))
	}
	var judge bench.Judge = closeTo{reference, tolerances[r.Work.DType]}
	if r.random != nil {
		judge = drawnFrom{reference, *r.random}
	}
	return bench.Task{Work: r.Work, Judge: judge, Amount: float64(elements) / 1e6, Unit: "M elements/s"}
}

// Positions implements [bench.Judge].
func (r Reference) Positions() []int { return r.At }

// Within returns the judge that allows an error of so much of a result's size.
func (r Reference) Within(tolerance float64) bench.Judge { return closeTo{r, tolerance} }

type closeTo struct {
	Reference
	tolerance float64
}

func (c closeTo) Check(got []float64) (worst float64, err error) {
	if len(got) != len(c.Values) {
		return 0, fmt.Errorf("%d results came back for %d samples", len(got), len(c.Values))
	}
	// A result near 0 may be a sum of terms of the usual size.
	sizes := make([]float64, len(got))
	for i, want := range c.Values {
		sizes[i] = math.Abs(want)
	}
	slices.Sort(sizes)
	usual := sizes[len(sizes)*3/4]
	for i, want := range c.Values {
		if got[i] == want {
			continue
		}
		relative := math.Abs(got[i]-want) / (math.Abs(want) + usual)
		if !(relative <= c.tolerance) {
			return 0, fmt.Errorf("element %d is %v, and should be %v", c.At[i], got[i], want)
		}
		worst = max(worst, relative)
	}
	return worst, nil
}

type distribution struct{ mean, deviation float64 }

// drawnFrom checks random numbers, which differ between libraries, by their
// first two moments.
type drawnFrom struct {
	Reference
	distribution
}

func (d drawnFrom) Check(got []float64) (float64, error) {
	n, sum, squares := float64(len(got)), 0.0, 0.0
	for _, v := range got {
		z := (v - d.mean) / d.deviation
		sum, squares = sum+z, squares+z*z
	}
	if slack := 8 / math.Sqrt(n); !(math.Abs(sum/n) < slack && math.Abs(squares/n-1) < slack) {
		return 0, fmt.Errorf("its numbers do not have a mean of %.3g and a standard deviation of %.3g", d.mean, d.deviation)
	}
	return 0, nil
}
