package ops_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func readFloats(t testing.TB, x *tensor.Tensor) []float64 {
	t.Helper()
	values, err := tensor.ReadAs[float64](t.Context(), x)
	must(t, err)
	return values
}

func sameFloats(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(a, b float64) bool {
		return a == b || math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) < 1e-14*math.Abs(b)
	})
}

// Each element-wise op, on Scalars, launches nothing and gives what it does on
// 64-bit tensors.
func TestOpsOnScalarsAreFolded(t *testing.T) {
	dev, spy := spyDevice(t, engine.Config{})
	s := scope(t, dev)
	notElementWise := []string{"Keep", "Contiguous", "ZerosLike", "OnesLike", "MatMul", "Linear", "Categorical", "NonZero", "MaskSelect", "Unique"}
	onIntegers := []string{"Not", "And", "Or", "Xor", "ShiftLeft", "ShiftRight"}
	tensorType, tried := reflect.TypeFor[*tensor.Tensor](), 0
	for method, op := range reflect.ValueOf(s).Methods() {
		in, out := slices.Collect(op.Type().Ins()), slices.Collect(op.Type().Outs())
		if len(in) == 0 || len(out) != 1 || slices.Contains(notElementWise, method.Name) || method.Name == "Where" ||
			slices.ContainsFunc(append(in, out...), func(t reflect.Type) bool { return t != tensorType }) {
			continue
		}
		tried++
		dt, samples := dtype.F64, [][]float64{{0.1, 0.7, 0.9}, {-7, 2, 3}, {3, 3, 1}, {math.NaN(), 0, 1}}
		if slices.Contains(onIntegers, method.Name) {
			dt, samples = dtype.I64, [][]float64{{-7, 2}, {5, 33}}
		}
		for _, values := range samples {
			var scalars, filled []reflect.Value
			for _, v := range values[:len(in)] {
				scalars, filled = append(scalars, reflect.ValueOf(s.Scalar(v))), append(filled, reflect.ValueOf(s.Full(dt, v)))
			}
			var got *tensor.Tensor
			if kinds := spy.kinds(func() { got = op.Call(scalars)[0].Interface().(*tensor.Tensor) }); len(kinds) > 0 {
				t.Errorf("%s launched %v", method.Name, kinds)
			}
			want := op.Call(filled)[0].Interface().(*tensor.Tensor)
			got = s.Where(s.Ones(dtype.Bool), got, want) // adapts it to the dtype of want
			if got, want := readFloats(t, got), readFloats(t, want); !sameFloats(got, want) {
				t.Errorf("%s%v is %v, want %v", method.Name, values[:len(in)], got, want)
			}
		}
	}
	if tried < 50 {
		t.Errorf("tried only %d ops", tried)
	}
}

func TestScalarsStayAdaptableInPrograms(t *testing.T) {
	// A learning rate that warms up until step 4.
	update := func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
		step, warm := in[1], s.Scalar(4)
		rate := s.Where(s.Greater(step, warm), s.Scalar(1), s.Div(step, warm))
		return s.Mul(s.Mul(in[0], s.Neg(rate)), s.Neg(s.Scalar(2)))
	}
	count := func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
		return s.Add(in[0], s.Div(in[1], s.Scalar(2)))
	}
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		x, p := s.Full(dtype.F16, 3, 1), compile(t, update)
		for step, want := range []float32{0, 1.5, 3, 4.5, 6, 6} {
			for _, y := range (tensors{update(s, x, s.Scalar(float64(step))), p.Run(s, x, s.Scalar(float64(step)))[0]}) {
				if y.DType() != dtype.F16 {
					t.Fatalf("got %v, want f16", y)
				}
				expect(t, s.Cast(y, dtype.F32), want)
			}
		}
		if p.Recordings() != 1 {
			t.Errorf("recorded %d times", p.Recordings())
		}
		n, p := index(s, 1), compile(t, count)
		expect(t, s.Cast(p.Run(s, n, s.Scalar(4))[0], dtype.F32), 3)
		expectError(t, p.Run(s, n, s.Scalar(3))[0].Err(), tensor.ErrDType)
		expect(t, s.Cast(p.Run(s, n, s.Scalar(6))[0], dtype.F32), 4)
	})
}

func TestFoldedScalars(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	one, yes := s.Scalar(1), s.Less(s.Scalar(1<<24), s.Scalar(1<<24+1))
	for _, c := range []struct {
		got  *tensor.Tensor
		want []float64
	}{
		{s.Cast(s.Div(s.Scalar(1e9), s.Scalar(3)), dtype.I32), []float64{333333333}},
		{s.Cast(s.Neg(s.Scalar(1e9)), dtype.I8), []float64{-128}},
		{s.Cast(yes, dtype.F16), []float64{1}},
		{s.Add(index(s, 1, 2), s.Sub(one.BroadcastTo(2, 1), s.Scalar(3))), []float64{-1, 0, -1, 0}},
		{s.Where(s.Not(yes), vector(s, 1, 2), s.Neg(one)), []float64{-1, -1}},
		{s.Where(s.Xor(yes, one), yes, s.Scalar(0)), []float64{0}},
		{s.And(yes, s.Less(vector(s, 0, 1), one)), []float64{1, 0}},
		{s.IndexSelect(vector(s, 5, 6, 7), 0, s.Add(one, one)), []float64{7}},
	} {
		if got := readFloats(t, c.got); !slices.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
	for _, wrong := range (tensors{
		s.Add(yes, one), s.Neg(yes), s.Mul(vector(s, 1), yes), s.And(yes, s.Scalar(2)), s.Where(one, one, one),
		s.Where(yes, yes, s.Scalar(2)), s.IndexSelect(vector(s, 5, 6), 0, yes),
		s.Not(s.Scalar(0.5)), s.Or(s.Scalar(1<<60), one),
	}) {
		expectError(t, wrong.Err(), tensor.ErrDType)
	}
	expectError(t, s.Add(one.BroadcastTo(2), one.BroadcastTo(3)).Err(), tensor.ErrShape)
	expectError(t, s.Clamp(one.BroadcastTo(2), one.BroadcastTo(3), one).Err(), tensor.ErrShape)
	expectError(t, s.AddAssign(one, one), tensor.ErrArgument)
}
