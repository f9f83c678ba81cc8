package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/testing/fenced"
)

// longest covers every combination of a kernel's loops and its tail.
const longest = 75

func bothTypes(t *testing.T, f32, f64 func(*testing.T)) {
	t.Run("f32", f32)
	t.Run("f64", f64)
}

// same is equality that tells zeros apart, and NaNs not.
func same[T Float](a, b T) bool {
	x, y := float64(a), float64(b)
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

func specials[T Float]() []T {
	tiny, huge := math.SmallestNonzeroFloat64, math.MaxFloat64
	if Lanes[T]() == 8 {
		tiny, huge = math.SmallestNonzeroFloat32, math.MaxFloat32
	}
	values := []T{T(math.NaN())}
	for _, v := range []float64{0, tiny, 1e-30, 1, 3, huge, math.Inf(1)} {
		values = append(values, T(v), -T(v))
	}
	return values
}

// quarters returns n small multiples of ¼, whose products and sums are exact.
func quarters[T Float](r *rand.Rand, n int) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = T(r.IntN(65)-32) / 4
	}
	return s
}

// An exact function has one right answer, whatever implements it.
type exact[T Float] struct {
	run   func(dst, a, b []T, s T)
	want  func(a, b, s T) T
	fused bool // exact only where the product is
}

func exactFunctions[T Float]() map[string]exact[T] {
	type f = func(a, b T) T
	binary := func(run func(dst, a, b []T), want f) exact[T] {
		return exact[T]{run: func(dst, a, b []T, _ T) { run(dst, a, b) }, want: func(a, b, _ T) T { return want(a, b) }}
	}
	scalar := func(run func(dst, a []T, s T), want f) exact[T] {
		return exact[T]{run: func(dst, a, _ []T, s T) { run(dst, a, s) }, want: func(a, _, s T) T { return want(a, s) }}
	}
	unary := func(run func(dst, a []T), want func(float64) float64) exact[T] {
		return binary(func(dst, a, _ []T) { run(dst, a) }, func(a, _ T) T { return T(want(float64(a))) })
	}
	add, sub := func(a, b T) T { return a + b }, func(a, b T) T { return a - b }
	mul, div := func(a, b T) T { return a * b }, func(a, b T) T { return a / b }
	lesser, greater := func(a, b T) T { return min(a, b) }, func(a, b T) T { return max(a, b) }
	return map[string]exact[T]{
		"Add": binary(Add, add), "AddScalar": scalar(AddScalar, add),
		"Sub": binary(Sub, sub), "SubScalar": scalar(SubScalar, sub),
		"Mul": binary(Mul, mul), "MulScalar": scalar(MulScalar, mul),
		"Div": binary(Div, div), "DivScalar": scalar(DivScalar, div),
		"Min":       binary(Min, lesser),
		"Max":       binary(Max, greater),
		"ScalarDiv": scalar(ScalarDiv, func(a, s T) T { return s / a }),
		"Fill":      scalar(func(dst, _ []T, s T) { Fill(dst, s) }, func(_, s T) T { return s }),
		"Normalize": scalar(func(dst, a []T, s T) { Normalize(dst, a, s, 3) }, func(a, s T) T { return (a - s) * 3 }),
		"Neg":       unary(Neg, func(a float64) float64 { return -a }),
		"Abs":       unary(Abs, math.Abs),
		"Sqrt":      unary(Sqrt, math.Sqrt),
		"ReLU":      unary(ReLU, func(a float64) float64 { return max(a, 0) }),
		"AddScaled": {AddScaled[T], func(a, b, s T) T { return a + b*s }, true},
		"MulAdd":    {func(dst, a, b []T, _ T) { MulAdd(dst, a, b, b) }, func(a, b, _ T) T { return a*b + b }, true},
	}
}

func TestEveryLength(t *testing.T) { bothTypes(t, testEveryLength[float32], testEveryLength[float64]) }

func testEveryLength[T Float](t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	dsts, as, bs := fenced.Slice[T](t, longest), fenced.Slice[T](t, longest), fenced.Slice[T](t, longest)
	for name, f := range exactFunctions[T]() {
		for i := range 2 * longest {
			n, last := i/2, i%2 == 1
			dst, a, b := fenced.End(dsts, n, last), fenced.End(as, n, last), fenced.End(bs, n, last)
			copy(a, quarters[T](r, n))
			copy(b, quarters[T](r, n))
			want := make([]T, n)
			for j := range want {
				want[j] = f.want(a[j], b[j], 1.75)
			}
			f.run(dst, a, b, 1.75)
			f.run(a, a, b, 1.75)
			if !slices.EqualFunc(dst, want, same) || !slices.EqualFunc(a, want, same) {
				t.Fatalf("%s of %d: got %v, and in place %v, want %v", name, n, dst, a, want)
			}
		}
	}
}

func TestSpecialOperands(t *testing.T) {
	bothTypes(t, testSpecialOperands[float32], testSpecialOperands[float64])
}

func testSpecialOperands[T Float](t *testing.T) {
	a := specials[T]()
	dst := make([]T, len(a))
	for name, f := range exactFunctions[T]() {
		for _, b := range a {
			f.run(dst, a, slices.Repeat([]T{b}, len(a)), b)
			for i, got := range dst {
				if want := f.want(a[i], b, b); !f.fused && !same(got, want) {
					t.Errorf("%s(%v, %v) = %v, want %v", name, a[i], b, got, want)
				}
			}
		}
	}
}

func TestShortSourcePanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("Add read a source's spare capacity")
		}
	}()
	Add(make([]float32, 9), make([]float32, 9), make([]float32, 8, 9))
}
