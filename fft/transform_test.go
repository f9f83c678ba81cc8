package fft_test

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/fft"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// rootsOfUnity returns the powers of e^(−2πi/n), each from an angle of at most an eighth of a turn.
func rootsOfUnity(n int) []complex128 {
	roots := make([]complex128, n)
	for k := range roots {
		quarters := math.Round(4 * float64(k) / float64(n))
		roots[k] = cmplx.Rect(1, -math.Pi/2*(4*float64(k)-quarters*float64(n))/float64(n)) * []complex128{1, -1i, -1, 1i, 1}[int(quarters)]
	}
	return roots
}

// bin returns result k of the definition. It sums pairwise, to be accurate enough for f64.
func bin(line, roots []complex128, k, from, to int) (sum complex128) {
	if middle := (from + to) / 2; to-from > 4 {
		return bin(line, roots, k, from, middle) + bin(line, roots, k, middle, to)
	}
	for j := from; j < to; j++ {
		sum += line[j] * roots[j*k%len(line)]
	}
	return sum
}

// definition returns the first so many results for each line of values [outer, n, inner, parts].
func definition(values []float64, shape [3]int, parts, results int) []float64 {
	outer, n, inner := shape[0], shape[1], shape[2]
	out, line, roots := make([]float64, 2*outer*results*inner), make([]complex128, n), rootsOfUnity(n)
	for i := range outer * inner {
		for j := range line {
			z := append(slices.Clone(values[((i/inner*n+j)*inner+i%inner)*parts:][:parts]), 0)
			line[j] = complex(z[0], z[1])
		}
		for k := range results {
			sum, at := bin(line, roots, k, 0, n), 2*((i/inner*results+k)*inner+i%inner)
			out[at], out[at+1] = real(sum), imag(sum)
		}
	}
	return out
}

// bound is the most error, in ε, that the manual allows a transform of n points.
func bound(n int) float64 { return 4 + 1.5*math.Log2(float64(n)) }

// checkComplex holds a transform along the middle axis to the definition, and its inverse to the signal.
func checkComplex(t *testing.T, s *ops.Scope, dt dtype.DType, shape [3]int) {
	t.Helper()
	x := noise(s, dt, append(shape[:], 2)...)
	signal, spectrum := read(t, x), fft.Forward(s, x, 1)
	wantClose(t, fmt.Sprint("Forward of ", shape), spectrum, definition(signal, shape, 2, shape[1]), bound(shape[1]))
	wantClose(t, fmt.Sprint("Inverse of ", shape), fft.Inverse(s, spectrum, 1), signal, 2*bound(shape[1]))
}

func checkReal(t *testing.T, s *ops.Scope, dt dtype.DType, shape [3]int) {
	t.Helper()
	x, n := noise(s, dt, shape[:]...), shape[1]
	signal, spectrum := read(t, x), fft.Real(s, x, 1)
	wantClose(t, fmt.Sprint("Real of ", shape), spectrum, definition(signal, shape, 1, n/2+1), bound(n))
	wantClose(t, fmt.Sprint("InverseReal of ", shape), fft.Options{Lengths: []int{n}}.InverseReal(s, spectrum, 1), signal, 2*bound(n))
}

func TestEveryLengthOnTheCPU(t *testing.T) {
	s := scopeOn(t, testenv.CPU(t))
	lengths := []int{97, 131, 194, 262, 400, 1009, 1024, 4099}
	for n := range 50 {
		lengths = append(lengths, n+1)
	}
	for _, n := range lengths {
		for _, dt := range floats(s) {
			for _, shape := range [][3]int{{1, n, 1}, {9, n, 1}, {2, n, 9}} {
				if n < 500 || shape[0] == 1 {
					checkComplex(t, s, dt, shape)
					checkReal(t, s, dt, shape)
				}
			}
		}
	}
}

// These reach each radix, one pass and several, and Bluestein's algorithm. A shader serves both
// directions, and each is some work to compile, so the lengths are few.
func TestEachKernel(t *testing.T) {
	onEachDevice(t, func(t *testing.T, s *ops.Scope) {
		for _, shape := range [][3]int{{70, 2, 1}, {7, 400, 1}, {2, 143, 3}, {1, 1344, 5}, {1, 17, 1}} {
			checkComplex(t, s, dtype.F32, shape)
		}
		for _, shape := range [][3]int{{3, 1, 1}, {3, 2, 1}, {3, 45, 1}, {1, 6144, 1}, {2, 34, 3}} {
			checkReal(t, s, dtype.F32, shape)
		}
		if slices.Contains(floats(s), dtype.F64) {
			checkComplex(t, s, dtype.F64, [3]int{1, 840, 2})
			checkReal(t, s, dtype.F64, [3]int{3, 40, 1})
		}
	})
}

