package nn_test

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func parameterNames(t *testing.T, model any, freeze ...string) string {
	t.Helper()
	params, err := nn.Parameters(model, freeze...)
	must(t, err)
	var names []string
	for _, p := range params {
		names = append(names, p.Name)
	}
	return strings.Join(names, " ")
}

type base struct{ Gain *tensor.Tensor }

type layer interface {
	Forward(*ops.Scope, *tensor.Tensor) *tensor.Tensor
}

// A sequence hides its layers, both in an unexported field and behind an interface.
type sequence struct{ layers []layer }

// A tangle has its tensors in every kind of place.
type tangle struct {
	base
	QKVProj, Missing *tensor.Tensor
	Layer12Out       [1]any
	ByName           map[string]nn.RMSNorm
	Body             nn.RMSNorm     `nn:",frozen"`
	Mean             *tensor.Tensor `nn:"avg,buffer"`
	Count            *tensor.Tensor
	Self             *tangle
	Scope            *ops.Scope
	Options          ops.NormOptions
	Words            map[int]string
	cache            *tensor.Tensor `nn:"-"`
	program          *ops.Program
}

func newTangle(s *ops.Scope) *tangle {
	one := func() *tensor.Tensor { return s.Ones(dtype.F32, 1) }
	m := &tangle{
		base: base{one()}, QKVProj: one(), Layer12Out: [1]any{nn.NewRMSNorm(s, 1)},
		ByName: map[string]nn.RMSNorm{"b": nn.NewRMSNorm(s, 1), "a": nn.NewRMSNorm(s, 1)},
		Body:   nn.NewRMSNorm(s, 1), Mean: one(), Count: s.Zeros(dtype.I32), Scope: s, Options: ops.NormOptions{Bias: one()},
		Words: map[int]string{1: "one"}, cache: one(), program: ops.Compile(nil),
	}
	m.Self = m
	return m
}

func TestNamesArePyTorchs(t *testing.T) {
	m := newTangle(scope(t, testenv.CPU(t)))
	if got, want := parameterNames(t, m), "gain qkv_proj layer12_out.0.weight by_name.a.weight by_name.b.weight"; got != want {
		t.Errorf("the parameters are %s, want %s", got, want)
	}
	if got, want := parameterNames(t, m, "by_name", "gain"), "qkv_proj layer12_out.0.weight"; got != want {
		t.Errorf("with some frozen, the parameters are %s, want %s", got, want)
	}
	state, err := nn.State(m)
	must(t, err)
	if got, want := strings.Join(slices.Sorted(maps.Keys(state)), " "), "avg body.weight by_name.a.weight by_name.b.weight count gain layer12_out.0.weight qkv_proj"; got != want {
		t.Errorf("the state is %s, want %s", got, want)
	}
}

func TestAwkwardModelsAreWalked(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	byName, list := map[string]any{"w": s.Ones(dtype.F32, 1)}, []any{s.Ones(dtype.F32, 1), nil}
	byName["self"], list[1] = byName, list
	m := &struct {
		*base
		ByName  map[string]any
		List    []any
		Labels  map[float64]any
		Context context.Context
		Empty   sequence
		spare   []nn.Linear
	}{&base{s.Ones(dtype.F32, 1)}, byName, list, map[float64]any{1: "one", math.NaN(): 2}, t.Context(), sequence{[]layer{nn.RMSNorm{}}}, []nn.Linear{}}
	must(t, nn.Cast(s, m, dtype.F16))
	if got, want := parameterNames(t, m), "gain by_name.w list.0"; got != want || m.Gain.DType() != dtype.F16 {
		t.Errorf("the parameters are %s, want %s, and the gain is %v", got, want, m.Gain.DType())
	}
}

func TestTiedWeightsAreOneParameter(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	w, all := s.Ones(dtype.F32, 2, 3), s.Ones(dtype.F32, 2, 4)
	m := &struct{ Encode, Decode, Left, Right *tensor.Tensor }{w, w.T(), all.Narrow(1, 0, 2), all.Narrow(1, 2, 2)}
	must(t, nn.Cast(s, m, dtype.BF16))
	must(t, s.Assign(m.Encode.Select(0, 1), s.Scalar(2)))
	if got := parameterNames(t, m); got != "encode left right" || m.Decode.DType() != dtype.BF16 || !slices.Equal(read(t, m.Decode), []float64{1, 2, 1, 2, 1, 2}) {
		t.Errorf("the parameters are %s, and the transposed one is %v", got, m.Decode)
	}
	if got := parameterNames(t, m, "decode"); got != "left right" {
		t.Errorf("freezing a tied weight left %s", got)
	}
	m.Left, m.Right = all.Narrow(1, 0, 2), all.Narrow(1, 1, 2)
	_, err := nn.Parameters(m)
	expectError(t, err, tensor.ErrArgument, "left and right share some")
}

func TestCastReachesEveryParameter(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	m := newTangle(s)
	m.Self = nil
	expectError(t, nn.Cast(s, *m, dtype.F16), tensor.ErrArgument, "pass a pointer")
	expectError(t, nn.Cast(s, m, dtype.I32), tensor.ErrDType)
	if m.ByName["a"].Weight.DType() != dtype.F32 {
		t.Error("a Cast that failed changed the model")
	}
	must(t, nn.Cast(s, m, dtype.F16))
	state, err := nn.State(m)
	must(t, err)
	for name, x := range state {
		if isBuffer := name == "avg" || name == "count"; (x.DType() == dtype.F16) == isBuffer || x.Err() != nil {
			t.Errorf("%s is %v", name, x)
		}
	}
}

func TestModelsThatWouldTrainWronglyAreRefused(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	hidden := sequence{[]layer{nn.NewRMSNorm(s, 2)}}
	layer := nn.NewRMSNorm(s, 2)
	for want, model := range map[string]any{
		"hidden holds tensors, but is unexported": struct{ Out, hidden nn.RMSNorm }{layer, layer},
		"1.layers: nn_test.sequence.layers holds": []any{layer, hidden},
		"holds no tensors":                        &struct{ Layer nn.Linear }{},
		"keys are not strings":                    map[int]nn.RMSNorm{0: layer},
		"scale is a Scalar":                       struct{ Scale *tensor.Tensor }{s.Scalar(1)},
		`are named "ab"`:                          struct{ AB, Ab *tensor.Tensor }{layer.Weight, layer.Weight},
		`the option "fixed"`: struct {
			Layer nn.RMSNorm `nn:",fixed"`
		}{layer},
	} {
		_, err := nn.Parameters(model)
		expectError(t, err, tensor.ErrArgument, want)
	}
	_, err := nn.Parameters(layer, "weigh")
	expectError(t, err, tensor.ErrArgument, `cannot freeze "weigh"`)
	_, err = nn.Parameters([]nn.RMSNorm{nn.NewRMSNorm(s, -1)})
	expectError(t, err, tensor.ErrShape, "0.weight: Ones")
}
