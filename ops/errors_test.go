package ops_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func TestErrorsNameTheOpTheShapesAndTheLine(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x, n := s.Zeros(dtype.F32, 2, 3), s.Zeros(dtype.I32, 3)
	line := regexp.MustCompile(` \(errors_test.go:\d+\)$`)
	for want, y := range map[string]*tensor.Tensor{
		"MatMul: inner sizes differ: [2 3] and [2 3]":                                  s.MatMul(x, x),
		"Sub: shapes do not broadcast: [2 3] and [3 2]":                                s.Sub(x, x.T()),
		"Add: dtypes differ: f32 and i32; given f32[2 3], i32[3]":                      s.Add(x, n),
		"Greater: dtypes differ: f32 and i32; given f32[2 3], i32[3]":                  s.Greater(x, n),
		"GreaterEqual: shapes do not broadcast: [2 3] and [3 2]":                       s.GreaterEqual(x, x.T()),
		"Where: the condition must be bool, not i32; given i32[3], f32[2 3], f32[2 3]": s.Where(n, x, x),
		"Exp: needs a float dtype, not i32; given i32[3]":                              s.Exp(n),
		"Mul: i32 cannot hold the value 0.5; given i32[3], f32[]":                      s.Mul(n, s.Scalar(0.5)),
		"ArgMax: needs an axis, not KeepDims; Unsqueeze restores the axis afterwards":  s.ArgMax(x, ops.KeepDims),
		"Var: axis 2 is out of range for rank 2":                                       s.Var(x, 2),
		"Stack: axis 5 is out of range for rank 3":                                     s.Stack(5, x, x),
		"Neg: tensor is on another device; given f32[1]":                               s.Neg(vector(scope(t, testenv.CPU(t)), 1)),
		"Neg: tensor is nil": s.Neg(nil),
		"IndexSelect: index 3 is out of range for an axis of size 3":       s.IndexSelect(x, 1, index(s, 0, 3)),
		`Einsum: "ij,ij" does not fit shapes [[2 3] [3 2]]`:                s.Einsum("ij,ij", x, x.T()),
		"Max: an empty axis of shape [0] has no greatest or least element": s.Max(vector(s)),
	} {
		text := readError(t, s.Sum(s.Abs(y).T())).Error()
		if got := line.ReplaceAllString(text, ""); got != want || got == text {
			t.Errorf("got  %s\nwant %s", text, want)
		}
	}
}

func TestErrorsNameTheOperandAtFault(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x, n, long := s.Zeros(dtype.F32, 3, 3), s.Zeros(dtype.I32, 3), s.Zeros(dtype.F32, 4)
	image, filter := x.Unsqueeze(0), x.Unsqueeze(0, 1)
	for _, c := range []struct {
		y    *tensor.Tensor
		want string
	}{
		{s.MatMul(x, s.Cast(x, dtype.BF16)), "dtypes differ: f32 and bf16, which Gemm can mix;"},
		{s.MatMul(x, n), "dtypes differ: f32 and i32;"},
		{s.Attention(x, x, x, ops.AttentionOptions{Mask: n}), "the mask must be bool or a float that mixes with f32, not i32"},
		{s.Attention(x, x, x, ops.AttentionOptions{Mask: long}), "the mask has shape [4], which does not broadcast to the scores, [3 3]"},
		{s.Attention(x, x, x, ops.AttentionOptions{KeyLength: long}), "the key length must have an integer dtype, not f32"},
		{s.Gather(x, 0, x), "the index must have an integer dtype, not f32"},
		{s.Gemm(x, x, ops.GemmOptions{ScaleB: n}), "ScaleB is i32, which does not mix with sums in f32"},
		{s.Gemm(x, x, ops.GemmOptions{Beta: 1, C: long}), "C has shape [4], which does not broadcast to the result, [3 3]"},
		{s.Linear(x, x, n), "the bias is i32, which does not mix with sums in f32"},
		{s.Conv2D(image, filter, ops.ConvOptions{Bias: index(s, 1)}), "given f32[1 3 3], f32[1 1 3 3], i32[1]"},
		{s.LayerNorm(x, ops.NormOptions{Weight: n}), "the weight must be a float that mixes with f32, not i32"},
		{s.RMSNorm(x, ops.NormOptions{Bias: long}), "the bias has shape [4], which does not broadcast to the input, [3 3]"},
		{s.BatchNorm(x, x.Select(0, 0), n, ops.NormOptions{}), "the variance must be a float that mixes with f32, not i32"},
		{s.Flatten(x, 1, 0), "axis 1 comes after axis 0 in shape [3 3]"},
		{s.Linear(x, long.Unsqueeze(0), nil), "needs x [... In] and a weight [Out In], not [3 3] and [1 4]"},
		{s.Linear(x, x, long), "a bias of shape [4] does not fit a weight of shape [3 3]"},
	} {
		if err := c.y.Err(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got  %v\nwant %s", err, c.want)
		}
	}
}

