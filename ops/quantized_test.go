package ops_test

import (
	"bytes"
	"context"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func quantize(t testing.TB, x *tensor.Tensor, f ops.BlockFormat) *ops.Quantized {
	t.Helper()
	q, err := ops.Quantize(t.Context(), x, f)
	must(t, err)
	t.Cleanup(q.Release)
	return q
}

// relativeError returns the root mean square of got − want, over that of want.
func relativeError(t testing.TB, s *ops.Scope, got, want *tensor.Tensor) float64 {
	t.Helper()
	off := s.Sub(got, want)
	return math.Sqrt(float64(read(t, s.Div(s.Sum(s.Mul(off, off)), s.Sum(s.Mul(want, want))))[0]))
}

func TestQuantizedBytesSurviveADevice(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for f := ops.Q8_0; f <= ops.Q6_K; f++ {
			const rows, blocks = 11, 3
			stored := make([]byte, rows*blocks*f.BlockBytes())
			for i := range stored {
				stored[i] = byte(i*i/7 + i)
			}
			r := bytes.NewBuffer(append(slices.Clone(stored), "next"...))
			q, err := ops.ReadQuantized(t.Context(), dev, iotest.OneByteReader(r), f, rows, blocks*f.BlockLen())
			must(t, err)
			var written bytes.Buffer
			must(t, q.Write(t.Context(), &written))
			if q.Release(); !bytes.Equal(written.Bytes(), stored) || r.String() != "next" {
				t.Errorf("%v: the bytes changed, or the reader was left with %q", f, r)
			}
		}
	})
}

// This holds the figure in QuantizedLinear's documentation.
func TestErrorOfQuantizedActivations(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	w, x := quantize(t, s.Normal(dtype.F32, 1, 203, 512), ops.Q4_0), s.Normal(dtype.F32, 2, 3, 25, 512)
	if e := relativeError(t, s, s.QuantizedLinear(x, w, ops.GemmOptions{}), s.Linear(x, s.Dequantize(w), nil)); !(e > 0.005 && e < 0.0055) {
		t.Errorf("the relative error is %v", e)
	}
}

func TestQuantizedLinearTakesItsEpilogueFromCompile(t *testing.T) {
	dev, spy := spyDevice(t, engine.Config{})
	s := scope(t, dev)
	w, x, residual := quantize(t, s.Normal(dtype.F32, 1, 70, 64), ops.Q8_0), s.Normal(dtype.F32, 2, 2, 19, 64), s.Normal(dtype.F32, 3, 2, 19, 70)
	f := func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		return tensors{s.Add(s.SiLU(s.QuantizedLinear(in[0], w, ops.GemmOptions{})), in[1])}
	}
	program := ops.Compile(f)
	defer program.Close()
	var y *tensor.Tensor
	if kinds := spy.kinds(func() { y = program.Run(s, x, residual)[0] }); !slices.Equal(kinds, []string{"quantized_gemm"}) {
		t.Errorf("launched %v", kinds)
	}
	expect(t, y, read(t, f(s, x, residual)[0])...)
}

func TestGradientOfALargeQuantizedProduct(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	const rows, columns = 4201, 2048 // several parts, the last of which ends inside a panel
	w, x, g := quantize(t, s.Uniform(dtype.F32, 1, rows, columns), ops.Q8_0), s.Normal(dtype.F32, 2, 3, columns), s.Normal(dtype.F32, 3, 3, rows)
	_, grads := s.Grad(tensors{x}, func(s *ops.Scope) *tensor.Tensor {
		return s.Sum(s.Mul(s.QuantizedLinear(x, w, ops.GemmOptions{}), g))
	})
	if e := relativeError(t, s, grads[0], s.MatMul(g, s.Dequantize(w))); !(e < 1e-5) {
		t.Errorf("the relative error is %v", e)
	}
}

func TestGradientOfAQuantizedProductKeepsOnePartialSum(t *testing.T) {
	dev, _ := spyDevice(t, engine.Config{})
	s := scope(t, dev)
	const parts, rows, columns, batch = 5, 64, 1 << 16, 64 // so a part's floats and the gradient have one size
	w, x := quantize(t, s.Ones(dtype.F32, parts*rows, columns), ops.Q4_0), s.Contiguous(s.Ones(dtype.F32, batch, columns))
	before := dev.Memory().Live
	_, grads := s.Grad(tensors{x}, func(s *ops.Scope) *tensor.Tensor { return s.Sum(s.QuantizedLinear(x, w, ops.GemmOptions{})) })
	expect(t, s.Min(grads[0]), parts*rows)
	if peak := (dev.Memory().Peak - before) / (4 * batch * columns); peak > 3 {
		t.Errorf("it took the memory of %d gradients", peak)
	}
}

