package fft_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/fft"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func TestErrorsNameTheirCause(t *testing.T) {
	s := scopeOn(t, testenv.CPU(t))
	f32, x, z := dtype.F32, s.Ones(dtype.F32, 4, 6), s.Ones(dtype.F32, 4, 5, 2)
	lengths := func(n ...int) fft.Options { return fft.Options{Lengths: n} }
	broken := func(float64) float64 { return math.NaN() }
	type frames = fft.ShortTimeOptions
	for _, c := range []struct {
		result *tensor.Tensor
		cause  error
		text   string
	}{
		{fft.Forward(s, x), tensor.ErrShape, "fft.Forward: shape [4 6] is not that of complex numbers"},
		{fft.Forward(s, z, 2), tensor.ErrShape, "axis 2 is out of range for rank 2, which does not count the last axis of [4 5 2]"},
		{fft.Inverse(s, z, 1, -1), tensor.ErrShape, "fft.Inverse: axis 1 is given twice"},
		{fft.Inverse(s, s.Ones(f32, 2)), tensor.ErrShape, "out of range for rank 0"},
		{fft.Real(s, s.Scalar(1)), tensor.ErrShape, "out of range for rank 0"},
		{fft.Real(s, s.Ones(dtype.I32, 4)), tensor.ErrDType, "fft.Real: it takes floats"},
		{fft.Real(s, s.Ones(f32, 3, 0)), tensor.ErrShape, "would have 0 points along axis -1"},
		{fft.Real(s, s.Ones(f32, 1, 1, 1, 1, 1, 1, 2, 2), -1, -2), tensor.ErrShape, "rank 9"},
		{fft.InverseReal(s, s.Ones(f32, 1, 2)), tensor.ErrShape, "would have 0 points"},
		{lengths(math.MaxInt).Real(s, x), tensor.ErrArgument, "must have 1 to 268435456"},
		{lengths(-1).Real(s, x), tensor.ErrArgument, "would have -1 points"},
		{lengths(2, 2).Real(s, x, 0), tensor.ErrArgument, "2 lengths for 1 axes"},
		{lengths(2, 2, 2).Real(s, x), tensor.ErrShape, "axis -3 is out of range"},
		{fft.Options{Norm: 3}.Real(s, x), tensor.ErrArgument, "3 is not a Norm"},
		{fft.Mul(s, z, x), tensor.ErrShape, "fft.Mul: shape [4 6]"},
		{fft.Mul(s, z, s.Ones(f32, 3, 2)), tensor.ErrShape, "[3 2]"},
		{fft.Mul(s, z, s.Ones(dtype.F64, 2)), tensor.ErrDType, "the dtypes differ"},
		{fft.Shift(s, z), tensor.ErrShape, "name the other axes"},
		{fft.InverseShift(s, x, 2), tensor.ErrShape, "fft.InverseShift: axis 2"},
		{fft.Frequencies(s, f32, 0, 1), tensor.ErrArgument, "fft.Frequencies: the length is 0"},
		{fft.RealFrequencies(s, f32, 4, 0), tensor.ErrArgument, "the spacing is 0"},
		{fft.Periodic(s, dtype.I32, fft.Hann, 4), tensor.ErrDType, "i32 is not a float"},
		{fft.Symmetric(s, f32, nil, 4), tensor.ErrArgument, "the window is nil"},
		{fft.Symmetric(s, f32, fft.Kaiser(math.NaN()), 4), tensor.ErrArgument, "the window is NaN"},
		{fft.Symmetric(s, f32, fft.Kaiser(1e9), 4), tensor.ErrArgument, "the window is NaN"},
		{fft.Frames(s, x, 7, 1), tensor.ErrShape, "fft.Frames: a signal of shape [4 6] is shorter than a frame of 7"},
		{fft.Frames(s, x, 2, 0), tensor.ErrArgument, "their hop 0"},
		{fft.ShortTime(s, x, frames{Size: -4}), tensor.ErrArgument, "fft.ShortTime: Size is -4"},
		{fft.ShortTime(s, x, frames{Hop: -1}), tensor.ErrArgument, "Hop is -1"},
		{fft.ShortTime(s, x, frames{Size: 4, WindowSize: 5}), tensor.ErrArgument, "WindowSize is 5"},
		{fft.ShortTime(s, x, frames{Edges: 3}), tensor.ErrArgument, "none of the Edges"},
		{fft.ShortTime(s, x, frames{Edges: fft.EdgesNone}), tensor.ErrShape, "shorter than a frame of 256"},
		{fft.ShortTime(s, x, frames{Size: 1 << 28, Window: broken, Edges: fft.EdgesNone}), tensor.ErrShape, "shorter than a frame"},
		{fft.ShortTime(s, x, frames{Size: 4, Window: broken}), tensor.ErrArgument, "the window is NaN"},
		{fft.ShortTime(s, s.Scalar(1), frames{}), tensor.ErrShape, "a scalar has no axis of samples"},
		{fft.InverseShortTime(s, z, 0, frames{Size: 1 << 28, Window: broken}), tensor.ErrShape, "is not [..., frames,"},
		{fft.InverseShortTime(s, z, 0, frames{Size: 8, Window: broken}), tensor.ErrArgument, "the window is NaN"},
		{fft.InverseShortTime(s, z, 0, frames{Size: 8, Window: fft.Kaiser(22), Edges: fft.EdgesNone}), tensor.ErrArgument, "sample 0 has no weight"},
		{fft.InverseShortTime(s, z, 0, frames{}), tensor.ErrShape, "is not [..., frames, 129, 2]"},
		{fft.InverseShortTime(s, z, -1, frames{Size: 8}), tensor.ErrArgument, "the length is -1"},
		{fft.InverseShortTime(s, z, 0, frames{Size: 8, Hop: 9}), tensor.ErrArgument, "leave gaps"},
		{fft.InverseShortTime(s, z, 0, frames{Size: 8, Hop: 8}), tensor.ErrArgument, "sample 4 has no weight"},
		{fft.InverseShortTime(s, z, 0, frames{Size: 8, Window: fft.Blackman, Edges: fft.EdgesNone}), tensor.ErrArgument, "sample 0 has no weight"},
		{fft.Real(s, s.Add(x, z)), tensor.ErrShape, "Add: "},
		{fft.Real(s, nil), tensor.ErrArgument, "tensor is nil"},
		{fft.Real(nil, x), tensor.ErrArgument, "scope is nil"},
	} {
		if err := c.result.Err(); !errors.Is(err, c.cause) || !strings.Contains(err.Error(), c.text) || !strings.Contains(err.Error(), "errors_test.go") {
			t.Errorf("got %v; want %v with %q, and its line", err, c.cause, c.text)
		}
	}
}

func TestLateErrorsPassThrough(t *testing.T) {
	onEachDevice(t, func(t *testing.T, s *ops.Scope) {
		x := s.IndexSelect(s.Ones(dtype.F32, 2, 8), 0, ops.FromSlice(s, []int32{2}))
		if _, err := tensor.Read[float32](t.Context(), fft.Real(s, x)); !errors.Is(err, tensor.ErrIndex) {
			t.Errorf("got %v", err)
		}
	})
}