func TestScopeKeepsItsFirstError(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	must(t, s.Err())
	first := s.Child().Sum(vector(s, 1), 1).Err()
	s.Not(vector(s, 1))
	if err := s.Err(); !errors.Is(err, first) {
		t.Errorf("got %v, want %v", err, first)
	}
	expect(t, s.Neg(vector(s, 1)), -1)
}

func TestFailedWritesFailTheirDestination(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x := vector(s, 1, 2)
	before := s.Contiguous(x)
	expectError(t, s.Assign(x.Narrow(0, 0, 1), s.Sum(x, 3)), tensor.ErrShape)
	expectError(t, readError(t, s.Neg(x)), tensor.ErrShape)
	expectError(t, s.Assign(x.Narrow(0, 0, 1), s.Scalar(0)), tensor.ErrShape)
	must(t, s.Assign(x, before))
	expect(t, x, 1, 2)
	expectError(t, s.Assign(x.BroadcastTo(2, 2), before), tensor.ErrShape)
	expectError(t, s.Assign(s.Scalar(1), before), tensor.ErrArgument)
}

func TestPartialWritesKeepTheFirstError(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x := vector(s, 1, 2)
	first := s.Assign(x, s.Sum(x, 3))
	for _, err := range []error{s.Assign(x.Select(0, 0), s.Scalar(0)), s.IndexAssign(x, 0, index(s, 0), s.Scalar(0)), x.Err()} {
		expectError(t, err, first)
	}
}

func TestWritesThroughFailedViewsFailTheirTensor(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x, y := vector(s, 1, 2), vector(s, 1, 2)
	pastX, pastY := x.Narrow(0, 2, 1).Squeeze(), y.Select(0, 2)
	expectError(t, s.Neg(pastX).Err(), tensor.ErrShape)
	expectError(t, s.Assign(s.Neg(pastX), s.Scalar(3)), tensor.ErrShape)
	expect(t, x, 1, 2)
	expectError(t, s.Assign(pastX, s.Scalar(3)), tensor.ErrShape)
	expectError(t, readError(t, x), tensor.ErrShape)
	expectError(t, tensor.Write(pastY, []float32{3}), tensor.ErrShape)
	expectError(t, readError(t, y), tensor.ErrShape)
}

func TestLateErrorsReachOnlyDependents(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		table, target := vector(s, 1, 2, 3), vector(s, 0, 0)
		bad := s.IndexSelect(table, 0, ops.FromSlice(s, []int64{1 << 32}))
		sum := s.IndexSelect(table, 0, index(s, -1))
		must(t, s.Assign(target.Narrow(0, 0, 1), s.Reshape(bad, 1)))
		for range 100 { // more than a device leaves unsettled
			sum = s.Add(sum, s.IndexSelect(table, 0, index(s, 0)))
		}
		expect(t, sum, 103)
		expect(t, table, 1, 2, 3)
		expectError(t, readError(t, target), tensor.ErrIndex)
		expectError(t, bad.Err(), tensor.ErrIndex)

		must(t, s.IndexAssign(table, 0, index(s, -4), s.Scalar(0)))
		expectError(t, readError(t, table), tensor.ErrIndex)
		must(t, s.Assign(table, s.Scalar(5)))
		expect(t, table, 5, 5, 5)
	})
}

func TestEndedContext(t *testing.T) {
	dev := testenv.CPU(t)
	ctx, cancel := context.WithCancel(t.Context())
	s := ops.NewScope(ctx, dev)
	defer s.Close()
	x := vector(s, 1)
	cancel()
	expectError(t, s.Neg(x).Err(), context.Canceled)
	expect(t, x, 1)
}

// An arguments makes up values for any parameter of an op, mostly awkward ones.
type arguments struct {
	*rand.Rand
	tensors tensors
	weights []*ops.Quantized
}

func pick[T any](r *rand.Rand, from ...T) reflect.Value {
	return reflect.ValueOf(from[r.IntN(len(from))])
}

