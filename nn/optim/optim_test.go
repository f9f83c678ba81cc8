package optim_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/nn/optim"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

type tensors = []*tensor.Tensor

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scope(t *testing.T, dev *tensor.Device) *ops.Scope {
	s := ops.NewScope(t.Context(), dev)
	t.Cleanup(s.Close)
	return s
}

func read(t *testing.T, x *tensor.Tensor) []float64 {
	t.Helper()
	values, err := tensor.ReadAs[float64](t.Context(), x)
	must(t, err)
	return values
}

func near(got, want []float64, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance })
}

type builder func(*ops.Scope, nn.Params) (*optim.Optimizer, error)

func sgd(opts optim.SGDOptions) builder {
	return func(s *ops.Scope, p nn.Params) (*optim.Optimizer, error) { return optim.NewSGD(s, p, opts) }
}

func adamW(opts optim.AdamWOptions) builder {
	return func(s *ops.Scope, p nn.Params) (*optim.Optimizer, error) { return optim.NewAdamW(s, p, opts) }
}

// The steps are those of ../testdata/generate.py.
func TestStepsMatchPyTorch(t *testing.T) {
	isBias := func(p nn.Parameter) bool { return p.Name == "bias" }
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		file, err := safetensors.LoadPath(t.Context(), dev, "testdata/steps.safetensors", safetensors.Options{})
		must(t, err)
		defer file.Release()
		for name, build := range map[string]builder{
			"sgd": sgd(optim.SGDOptions{}), "clipped": sgd(optim.SGDOptions{}), "adamw": adamW(optim.AdamWOptions{}),
			"momentum": sgd(optim.SGDOptions{Momentum: 0.9, WeightDecay: 0.05}), "nesterov": sgd(optim.SGDOptions{Momentum: 0.9, Nesterov: true}),
			"options": adamW(optim.AdamWOptions{Beta1: new(0.0), Beta2: new(0.9), Eps: 1e-2, WeightDecay: new(0.5), NoDecay: isBias}),
		} {
			for _, compiled := range []bool{false, true} {
				s := scope(t, dev)
				model := nn.Linear{Weight: s.Contiguous(file.Tensors["weight"]), Bias: s.Contiguous(file.Tensors["bias"])}
				params, err := nn.Parameters(model)
				must(t, err)
				optimizer, err := build(s, params)
				must(t, err)
				step := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors {
					grads := tensors{s.Mul(s.Cos(model.Weight), in[0]), s.Mul(s.Cos(model.Bias), in[0])}
					if name == "clipped" {
						grads, _ = optim.ClipNorm(s, grads, 3)
					}
					must(t, optimizer.Step(s, grads, in[1]))
					return nil
				})
				if !compiled {
					step.Close()
				}
				for i, x := range read(t, file.Tensors["x"]) {
					step.Run(s, s.Scalar(x), s.Scalar(optim.Cosine(0.1, 0.01, 6)(i)))
				}
				got, want := slices.Concat(read(t, model.Weight), read(t, model.Bias)), read(t, file.Tensors[name])
				if steps, err := optimizer.Steps(t.Context()); !near(got, want, 2e-6) || steps != 6 || err != nil || compiled && step.Recordings() != 1 {
					t.Errorf("%s, compiled %v: %d steps and %d recordings gave %v, want %v (%v)", name, compiled, steps, step.Recordings(), got, want, err)
				}
				step.Close()
			}
		}
	})
}

func TestNarrowWeightsKeepSmallUpdates(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for _, dt := range []dtype.DType{dtype.BF16, dtype.F16} {
			s := scope(t, dev)
			w := s.Ones(dt, 2)
			optimizer, err := optim.NewSGD(s, nn.Params{{Name: "w", Value: w}}, optim.SGDOptions{})
			must(t, err)
			take := func(steps int) []float64 {
				for range steps { // each far below half the gap between two weights
					must(t, optimizer.Step(s, tensors{s.Ones(dt, 2)}, s.Scalar(0x1p-13)))
				}
				return read(t, w)
			}
			if got := take(32); !slices.Equal(got, []float64{1 - 0x1p-8, 1 - 0x1p-8}) {
				t.Errorf("%v weights are %v", dt, got)
			}
			must(t, s.Assign(w.Select(0, 1), s.Scalar(0.25))) // as when weights are loaded after the optimiser is made
			if got := take(32); !slices.Equal(got, []float64{1 - 0x1p-7, 0.25 - 0x1p-8}) {
				t.Errorf("after a write, %v weights are %v", dt, got)
			}
		}
	})
}

