package bench

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

func works(t *testing.T, s Selection, ops ...string) []Work {
	t.Helper()
	all, err := s.Works(ops)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// The references agree with Weft on every op, and notice one wrong element.
func TestAnswers(t *testing.T) {
	const floats = "f32,f64,f16,f8e4m3fn"
	weft := Weft{Device: testenv.CPU(t), Kernel: Tuned}
	for _, w := range slices.Concat(
		works(t, Selection{Shapes: "5x6x70", DTypes: floats + ",i8", Layouts: "nn,nt,tn,tt"}, "gemm"),
		works(t, Selection{Shapes: "9x70", DTypes: floats, Layouts: "nn,tn"}, "gemv", "add", "mul", "exp", "tanh", "gelu", "sum", "softmax", "layernorm"),
		works(t, Selection{Shapes: "3x4x70,5", DTypes: floats}, "rowsum", "colsum", "argmax", "logsoftmax", "rmsnorm"),
		works(t, Selection{Shapes: "2x6x2x5x9x8,1x2x2x1x7x3", DTypes: "f32,f64,f16"}, "attention", "causal"),
		works(t, Selection{Shapes: "2x3x7x6x4x3x2,1x3x5x5x2x2x1", DTypes: "f32,f16"}, "conv"),
		works(t, Selection{Shapes: "3x5x96", DTypes: "q8_0,q4_0,Q4_1,q5_0,q5_1"}, "gemm"),
		works(t, Selection{Shapes: "9x512", DTypes: "q4_k,q5_k,q6_k"}, "gemv"),
	) {
		trial, err := weft.Prepare(t.Context(), w)
		if err != nil {
			t.Fatalf("%v: %v", w, err)
		}
		a := newAnswer(w)
		got, err := trial.Sample(t.Context(), a.at)
		if trial.Close(); err != nil {
			t.Fatalf("%v: %v", w, err)
		}
		if _, err := a.Check(got); err != nil {
			t.Errorf("%v: %v", w, err)
		}
		got[0] += max(0.01, 4*a.tolerance*a.scale[0])
		if _, err := a.Check(got); err == nil {
			t.Errorf("%v: a wrong result passed", w)
		}
	}
}

func TestOverflowOfFP8IsNotWrong(t *testing.T) {
	a := answer{dtype: dtype.F8E4M3FN, at: []int{0}, want: []float64{1000}, scale: []float64{1}}
	if worst, err := a.Check([]float64{math.NaN()}); err != nil || math.IsNaN(worst) {
		t.Errorf("got %v, %v", worst, err)
	}
	a.want[0] = 100
	if _, err := a.Check([]float64{math.NaN()}); err == nil {
		t.Error("NaN passed for a result that is in range")
	}
}

// A plodder claims to work at 1 GFLOP/s, and is wrong if it has a flaw.
type plodder struct {
	work Work
	flaw float64
}

func (p plodder) Label() Label                                     { return Label{Library: "plodder"} }
func (p plodder) Prepare(_ context.Context, w Work) (Trial, error) { return plodder{w, p.flaw}, nil }
func (p plodder) Close()                                           {}

func (p plodder) Sample(context.Context, []int) ([]float64, error) {
	got := newAnswer(p.work).want
	for i := range got {
		got[i] = float64(float32(got[i] + p.flaw))
	}
	return got, nil
}

func (p plodder) Run(_ context.Context, n int) (time.Duration, error) {
	amount, _ := p.work.Amount()
	return time.Duration(float64(n) * amount * float64(time.Second)), nil
}

func TestRunnerMarksWhatItDoesNotTime(t *testing.T) {
	for _, c := range []struct {
		contender Contender
		shape     string
		want      string
	}{
		{plodder{}, "200", Measured},
		{plodder{}, "2000", OverBudget},
		{plodder{flaw: 1}, "200", Wrong},
		{Weft{Device: testenv.CPU(t), Kernel: "magic"}, "8", Unavailable},
	} {
		runner := Runner{Budget: 100 * time.Millisecond}
		results, err := runner.Run(t.Context(), works(t, Selection{Shapes: c.shape, DTypes: "f32", Layouts: "nn"}, "gemm"), []Contender{c.contender})
		if err != nil || len(results) != 1 || results[0].Status != c.want || (results[0].Rate > 0.999) != (c.want == Measured) {
			t.Errorf("got %#v, %v; want %s", results, err, c.want)
		}
	}
}