func TestSecondDerivativeOfARecomputedQuantizedProduct(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	w, x := quantize(t, s.Normal(dtype.F32, 1, 4201, 1024), ops.Q4_0), s.Normal(dtype.F32, 2, 2, 1024) // two parts
	program := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		_, second := s.Grad(in, func(s *ops.Scope) *tensor.Tensor {
			_, first := s.Grad(in, func(s *ops.Scope) *tensor.Tensor {
				y := s.Recompute(func(s *ops.Scope) *tensor.Tensor { return s.QuantizedLinear(in[0], w, ops.GemmOptions{}) })
				return s.Sum(s.Mul(y, y))
			})
			return s.Sum(s.Mul(first[0], x))
		})
		return second
	})
	defer program.Close()
	values := s.Dequantize(w)
	want := s.Mul(s.MatMul(s.Linear(x, values, nil), values), s.Scalar(2))
	if e := relativeError(t, s, program.Run(s, s.Neg(x))[0], want); !(e < 1e-5) {
		t.Errorf("the relative error is %v", e)
	}
}

func TestAProgramKeepsItsQuantizedMatrixAndChecksItsRows(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		w := quantize(t, vector(s, 8, 16).Unsqueeze(1).BroadcastTo(2, 32), ops.Q4_0)
		program := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors { return tensors{s.QuantizedRows(w, in[0])} })
		defer program.Close()
		expectError(t, readError(t, program.Run(s, index(s, 2))[0]), tensor.ErrIndex)
		w.Release()
		expect(t, program.Run(s, index(s, -1))[0], slices.Repeat([]float32{16}, 32)...)
	})
}

func TestEmptyQuantizedMatrices(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	noRows, noColumns := quantize(t, s.Zeros(dtype.F32, 0, 32), ops.Q4_0), quantize(t, s.Zeros(dtype.F32, 2, 0), ops.Q4_0)
	expect(t, s.QuantizedLinear(s.Ones(dtype.F32, 3, 32), noRows, ops.GemmOptions{}))
	expect(t, s.QuantizedLinear(s.Ones(dtype.F32, 0), noColumns, ops.GemmOptions{Bias: vector(s, 1, 2)}), 1, 2)
	expect(t, s.QuantizedRows(noColumns, index(s, 1)))
	expect(t, s.Dequantize(noRows))
	must(t, noRows.Write(t.Context(), io.Discard))
}

func TestQuantizedRefusals(t *testing.T) {
	dev := testenv.CPU(t)
	s := scope(t, dev)
	ones := s.Ones(dtype.F32, 2, 32)
	w, released := quantize(t, ones, ops.Q8_0), quantize(t, ones, ops.Q8_0)
	released.Release()
	quantizing := func(x *tensor.Tensor, f ops.BlockFormat) error {
		_, err := ops.Quantize(t.Context(), x, f)
		return err
	}
	reading := func(ctx context.Context, f ops.BlockFormat, rows, columns int) error {
		_, err := ops.ReadQuantized(ctx, dev, bytes.NewReader(make([]byte, 34)), f, rows, columns)
		return err
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		err, cause error
		text       string
	}{
		{quantizing(ones, ops.Q4_K), tensor.ErrArgument, "Q8_0 or Q4_0, not Q4_K"},
		{quantizing(ones.Narrow(1, 0, 20), ops.Q4_0), tensor.ErrShape, "a multiple of 32 columns, not 20"},
		{quantizing(ones.Select(0, 0), ops.Q4_0), tensor.ErrShape, "a matrix"},
		{quantizing(s.Cast(ones, dtype.I32), ops.Q4_0), tensor.ErrDType, "floats"},
		{quantizing(s.Mul(ones, vector(s, 1, float32(math.NaN())).Unsqueeze(1)), ops.Q4_0), tensor.ErrArgument, "row 1: Q4_0 cannot hold the value NaN"},
		{quantizing(s.Mul(ones, s.Scalar(1e9)), ops.Q8_0), tensor.ErrArgument, "cannot hold the value 1e+09"},
		{reading(t.Context(), 0, 1, 32), tensor.ErrArgument, "no block format 0"},
		{reading(t.Context(), ops.Q8_0, -1, 32), tensor.ErrShape, "-1"},
		{reading(t.Context(), ops.Q8_0, 2, 32), io.ErrUnexpectedEOF, "ReadQuantized"},
		{reading(t.Context(), ops.Q8_0, 1<<22, 1<<22), tensor.ErrOutOfMemory, "ReadQuantized"},
		{reading(ended, ops.Q8_0, 1, 32), context.Canceled, "ReadQuantized"},
		{s.QuantizedLinear(ones.T(), w, ops.GemmOptions{}).Err(), tensor.ErrShape, "[32 2] and [2 32]"},
		{s.QuantizedLinear(s.Cast(ones, dtype.F64), w, ops.GemmOptions{}).Err(), tensor.ErrDType, "f64"},
		{s.QuantizedLinear(ones, nil, ops.GemmOptions{}).Err(), tensor.ErrArgument, "nil"},
		{s.QuantizedLinear(ones, released, ops.GemmOptions{}).Err(), tensor.ErrReleased, "QuantizedLinear"},
		{released.Write(t.Context(), io.Discard), tensor.ErrReleased, "Write"},
		{readError(t, s.QuantizedRows(w, index(s, 0, 2))), tensor.ErrIndex, "index 2 is out of range"},
	} {
		if expectError(t, c.err, c.cause); !strings.Contains(c.err.Error(), c.text) {
			t.Errorf("%q does not mention %q", c.err, c.text)
		}
	}
}