func TestStepThatIsRefusedChangesNothing(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	a, b, rate := s.Ones(dtype.F32, 2), s.Ones(dtype.F32, 3), s.Scalar(1)
	params := nn.Params{{Name: "a", Value: a}, {Name: "b", Value: b}}
	optimizer, err := optim.NewAdamW(s, params, optim.AdamWOptions{})
	must(t, err)
	for want, args := range map[string]tensors{
		"Step: there are 1 gradients for 2":         {a, rate},
		"Step: b has shape [3], and its gradient":   {a, a, rate},
		"Step: the learning rate must be a Scalar":  {a, b, a},
		"Add: shapes do not broadcast: [2] and [3]": {a, s.Add(a, b), rate},
	} {
		child, last := s.Child(), len(args)-1
		if err := optimizer.Step(child, args[:last], args[last]); err == nil || !strings.HasPrefix(err.Error(), want) || !errors.Is(child.Err(), err) {
			t.Errorf("got %v, and %v from the scope, want %q", err, child.Err(), want)
		}
	}
	if steps, _ := optimizer.Steps(t.Context()); steps != 0 || !slices.Equal(read(t, a), []float64{1, 1}) {
		t.Errorf("there were %d steps, and a is %v", steps, a)
	}
	for _, build := range []builder{
		sgd(optim.SGDOptions{Momentum: 1}), sgd(optim.SGDOptions{Nesterov: true}), sgd(optim.SGDOptions{WeightDecay: -1}),
		adamW(optim.AdamWOptions{Beta2: new(1.0)}), adamW(optim.AdamWOptions{Eps: math.NaN()}),
	} {
		if _, err := build(s, params); !errors.Is(err, tensor.ErrArgument) {
			t.Errorf("bad options gave %v", err)
		}
	}
}

func TestParametersThatWouldTrainWronglyAreRefused(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	first := nn.Parameter{Name: "a", Value: s.Ones(dtype.F32, 2, 2)}
	for want, second := range map[string]nn.Parameter{
		`two parameters are named "a"`: {Name: "a", Value: s.Ones(dtype.F32)},
		"would be updated twice":       {Name: "b", Value: first.Value.T()},
		"b is a Scalar":                {Name: "b", Value: s.Scalar(1)},
		`"b" is i32`:                   {Name: "b", Value: s.Ones(dtype.I32)},
		`"b" is on another device`:     {Name: "b", Value: scope(t, testenv.CPU(t)).Ones(dtype.F32)},
	} {
		if _, err := optim.NewSGD(s, nn.Params{first, second}, optim.SGDOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	second := nn.Parameter{Name: "b", Value: s.Ones(dtype.F32)}
	optimizer, err := optim.NewSGD(s, nn.Params{first, second}, optim.SGDOptions{})
	must(t, err)
	second.Value.Release()
	err = optimizer.Step(s.Child(), tensors{first.Value, s.Ones(dtype.F32)}, s.Scalar(1))
	if got := read(t, first.Value); !errors.Is(err, tensor.ErrReleased) || !strings.Contains(err.Error(), "b: ") || got[0] != 1 {
		t.Errorf("a step with a released parameter gave %v, and left the other as %v", err, got)
	}
}

func TestClipNorm(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	grads := tensors{s.Full(dtype.F16, 300, 1), s.Full(dtype.F32, 400)} // the first's square is beyond f16
	for limit, want := range map[float64][]float64{5: {3, 4, 500}, 600: {300, 400, 500}} {
		clipped, norm := optim.ClipNorm(s, grads, limit)
		if got := slices.Concat(read(t, clipped[0]), read(t, clipped[1]), read(t, norm)); !near(got, want, 1e-5) {
			t.Errorf("with a limit of %v: got %v, want %v", limit, got, want)
		}
	}
	if clipped, _ := optim.ClipNorm(s, grads, 0); !errors.Is(clipped[1].Err(), tensor.ErrArgument) {
		t.Errorf("a limit of 0 gave %v", clipped[1].Err())
	}
}

func TestSchedules(t *testing.T) {
	for name, c := range map[string]struct {
		schedule optim.Schedule
		want     []float64
	}{
		"linear":    {optim.Linear(1, 0.25, 3), []float64{1, 0.75, 0.5, 0.25, 0.25}},
		"cosine":    {optim.Cosine(1, 0, 3), []float64{1, 0.75, 0.25, 0, 0}},
		"decay":     {optim.StepDecay(1, 0.5, 2), []float64{1, 1, 0.5, 0.5, 0.25}},
		"warmup":    {optim.Linear(1, 0, 2).WithWarmup(2), []float64{0.5, 1, 1, 0.5, 0}},
		"no warmup": {optim.Linear(1, 0, 2).WithWarmup(0), []float64{1, 0.5, 0}},
		"no steps":  {optim.Cosine(1, 0.5, 0), []float64{0.5}},
	} {
		for step, want := range c.want {
			if got := c.schedule(step); math.Abs(got-want) > 1e-15 {
				t.Errorf("%s: step %d has the rate %v, want %v", name, step, got, want)
			}
		}
	}
}