// A wave whose frequency is a whole number has a spectrum of one peak, so no reference is needed.
func TestLongLinesFindTheirPeak(t *testing.T) {
	s := scopeOn(t, testenv.CPU(t))
	for _, shape := range [][2]int{{1 << 17, 1}, {100003, 1}, {44100, 1}, {6 * 4093, 1}, {65610, 2}} {
		n, inner, frequency := shape[0], shape[1], shape[0]/3
		wave, peak, roots := make([]float64, 2*n*inner), make([]float64, 2*n*inner), rootsOfUnity(n)
		for i := range n * inner {
			w := roots[i/inner*frequency%n]
			wave[2*i], wave[2*i+1] = real(w), -imag(w)
		}
		for i := range inner {
			peak[2*(frequency*inner+i)] = float64(n)
		}
		for _, dt := range floats(s) {
			x := ops.FromSliceAs(s, dt, wave, n, inner, 2)
			// All the error may fall on the peak, which is √2n times the root mean square.
			wantClose(t, fmt.Sprint("Forward of ", shape), fft.Forward(s, x, 0), peak, 4*math.Sqrt(float64(2*n)))
			spectrum := fft.Real(s, s.Mul(x.Select(-1, 0), s.Scalar(2)), 0)
			wantClose(t, fmt.Sprint("Real of ", shape), spectrum, peak[:spectrum.Len()], 4*math.Sqrt(float64(n)))
			signal := noise(s, dt, n, inner)
			again := fft.Options{Lengths: []int{n}}.InverseReal(s, fft.Real(s, signal, 0), 0)
			wantClose(t, fmt.Sprint("InverseReal of ", shape), again, read(t, signal), 2*bound(n))
		}
	}
}

// The device keeps the tables of each shape that it has met, and every recording has its own length.
func TestChannelsOfManyLengthsKeepSmallTables(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	parent := scopeOn(t, testenv.CPU(t))
	var before int
	for i, n := range []int{101 * 300, 101 * 299, 101 * 298, 101 * 297, 101 * 296, 101 * 295} {
		s := parent.Child()
		x := noise(s, dtype.F32, n, 2, 2)
		wantClose(t, fmt.Sprint(n, " points"), fft.Inverse(s, fft.Forward(s, x, 0), 0), read(t, x), 2*bound(n))
		s.Close()
		if parent.Device().Trim(); i == 0 {
			before = heap()
		}
	}
	if grown := heap() - before; grown > 4<<20 {
		t.Errorf("ten plans kept %d bytes", grown)
	}
}

// Only a browser checks that barriers are in uniform control flow. These three stages have each kind.
func TestBarriersSuitABrowser(t *testing.T) {
	s := scopeOn(t, downgraded(t, testenv.Drivers()[0], backend.Downgrade{Class: backend.Discrete}))
	checkComplex(t, s, dtype.F32, [3]int{3, 128, 1})
}

func TestLowLimits(t *testing.T) {
	limits := backend.Downgrade{Class: backend.Discrete, MaxBinding: 16 << 10, MaxWorkgroups: 3, MaxWork: 1 << 16, MaxInvocations: 128, MaxSharedMemory: 4 << 10}
	if inBrowser {
		limits.Class = ""
	}
	s := scopeOn(t, downgraded(t, testenv.Drivers()[0], limits))
	checkReal(t, s, dtype.F32, [3]int{301, 30, 1})   // cut between lines
	checkComplex(t, s, dtype.F32, [3]int{1, 640, 7}) // transposed first
	err := fft.Real(s, s.Zeros(dtype.F32, 4096)).Err()
	if !errors.Is(err, tensor.ErrUnsupported) || !strings.Contains(err.Error(), "a transform of 4096 points") {
		t.Errorf("a line longer than a binding gave %v", err)
	}
	err = fft.Real(s, s.Zeros(dtype.F32, 1031)).Err()
	if !errors.Is(err, tensor.ErrUnsupported) || !strings.Contains(err.Error(), "fft.Real: a length of 1031 has a large prime factor") {
		t.Errorf("a prime whose convolution is longer than a binding gave %v", err)
	}
}

