package simd

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/weftgpu/weft/internal/testing/fenced"
)

// A bounded function is held to the error that its comment states.
type bounded[T Float] struct {
	run  func(dst, a []T)
	want func(float64) float64
	ulps func(x float64) float64
}

func boundedFunctions[T Float]() map[string]bounded[T] {
	flat := func(ulps float64) func(float64) float64 { return func(float64) float64 { return ulps } }
	exp := func(x float64) float64 { // math.Exp overflows early on amd64
		if x > 700 {
			return math.Exp(x-1) * math.E
		}
		return math.Exp(x)
	}
	logistic := func(x float64) float64 {
		if x < -40 {
			return math.Exp(x)
		}
		return 1 / (1 + math.Exp(-x))
	}
	phi := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	cubic := func(x float64) float64 { return math.Sqrt(8/math.Pi) * (x + 0.044715*x*x*x) }
	return map[string]bounded[T]{
		"Exp":     {Exp[T], exp, flat(1.5)},
		"Log":     {Log[T], naturalLog, flat(1.5)},
		"Sin":     {Sin[T], func(x float64) float64 { return sine(x, 0) }, flat(3)},
		"Cos":     {Cos[T], func(x float64) float64 { return sine(x, 1) }, flat(3)},
		"Tanh":    {Tanh[T], math.Tanh, flat(3)},
		"Erf":     {Erf[T], math.Erf, flat(2)},
		"Sigmoid": {Sigmoid[T], logistic, flat(3)},
		"SiLU":    {SiLU[T], func(x float64) float64 { return x * logistic(x) }, flat(4)},
		"GELU": {GELU[T], func(x float64) float64 { return x * phi(x) }, func(x float64) float64 {
			return 2 * ulp[T](x) / ulp[T](max(math.Abs(x*phi(x)), leastScale[T](x)))
		}},
		// Its bound is absolute, so it is moved to where one ulp is two of 1. That rounds by half of one.
		"GELUSlope": {
			func(dst, a []T) { GELUSlope(dst, a); AddScalar(dst, dst, 2.5) },
			func(x float64) float64 { return geluSlope(x) + 2.5 }, flat(1.5),
		},
		"GELUTanh": {GELUTanh[T], func(x float64) float64 { return x * logistic(cubic(x)) },
			func(x float64) float64 { return 4 + 4*max(0, -cubic(x)) }},
	}
}

// sine returns sin(x + quarters·π/2). Package math loses bits near the roots, so
// within the kernels' reach this takes off multiples of π/2 for it.
func sine(x float64, quarters int) float64 {
	const high, middle = 0x1.921fb54442d18p0, 0x1.1a62633145c07p-54
	if n := math.Round(x / high); n != 0 && math.Abs(x) <= waveReach {
		x = math.FMA(-n, math.Pi/2-high-middle, math.FMA(-n, middle, math.FMA(-n, high, x)))
		quarters += int(n)
	}
	return [...]float64{math.Sin(x), math.Cos(x), -math.Sin(x), -math.Cos(x)}[quarters&3]
}

// naturalLog takes subnormals apart first, which math.Log fails to on amd64.
func naturalLog(x float64) float64 {
	if x > 0 && x < 0x1p-1000 {
		return math.Log(x*0x1p100) - 100*math.Ln2
	}
	return math.Log(x)
}

// excess returns the error of got as a multiple of what f allows.
func (f bounded[T]) excess(x, got T) float64 {
	want := f.want(float64(x))
	if same(got, T(want)) && (Lanes[T]() == 4 || math.IsNaN(want) || math.IsInf(float64(got), 0)) {
		return 0
	}
	slack := 0.0
	if Lanes[T]() == 4 {
		slack = 2 // the reference is no better than the kernel
	}
	if math.Signbit(float64(got)) != math.Signbit(want) || math.IsNaN(float64(got)-want) {
		return math.Inf(1)
	}
	unit := ulp[T](max(math.Abs(want), leastScale[T](float64(x))))
	return math.Abs(float64(got)-want) / unit / (f.ulps(float64(x)) + slack)
}

