package onnx_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/weftgpu/weft/internal/testing/filetest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/onnx"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func TestWrongInputsSayWhatIsExpected(t *testing.T) {
	dev := testenv.CPU(t)
	m := load(t, dev, shift())
	for _, c := range []struct {
		given arrays
		cause error
		want  string
	}{
		{nil, tensor.ErrArgument, `input "x" is missing, and must be f32[rows 64]`},
		{arrays{"x": zeros(2, 3)}, tensor.ErrShape, `input "x" must be f32[rows 64], not f32[2 3]`},
		{arrays{"x": zeros(64)}, tensor.ErrShape, `not f32[64]`},
		{arrays{"x": longs(1)}, tensor.ErrDType, `input "x" must be f32[rows 64], not i64[1]`},
		{arrays{"X": zeros(1, 64)}, tensor.ErrArgument, `no input "X": it takes x f32[rows 64]`},
	} {
		_, err := run(t, dev, m, c.given)
		if wantError(t, err, c.want); !errors.Is(err, c.cause) {
			t.Errorf("%v does not match %v", err, c.cause)
		}
	}
	if _, err := run(t, testenv.CPU(t), m, nil); !errors.Is(err, tensor.ErrWrongDevice) {
		t.Errorf("another device gives %v", err)
	}
	m.Close()
	if _, err := run(t, dev, m, nil); !errors.Is(err, tensor.ErrClosed) {
		t.Errorf("a closed model gives %v", err)
	}
}

func TestErrorsNameTheNode(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		m := load(t, dev, model(13, inputs("x i"), nodes("rows = Gather x i", "y = MatMul rows rows"), outputs("y")))
		_, err := run(t, dev, m, arrays{"x": zeros(2, 3), "i": longs(0)})
		wantError(t, err, `MatMul "y": inner sizes differ`, "builder_test.go")
		_, err = run(t, dev, m, arrays{"x": zeros(2, 1), "i": longs(5)})
		wantError(t, err, `Gather "rows": index 5 is out of range`)
		wantOutputs(t, dev, m, arrays{"x": floats(2, 3).in(2, 1), "i": longs(1)}, arrays{"y": floats(9).in(1, 1)})
	})
}

func TestManyGoroutinesAndShapes(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		m := load(t, dev, dynamicShapes()[1].model())
		var group sync.WaitGroup
		for worker := range 4 {
			group.Go(func() {
				for i := range 20 { // together, more shapes than stay compiled
					n, want := float64(1+worker*7+i), longs()
					for j := range int(n) {
						want = longs(append(want.values, n*float64(j))...)
					}
					wantOutputs(t, dev, m, arrays{"x": longs(0, n)}, arrays{"y": want})
				}
			})
		}
		group.Wait()
		if m.Close(); dev.Memory().Live != 0 {
			t.Errorf("closing left %d bytes", dev.Memory().Live)
		}
	})
}

func TestModelOutlivesTheContextOfItsLoading(t *testing.T) {
	dev := testenv.CPU(t)
	ctx, cancel := context.WithCancel(t.Context())
	m, err := onnx.Load(ctx, dev, bytes.NewReader(shift()), onnx.Options{})
	if cancel(); err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	wantOutputs(t, dev, m, arrays{"x": zeros(1, 64)}, arrays{"y": waves(1, 1, 64)})
}

func TestOutputsAliasNothing(t *testing.T) {
	dev := testenv.CPU(t)
	m := load(t, dev, model(13, inputs("x"), weight("w", waves(1, 64)), outputs("x w")))
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	given := arrays{"x": floats(1)}.upload(s)
	results, err := m.Run(s, given)
	if err = errors.Join(err, s.Assign(results["x"], s.Scalar(7)), s.Assign(results["w"], s.Scalar(7))); err != nil {
		t.Fatal(err)
	}
	if x := filetest.Values(t, given["x"]); x[0] != 1 {
		t.Errorf("the input became %v", x)
	}
	wantOutputs(t, dev, m, arrays{"x": floats(1)}, arrays{"w": waves(1, 64)})
}

func TestRunInsideGradAndCompile(t *testing.T) {
	dev := testenv.CPU(t)
	m := load(t, dev, model(13, inputs("x"), weight("w", floats(2, 3)), nodes("xx = Mul x x", "y = MatMul xx w"), outputs("y")))
	program := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		_, grads := s.Grad(in, func(s *ops.Scope) *tensor.Tensor {
			results, err := m.Run(s, map[string]*tensor.Tensor{"x": in[0]})
			if err != nil {
				t.Error(err)
			}
			return results["y"]
		})
		return grads
	})
	defer program.Close()
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	if got := filetest.Values(t, program.Run(s, ops.FromSlice(s, []float32{1, 10}))[0]); !slices.Equal(got, []float32{4, 60}) {
		t.Errorf("the gradient is %v", got)
	}
}
