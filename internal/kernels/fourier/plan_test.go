package fourier

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftgpu/weft/internal/kernels/simd"
	"github.com/weftgpu/weft/internal/testing/fenced"
)

// sizes returns how many elements a problem's source and destination have.
func sizes(p Problem) (src, dst int) {
	signal, spectrum := 2*p.N, 2*p.N
	if p.Real {
		signal, spectrum = p.N, p.N+2
	}
	if p.Inverse {
		signal, spectrum = spectrum, signal
	}
	return p.Outer * p.Inner * signal, p.Outer * p.Inner * spectrum
}

func solve[T simd.Float](plan *Plan[T], m Memory[T]) {
	for _, step := range plan.Steps {
		for item := range step.Items {
			step.Run(m, item)
		}
	}
}

// lineOf returns line i of a source or a destination, as all N of its complex numbers.
func lineOf[T simd.Float](p Problem, data []T, i int, isSpectrum bool) []complex128 {
	line, outer, inner := make([]complex128, p.N), i/p.Inner, i%p.Inner
	at := func(k, length int) complex128 {
		z := numberAt(data, 2*((outer*length+k)*p.Inner+inner))
		return complex(float64(z.re), float64(z.im))
	}
	for k := range line {
		switch {
		case !p.Real:
			line[k] = at(k, p.N)
		case !isSpectrum:
			line[k] = complex(float64(data[(outer*p.N+k)*p.Inner+inner]), 0)
		case p.Inverse && 2*k%p.N == 0:
			line[k] = complex(real(at(k, p.N/2+1)), 0)
		case k <= p.N/2:
			line[k] = at(k, p.N/2+1)
		default:
			line[k] = cmplx.Conj(line[p.N-k])
		}
	}
	return line
}

// check holds a problem to the definition, at both ends of each line and some places between.
func check[T simd.Float](t *testing.T, p Problem, epsilon float64) {
	t.Helper()
	random, plan := rand.New(rand.NewPCG(uint64(p.N), 1)), NewPlan[T](p)
	memory := func(n int) []T {
		s := fenced.End(fenced.Slice[T](t, n+1), n, p.N%4 != 0)
		for i := range s {
			s[i] = T(math.NaN())
		}
		return s
	}
	srcSize, dstSize := sizes(p)
	m := Memory[T]{Src: memory(srcSize), Dst: memory(dstSize), Scratch: memory(plan.Scratch), Local: memory(plan.Local)}
	for i := range m.Src {
		m.Src[i] = T(random.NormFloat64())
	}
	before := slices.Clone(m.Src)
	if solve(plan, m); !slices.Equal(before, m.Src) {
		t.Fatalf("%+v changed its source", p)
	}
	if i := slices.IndexFunc(m.Dst, func(x T) bool { return math.IsNaN(float64(x)) }); i >= 0 {
		t.Fatalf("%+v left element %d unset", p, i)
	}
	powers := make([]complex128, p.N)
	for k := range powers {
		if powers[k] = cmplx.Rect(1, -2*math.Pi*math.Remainder(float64(k), float64(p.N))/float64(p.N)); p.Inverse {
			powers[k] = cmplx.Conj(powers[k])
		}
	}
	// The second term is the rounding of the plain sum below.
	tolerance := p.Scale * math.Sqrt(float64(p.N)) * (epsilon*(4+math.Log2(float64(p.N))) + 0x1p-51*math.Sqrt(float64(p.N)))
	for i := range p.Outer * p.Inner {
		x, got := lineOf(p, m.Src, i, p.Inverse), lineOf(p, m.Dst, i, !p.Inverse)
		for _, k := range []int{0, 1, p.N / 4, p.N/4 + 1, p.N / 2, p.N - 1, random.IntN(p.N), random.IntN(p.N), random.IntN(p.N)} {
			var want complex128
			for j := range x {
				want += x[j] * powers[j*k%p.N]
			}
			if want *= complex(p.Scale, 0); cmplx.Abs(got[k%p.N]-want) > tolerance {
				t.Fatalf("%+v: number %d of line %d is %v, want %v", p, k, i, got[k%p.N], want)
			}
		}
	}
}

func TestPlansAgreeWithTheDefinition(t *testing.T) {
	lengths := []int{97, 101, 128, 154, 225, 242, 254, 400, 1000, 1024, 1058, 2052, 4098, 8192, 9450}
	for n := range 40 {
		lengths = append(lengths, n+1)
	}
	longest := 2052 // of several lines
	if testing.Short() {
		longest = 128
	}
	for _, n := range lengths {
		for _, lines := range [][2]int{{1, 1}, {3, 1}, {11, 1}, {3, 3}, {2, 9}} {
			for kind := range 4 {
				p := Problem{Outer: lines[0], N: n, Inner: lines[1], Inverse: kind&1 != 0, Real: kind&2 != 0, Scale: 0.75}
				if p.Real && n%2 != 0 || n > longest && p.Outer*p.Inner > 1 {
					continue
				}
				check[float32](t, p, 0x1p-23)
				check[float64](t, p, 0x1p-52)
			}
		}
	}
}

func BenchmarkPlan(b *testing.B) {
	for _, p := range []Problem{
		{Outer: 1, N: 1 << 20, Inner: 1}, {Outer: 1, N: 1 << 20, Inner: 1, Real: true},
		{Outer: 1024, N: 1024, Inner: 1}, {Outer: 1, N: 1024, Inner: 1024},
		{Outer: 4096, N: 400, Inner: 1}, {Outer: 4096, N: 400, Inner: 1, Real: true},
	} {
		b.Run(fmt.Sprintf("%dx%dx%d/real=%v", p.Outer, p.N, p.Inner, p.Real), func(b *testing.B) {
			plan := NewPlan[float32](p)
			src, dst := sizes(p)
			m := Memory[float32]{Src: slices.Repeat([]float32{1}, src), Dst: make([]float32, dst), Local: make([]float32, plan.Local)}
			for b.Loop() {
				solve(plan, m)
			}
		})
	}
}
