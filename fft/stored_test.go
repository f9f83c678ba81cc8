package fft_test

import (
	"bytes"
	_ "embed"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/fft"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

//go:embed testdata/results.npz
var archive []byte

type function = func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor

// A storedCall is the name of a result in testdata/generate.py, that of its operand, and the call.
type storedCall struct {
	name, operand string
	call          function
}

func along(f func(*ops.Scope, *tensor.Tensor, ...int) *tensor.Tensor, axes ...int) function {
	return func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return f(s, x, axes...) }
}

func shortTime(opts fft.ShortTimeOptions) function {
	return func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return fft.ShortTime(s, x, opts) }
}

func inverseShortTime(length int, opts fft.ShortTimeOptions) function {
	return func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return fft.InverseShortTime(s, x, length, opts) }
}

func symmetric(w fft.Window, n int) function {
	return func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return fft.Symmetric(s, x.DType(), w, n) }
}

func frequencies(f func(*ops.Scope, dtype.DType, int, float64) *tensor.Tensor, n int, spacing float64) function {
	return func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return f(s, x.DType(), n, spacing) }
}

// gradientOf returns the gradient of the sum of the sines of f's results.
func gradientOf(f function) function {
	return func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
		_, grads := s.Grad([]*tensor.Tensor{x}, func(s *ops.Scope) *tensor.Tensor { return s.Sum(s.Sin(f(s, x))) })
		return grads[0]
	}
}

var storedCalls = []storedCall{
	{"fft", "z", along(fft.Forward)},
	{"ifft_axis", "z", along(fft.Inverse, 0)},
	{"fftn", "z", along(fft.Forward, 0, -2, 2)},
	{"fft_ortho", "z", along(fft.Options{Lengths: []int{4, 8}, Norm: fft.NormOrtho}.Forward)},
	{"ifft_forward", "z", along(fft.Options{Norm: fft.NormForward}.Inverse)},
	{"rfft", "x", along(fft.Real)},
	{"rfftn", "x", along(fft.Real, 2, 1)},
	{"rfft_forward", "x", along(fft.Options{Lengths: []int{12}, Norm: fft.NormForward}.Real)},
	{"irfft", "z", along(fft.InverseReal)},
	{"irfftn", "z", along(fft.InverseReal, 2, 0)},
	{"irfft_odd", "z", along(fft.Options{Lengths: []int{4, 11}, Norm: fft.NormOrtho}.InverseReal)},
	{"mul", "z", func(s *ops.Scope, z *tensor.Tensor) *tensor.Tensor {
		return fft.Mul(s, z, z.Select(0, 0).Narrow(1, 0, 1))
	}},
	{"fftfreq", "x", frequencies(fft.Frequencies, 7, 0.1)},
	{"fftfreq_even", "x", frequencies(fft.Frequencies, 6, 1)},
	{"rfftfreq", "x", frequencies(fft.RealFrequencies, 7, 0.1)},
	{"fftshift", "x", along(fft.Shift)},
	{"ifftshift", "z", along(fft.InverseShift, 0, 2)},
	{"hanning", "x", symmetric(fft.Hann, 8)},
	{"hamming", "x", symmetric(fft.Hamming, 7)},
	{"blackman", "x", symmetric(fft.Blackman, 9)},
	{"bartlett", "x", symmetric(fft.Bartlett, 6)},
	{"kaiser", "x", symmetric(fft.Kaiser(8.6), 10)},
	{"hanning_one", "x", symmetric(fft.Hann, 1)},
	{"hann_periodic", "x", func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return fft.Periodic(s, x.DType(), fft.Hann, 8) }},
	{"frames", "signal", func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return fft.Frames(s, x, 8, 5) }},
	{"stft", "signal", shortTime(fft.ShortTimeOptions{Size: 16})},
	{"stft_zero", "signal", shortTime(fft.ShortTimeOptions{Size: 15, Hop: 7, Window: fft.Hamming, WindowSize: 10, Edges: fft.EdgesZero, Norm: fft.NormOrtho})},
	{"stft_none", "signal", shortTime(fft.ShortTimeOptions{Size: 16, Hop: 20, Edges: fft.EdgesNone})},
	{"istft", "spectrogram", inverseShortTime(0, fft.ShortTimeOptions{Size: 16})},
	{"istft_none", "spectrogram", inverseShortTime(70, fft.ShortTimeOptions{Size: 17, Hop: 6, Window: fft.Kaiser(2), Edges: fft.EdgesNone, Norm: fft.NormOrtho})},
	{"fft_gradient", "z", gradientOf(along(fft.Options{Norm: fft.NormOrtho}.Forward, 1, 2))},
	{"rfft_gradient", "x", gradientOf(along(fft.Real, 2, 1))},
	{"irfft_gradient", "z", gradientOf(along(fft.InverseReal))},
	{"irfft_odd_gradient", "z", gradientOf(along(fft.Options{Lengths: []int{9}}.InverseReal))},
	{"prime_gradient", "signal", gradientOf(along(fft.Options{Lengths: []int{131}, Norm: fft.NormOrtho}.Real))},
	{"stft_gradient", "signal", gradientOf(shortTime(fft.ShortTimeOptions{Size: 16, Hop: 5}))},
	{"istft_gradient", "spectrogram", gradientOf(inverseShortTime(0, fft.ShortTimeOptions{Size: 16}))},
}

// compiled returns f as a program, which has been run once already.
func compiled(t *testing.T, f function) function {
	program := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor { return []*tensor.Tensor{f(s, in[0])} })
	t.Cleanup(program.Close)
	return func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
		program.Run(s, s.ZerosLike(x))
		return program.Run(s, x)[0]
	}
}

func TestStoredResults(t *testing.T) {
	stored, err := npy.LoadArchive(t.Context(), testenv.CPU(t), bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		t.Fatal(err)
	}
	test := func(t *testing.T, s *ops.Scope) {
		check := func(c storedCall, dt dtype.DType, f function) {
			operand, want := stored[c.operand], stored[c.name]
			got := f(s, ops.FromSliceAs(s, dt, read(t, operand), operand.Shape()...))
			if got.Err() == nil && !slices.Equal(got.Shape(), want.Shape()) {
				t.Errorf("%s has shape %v, want %v", c.name, got.Shape(), want.Shape())
			}
			epsilons := 16.0
			if strings.HasSuffix(c.name, "gradient") {
				epsilons = 64 // as for the ops' own: the sines magnify the rounding of results as large as 20
			}
			wantClose(t, c.name, got, read(t, want), epsilons)
		}
		for _, c := range storedCalls {
			if check(c, dtype.F32, compiled(t, c.call)); onCPU(s) {
				check(c, dtype.F32, c.call)
				check(c, dtype.F64, c.call)
			}
		}
	}
	// What these add to the kernels is the same on every driver.
	t.Run("cpu", func(t *testing.T) { test(t, scopeOn(t, testenv.CPU(t))) })
	t.Run("webgpu", func(t *testing.T) { test(t, scopeOn(t, testenv.WebGPU(t))) })
}