func TestViews(t *testing.T) {
	onEachDevice(t, func(t *testing.T, s *ops.Scope) {
		x := noise(s, dtype.F32, 8, 8, 2)
		for name, view := range map[string]*tensor.Tensor{
			"odd offset": x.View(-1).Narrow(0, 1, 32).View(2, 8, 2),
			"transposed": x.Transpose(0, 1),
			"reversed":   x.Slice(1, -1, math.MinInt, -1),
			"parts last": x.Narrow(0, 0, 2).Permute(2, 1, 0),
			"broadcast":  x.Narrow(0, 3, 1).BroadcastTo(3, 8, 2),
			"scalar":     s.Scalar(1.5).BroadcastTo(1, 8, 2),
		} {
			wantClose(t, name, fft.Forward(s, view), definition(read(t, view), [3]int{view.Dim(0), 8, 1}, 2, 8), bound(8))
		}
	})
}

func TestNarrowFloatsAreRoundedOnce(t *testing.T) {
	onEachDevice(t, func(t *testing.T, s *ops.Scope) {
		for _, dt := range []dtype.DType{dtype.F16, dtype.BF16} {
			x := noise(s, dt, 8, 8)
			got, want := fft.Real(s, x, 0, 1), s.Cast(fft.Real(s, s.Cast(x, dtype.F32), 0, 1), dt)
			if got.DType() != dt || !slices.Equal(read(t, got), read(t, want)) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
	})
}

func TestEndsOfARealSpectrum(t *testing.T) {
	onEachDevice(t, func(t *testing.T, s *ops.Scope) {
		odd := fft.Options{Lengths: []int{5}}.InverseReal(s, ops.FromSlice(s, []float32{5, 0, 5, 0, 5, 0}, 3, 2))
		wantClose(t, "an odd length", odd, []float64{5, 0, 0, 0, 0}, 2)
		even := fft.InverseReal(s, ops.FromSlice(s, []float32{4, 9, 0, 0, 2, 7}, 3, 2))
		wantClose(t, "imaginary ends", even, []float64{1.5, 0.5, 1.5, 0.5}, 0)

		for _, n := range []int{8, 34, 512} {
			spectrum := read(t, fft.Real(s, noise(s, dtype.F32, n)))
			if spectrum[1] != 0 || spectrum[n+1] != 0 {
				t.Errorf("%d points: the ends' imaginary parts are %v and %v", n, spectrum[1], spectrum[n+1])
			}
			spectrum[1], spectrum[n+1] = math.NaN(), 1e30
			got := fft.InverseReal(s, ops.FromSliceAs(s, dtype.F32, spectrum, n/2+1, 2))
			wantClose(t, "spoilt ends", got, read(t, noise(s, dtype.F32, n)), 2*bound(n))
		}
	})
}

func TestNaNStaysInItsLine(t *testing.T) {
	onEachDevice(t, func(t *testing.T, s *ops.Scope) {
		values := read(t, noise(s, dtype.F32, 16, 8))
		values[3*8+2] = math.NaN()
		for i, v := range read(t, fft.Real(s, ops.FromSliceAs(s, dtype.F32, values, 16, 8))) {
			if line := i / 10; line != 3 && math.IsNaN(v) || i == 30 && !math.IsNaN(v) {
				t.Fatalf("value %d, of line %d, is %v", i, line, v)
			}
		}
	})
}

func TestEmptyTensors(t *testing.T) {
	onEachDevice(t, func(t *testing.T, s *ops.Scope) {
		if y := fft.Real(s, s.Zeros(dtype.F32, 0, 17)); y.Err() != nil || !slices.Equal(y.Shape(), []int{0, 9, 2}) {
			t.Errorf("no lines gave %v", y)
		}
		padded := fft.Options{Lengths: []int{8}}.Forward(s, s.Zeros(dtype.F32, 0, 2))
		wantClose(t, "a padded empty line", padded, make([]float64, 16), 0)
	})
}

func TestFastLength(t *testing.T) {
	isFast := func(n int) bool {
		for _, factor := range []int{2, 3, 5} {
			for n%factor == 0 {
				n /= factor
			}
		}
		return n == 1
	}
	for n, want := -1, 1; n < 3000; n++ {
		for want < n || !isFast(want) {
			want++
		}
		if got := fft.FastLength(n); got != want {
			t.Fatalf("FastLength(%d) = %d, want %d", n, got, want)
		}
	}
	if got := fft.FastLength(math.MaxInt); got != math.MaxInt {
		t.Errorf("the largest int gave %d", got)
	}
}
