// Package reference computes what each op should give, in float64 and in the
// plainest way. It shares no code with the engine, the backends or the dtype
// conversions, so that a fault in one of those cannot hide in both.
//
// Each result carries its own error bound, which is stated where the result
// is computed. Bounds are multiples of the [Epsilon] of the type that a device
// computes in. The functions trust their arguments.
package reference

import (
	"iter"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
)

// An Array is a dense, row-major tensor. Integers are held as float64 too, so
// those of 64 bits have to stay within ±2⁵³.
type Array struct {
	DType dtype.DType
	Shape []int
	Data  []float64 // in a result, not yet rounded to DType

	// Slack bounds the error of each element before it is rounded to DType.
	// If it is nil there is none, and even the sign of a zero has to match.
	Slack []float64
}

// New returns an array of the given values, rounded to dt.
func New(dt dtype.DType, shape []int, values ...float64) *Array {
	a := &Array{DType: dt, Shape: shape, Data: make([]float64, Count(shape))}
	for i := range a.Data {
		a.Data[i] = Round(dt, values[i%len(values)])
	}
	return a
}

// Vector returns an array of rank 1 of the given values, rounded to dt.
func Vector(dt dtype.DType, values ...float64) *Array {
	return New(dt, []int{len(values)}, values...)
}

// Generate returns the array that holds f(index) at each index.
func Generate(dt dtype.DType, shape []int, f func(index []int) float64) *Array {
	a := &Array{DType: dt, Shape: shape, Data: make([]float64, Count(shape))}
	for i, index := range indices(shape) {
		a.Data[i] = f(index)
	}
	return a
}

// Approximate is like Generate, for an f that also returns an error bound.
// Integers are always exact. A float may in addition be flushed to zero where
// it is subnormal in the type that it is computed in, as WebGPU allows.
func Approximate(dt dtype.DType, shape []int, f func(index []int) (value, slack float64)) *Array {
	n := Count(shape)
	a := &Array{DType: dt, Shape: shape, Data: make([]float64, n), Slack: make([]float64, n)}
	for i, index := range indices(shape) {
		value, slack := f(index)
		a.Data[i] = value
		if dt.IsFloat() && !math.IsNaN(slack) { // as for 1 to the power NaN, which is exact
			a.Slack[i] = slack + smallestNormal(dt)
		}
	}
	return a
}

// Count returns how many elements an array of the given shape has.
func Count(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// At returns an element. It broadcasts: the index may have extra leading axes,
// and any position on an axis of size 1.
func (a *Array) At(index ...int) float64 { return a.Data[a.position(index)] }

func (a *Array) position(index []int) int {
	index = index[len(index)-len(a.Shape):]
	position := 0
	for axis, size := range a.Shape {
		if size != 1 {
			position = position*size + index[axis]
		}
	}
	return position
}

// Dim returns the size of an axis, which counts from the end if negative.
func (a *Array) Dim(axis int) int { return a.Shape[wrap(axis, len(a.Shape))] }

// As returns the same values and bounds, to be rounded to another dtype.
func (a *Array) As(dt dtype.DType) *Array {
	return &Array{DType: dt, Shape: a.Shape, Data: a.Data, Slack: a.Slack}
}

// indices yields each position and index in row-major order. It reuses the index.
func indices(shape []int) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		index := make([]int, len(shape))
		for i := range Count(shape) {
			if !yield(i, index) {
				return
			}
			for axis := len(shape) - 1; axis >= 0; axis-- {
				if index[axis]++; index[axis] < shape[axis] {
					break
				}
				index[axis] = 0
			}
		}
	}
}

func broadcast(shapes ...[]int) []int {
	var out []int
	for _, shape := range shapes {
		for len(out) < len(shape) {
			out = slices.Insert(out, 0, 1)
		}
		for axis, size := range shape {
			if size != 1 {
				out[len(out)-len(shape)+axis] = size
			}
		}
	}
	return out
}

// wrap makes a negative i count from n.
func wrap(i, n int) int {
	if i < 0 {
		return i + n
	}
	return i
}

// with returns a copy of an index or a shape that has v on one axis.
func with(index []int, axis, v int) []int {
	index = slices.Clone(index)
	index[wrap(axis, len(index))] = v
	return index
}