// format returns the bits of precision of T, and its least normal value.
func format[T Float]() (precision int, leastNormal float64) {
	if Lanes[T]() == 4 {
		return 53, 0x1p-1022
	}
	return 24, 0x1p-126
}

func ulp[T Float](v float64) float64 {
	precision, leastNormal := format[T]()
	_, exponent := math.Frexp(max(math.Abs(v), leastNormal))
	return math.Ldexp(1, exponent-precision)
}

// leastScale is the smallest result whose own ulps count: a subnormal factor has a
// fixed spacing, which x then scales.
func leastScale[T Float](x float64) float64 {
	_, leastNormal := format[T]()
	return leastNormal * min(math.Abs(x), 1000)
}

func (f bounded[T]) check(t *testing.T, name string, xs []T) (worst float64) {
	ys := make([]T, len(xs))
	f.run(ys, xs)
	for i, x := range xs {
		excess := f.excess(x, ys[i])
		if !(excess <= 1) {
			t.Fatalf("%s(%v) = %v, want %v: %.2f times the bound", name, x, ys[i], f.want(float64(x)), excess)
		}
		worst = max(worst, excess)
	}
	return worst
}

func TestErrorBounds(t *testing.T) { bothTypes(t, testErrorBounds[float32], testErrorBounds[float64]) }

func testErrorBounds[T Float](t *testing.T) {
	r, xs := rand.New(rand.NewPCG(3, 4)), specials[T]()
	rounds := 10_000
	if testing.Short() {
		rounds = 1000
	}
	for range rounds {
		anything := math.Float64frombits(r.Uint64())
		if Lanes[T]() == 8 {
			anything = float64(math.Float32frombits(r.Uint32()))
		}
		xs = append(xs, T(anything), T(1+r.NormFloat64()/100), T(float64(r.IntN(waveReach))*math.Pi/2))
		for _, reach := range []float64{0.01, 1, 5, 20, 110, 760, 2 * waveReach} {
			xs = append(xs, T(reach*(2*r.Float64()-1)))
		}
	}
	for name, f := range boundedFunctions[T]() {
		t.Logf("%s uses %.0f%% of its bound", name, 100*f.check(t, name, xs))
	}
}

func TestErrorBoundsOnEveryFloat32(t *testing.T) {
	step, err := strconv.Atoi(os.Getenv("WEFT_FLOAT32_STEP"))
	if err != nil || step < 1 {
		t.Skip("takes many minutes: set WEFT_FLOAT32_STEP to 1, or to n for every nth value")
	}
	xs := make([]float32, 1<<16)
	for name, f := range boundedFunctions[float32]() {
		worst := 0.0
		for bits := uint64(0); bits < 1<<32; {
			for i := range xs {
				xs[i] = math.Float32frombits(uint32(bits))
				bits += uint64(step)
			}
			worst = max(worst, f.check(t, name, xs))
		}
		t.Logf("%s uses %.0f%% of its bound", name, 100*worst)
	}
}

func TestPositionDoesNotMatter(t *testing.T) {
	bothTypes(t, testPositionDoesNotMatter[float32], testPositionDoesNotMatter[float64])
}

func testPositionDoesNotMatter[T Float](t *testing.T) {
	xs, want := quarters[T](rand.New(rand.NewPCG(5, 6)), longest), make([]T, longest)
	memory := fenced.Slice[T](t, longest)
	for name, f := range boundedFunctions[T]() {
		f.run(want, xs)
		for n := range longest {
			got := fenced.End(memory, n, true)
			copy(got, xs[longest-n:])
			if f.run(got, got); !slices.EqualFunc(got, want[longest-n:], same) {
				t.Fatalf("%s of the last %d: got %v, want %v", name, n, got, want[longest-n:])
			}
		}
	}
}
