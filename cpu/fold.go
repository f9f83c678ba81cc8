package cpu

import (
	"math"
	"slices"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
	"github.com/weftgpu/weft/internal/kernels/vector"
)

// ordered is the set of types that are folded: the wide ones, and bytes, whose
// extremes need no widening.
type ordered interface{ number | int8 | uint8 }

// A folder holds the two ways to apply an ir.Fold to values. For an Arg fold
// they work on the values alone.
type folder[T ordered] struct {
	all  func(a []T) T // folds a non-empty slice
	pair loop          // folds two slices element by element

	// rows, if it is not nil, folds each row of a, and suits any of a vector or more.
	rows func(dst, a []T, cols int)

	// mulAdd is set if values are to be squared before they are added. All and rows
	// then do that, and pair, which joins sums, does not.
	mulAdd func(dst, a, b, c []T)
}

// foldFuncs has the function of two values that each fold applies.
var foldFuncs = [...]ir.Func{
	ir.FoldSum: ir.Add, ir.FoldProd: ir.Mul,
	ir.FoldMax: ir.Max, ir.FoldMin: ir.Min,
	ir.FoldArgMax: ir.Max, ir.FoldArgMin: ir.Min,
}

func folderOf[T number](fold ir.Fold) folder[T] {
	f := foldFuncs[fold]
	pair, _ := functionLoop(f, dtype.Of[T]())
	folder := ofType[T](floatFolder[float32](f), floatFolder[float64](f))
	if folder.all == nil {
		folder.all = vector.Fold[T](f)
	}
	if folder.all == nil {
		folder.all = plainFold[T](f)
	}
	folder.pair = pair
	return folder
}

// ofType returns the folder for T, or an empty one if T is not a float.
func ofType[T ordered](f32 folder[float32], f64 folder[float64]) folder[T] {
	f, ok := any(f32).(folder[T])
	if !ok {
		f, _ = any(f64).(folder[T])
	}
	return f
}

// into folds src into dst.
func (f *folder[T]) into(dst []T, src unsafe.Pointer) {
	p := unsafe.Pointer(unsafe.SliceData(dst))
	f.pair(p, p, src, nil, len(dst))
}

// columns folds rows of cols values onto each other, pairwise, and returns the row
// that is left. It works in scratch, which may be the values themselves.
func (f *folder[T]) columns(scratch, values []T, cols int) []T {
	for rows := len(values) / cols; rows > 1; rows -= rows / 2 {
		paired, kept := rows/2*cols, (rows-rows/2)*cols
		f.pair(unsafe.Pointer(&scratch[0]), unsafe.Pointer(&values[0]), unsafe.Pointer(&values[kept]), nil, paired)
		if &scratch[0] != &values[0] {
			copy(scratch[paired:kept], values[paired:])
		}
		values = scratch
	}
	return values[:cols]
}

func floatFolder[T simd.Float](f ir.Func) folder[T] {
	switch f {
	case ir.Add:
		return folder[T]{all: simd.Sum[T], rows: simd.RowSums[T]}
	case ir.Max:
		return folder[T]{all: simd.MaxOf[T]}
	case ir.Min:
		return folder[T]{all: simd.MinOf[T]}
	default:
		return folder[T]{}
	}
}

func squaresFolder[T simd.Float]() folder[T] {
	return folder[T]{
		all:  func(a []T) T { return simd.SquaredDistance(a, 0) },
		pair: binary(simd.Add[T]), rows: simd.RowSquares[T], mulAdd: simd.MulAdd[T],
	}
}

func plainFold[T number](f ir.Func) func([]T) T {
	switch f {
	case ir.Add:
		return sumOf[T]
	case ir.Mul:
		return productOf[T]
	case ir.Max:
		return slices.Max[[]T]
	default:
		return slices.Min[[]T]
	}
}

func sumOf[T number](a []T) (sum T) {
	for _, v := range a {
		sum += v
	}
	return sum
}

func productOf[T number](a []T) T {
	product := T(1)
	for _, v := range a {
		product *= v
	}
	return product
}

// lowest returns the value that every other beats in a maximum.
func lowest[T number]() T {
	var bound int64
	switch dtype.Of[T]() {
	case dtype.I32:
		bound = math.MinInt32
	case dtype.I64:
		bound = math.MinInt64
	case dtype.F32, dtype.F64:
		return T(math.Inf(-1))
	}
	return T(bound)
}

func isNaN[T ordered](v T) bool { return v != v }