func (a arguments) make(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	switch t.Kind() {
	case reflect.Pointer:
		if t == reflect.TypeFor[*tensor.Tensor]() {
			return pick(a.Rand, a.tensors...)
		}
		if t == reflect.TypeFor[*ops.Quantized]() {
			return pick(a.Rand, a.weights...)
		}
		return a.make(t.Elem()).Addr()
	case reflect.Int:
		v.SetInt(pick(a.Rand, 0, 0, 0, 1, 1, 1, 2, 2, 3, -1, -1, -2, math.MaxInt, math.MinInt).Int())
	case reflect.Uint8, reflect.Uint64:
		v.SetUint(a.Uint64N(14))
	case reflect.Float64:
		v.Set(pick(a.Rand, 0, 1, 2, -1.5, 1e300, math.NaN(), math.Inf(-1)))
	case reflect.Bool:
		v.SetBool(a.IntN(2) == 0)
	case reflect.String:
		v.Set(pick(a.Rand, "naive", "ij,jk", "...,...", "ii->i", "i...,i", "a->aa", "…", "->", "ab,ab,...b->...a"))
	case reflect.Slice:
		n := a.IntN(4)
		v.Set(reflect.MakeSlice(t, n, n))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			v.Index(i).Set(a.make(t.Elem()))
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			if a.IntN(5) == 0 {
				field.Set(a.make(field.Type()))
			}
		}
	}
	return v
}

// Whatever an op is given, it returns a tensor that can be read, or an error
// with a known cause, and leaks nothing.
func TestNoArgumentsMakeAnOpPanic(t *testing.T) {
	dev, _ := spyDevice(t, engine.Config{MemoryBudget: 8 << 20})
	causes := []error{
		tensor.ErrShape, tensor.ErrDType, tensor.ErrIndex, tensor.ErrArgument, tensor.ErrReleased,
		tensor.ErrOutOfMemory, tensor.ErrUnsupported,
	}
	random := rand.New(rand.NewPCG(3, 4))
	for method := range reflect.TypeFor[*ops.Scope]().Methods() {
		if method.Type.NumIn() == 1 {
			continue
		}
		for range 12 {
			s := ops.NewScope(t.Context(), dev)
			a := arguments{random, awkwardTensors(s), []*ops.Quantized{nil, {}}}
			for _, shape := range [][]int{{3, 32}, {2, 0}, {0, 32}} {
				a.weights = append(a.weights, quantize(t, s.Ones(dtype.F32, shape...), ops.Q4_0))
			}
			for range 40 {
				in := []reflect.Value{pick(random, s, s, s, s, s, s, s, s, s, nil)}
				for i := 1; i < method.Type.NumIn(); i++ {
					in = append(in, a.make(method.Type.In(i)))
				}
				for _, err := range outcomes(t, method, in) {
					if err != nil && !slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) }) {
						t.Fatalf("%s%v: %v", method.Name, in[1:], err)
					}
				}
			}
			for _, w := range a.weights {
				w.Release()
			}
			s.Close()
		}
		expectNothingLive(t, dev)
	}
}

func awkwardTensors(s *ops.Scope) tensors {
	released := vector(s, 1)
	released.Release()
	all := tensors{nil, released, s.Sum(released), s.Scalar(1), s.Scalar(2).BroadcastTo(2, 2), index(s), index(s, 1, 7)}
	for _, shape := range [][]int{{}, {0}, {2}, {2, 2}, {2, 0}, {0, 2}, {2, 2, 2}, {2, 2, 2, 2}, {2, 0, 2, 2}, {1, 1, 1, 1, 1, 4, 2, 2}} {
		all = append(all, s.Ones(dtype.F32, shape...), s.Ones(dtype.F32, shape...).T())
	}
	for _, dt := range []dtype.DType{dtype.F16, dtype.I8, dtype.I64, dtype.Bool} {
		all = append(all, s.Ones(dt, 2, 2))
	}
	return all
}

// outcomes calls a method, and returns the errors of reading what it returns.
func outcomes(t *testing.T, method reflect.Method, in []reflect.Value) (errs []error) {
	defer func() {
		if p := recover(); p != nil {
			t.Errorf("%s%v", method.Name, in[1:])
			panic(p)
		}
	}()
	call := method.Func.Call
	if method.Type.IsVariadic() {
		call = method.Func.CallSlice
	}
	for _, out := range call(in) {
		var results tensors
		switch out := out.Interface().(type) {
		case error:
			errs = append(errs, out)
		case *tensor.Tensor:
			results = tensors{out}
		case tensors:
			results = out
		}
		for _, y := range results {
			if y == nil || y.Err() == nil && strings.HasPrefix(y.String(), "<failed") && !errors.Is(y.Err(), tensor.ErrIndex) {
				t.Fatalf("%s%v returned %v", method.Name, in[1:], y)
			}
			errs = append(errs, y.Err())
			y.Release()
		}
	}
	return errs
}
