package onnx_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A pattern is a graph that should run as the operators that it lists.
type pattern struct {
	example
	runs string

	// blocker is a value that keeps the pattern from fusing if it is also an output. The
	// graph then gives the result to compare with.
	blocker string
}

func patterns() []pattern {
	x := arrays{"x": waves(1, 2, 3, 4)}
	norm := func(axes ...int) part {
		over := attribute("axes", axes)
		return slices.Concat(scalar("two", 2), scalar("eps", .01), weight("w", waves(2, 4)), weight("b", waves(3, 4)),
			node("mean = ReduceMean x", over), nodes("d = Sub x mean", "dd = Pow d two"), node("var = ReduceMean dd", over),
			nodes("sum = Add var eps", "root = Sqrt sum", "n = Div d root", "nw = Mul n w", "y = Add nw b"))
	}
	rms := slices.Concat(scalar("eps", .01), scalar("one", 1), weight("w", waves(2, 4)), node("xx = Mul x x"),
		node("var = ReduceMean xx", attribute("axes", []int{-1})), nodes("sum = Add eps var", "root = Sqrt sum", "r = Div one root", "n = Mul x r", "y = Mul w n"))
	constants := slices.Concat(scalar("half", .5), scalar("one", 1), scalar("three", 3), scalar("root2", math.Sqrt2), scalar("zero", 0),
		scalar("c", .044715), scalar("k", math.Sqrt(2/math.Pi)), scalar("least", -math.MaxFloat32))
	gelu := slices.Concat(constants, nodes("a = Div x root2", "e = Erf a", "p = Add e one", "xp = Mul x p", "y = Mul xp half"))
	geluTanh := slices.Concat(constants, nodes("cube = Pow x three", "a = Mul c cube", "s = Add x a", "b = Mul s k", "t = Tanh b",
		"p = Add t one", "xp = Mul half x", "y = Mul xp p"))

	qkv := func(mask array) arrays {
		return arrays{"q": waves(1, 2, 2, 3, 4), "kt": waves(2, 2, 2, 4, 3), "v": waves(3, 2, 2, 3, 5), "m": mask}
	}
	added := func(axis int) part {
		return slices.Concat(constants, nodes("qk = MatMul q kt", "s = Div qk root2", "ms = Add s m"),
			node("p = Softmax ms", attribute("axis", axis)), node("y = MatMul p v"))
	}
	guarded := slices.Concat(constants, nodes("sq = Mul q half", "sk = Mul kt half", "qk = MatMul sq sk", "ms = Add qk m", "p = Softmax ms",
		"nan = IsNaN p", "safe = Where nan zero p", "y = MatMul safe v"))
	filled := slices.Concat(constants, nodes("qk = MatMul q kt", "ms = Where m least qk", "p = Softmax ms", "y = MatMul p v"))
	const least = -math.MaxFloat32
	padding, none := floats(0, 0, least, least, least, least).in(2, 1, 1, 3), math.Inf(-1)

	conv := slices.Concat(weight("f", waves(1, 3, 2, 3, 3)), weight("g", waves(2, 3)), weight("b", waves(3, 3)), weight("mean", waves(4, 3)),
		weight("var", floats(1, 2, 3)), node("c = Conv x f"), node("y = BatchNormalization c g b mean var", attribute("epsilon", .1)))

	p := func(name string, opset int, parts part, given arrays, runs, blocker string) pattern {
		return pattern{example{name: name, opset: opset, parts: []part{parts}, given: given}, runs, blocker}
	}
	return []pattern{
		p("layer norm", 11, norm(-1), x, "FusedNorm", "root"),
		p("layer norm of two axes", 11, norm(2, 1), x, "FusedNorm", "root"),
		p("layer norm of an inner axis", 11, norm(0), x, "FusedNorm", "root"),
		p("layer norm with a weight for each row", 11, slices.Concat(norm(-1), weight("w", waves(2, 3, 1)), scalar("b", 2)), x, "FusedNorm", "root"),
		p("layer norm whose weight adds an axis", 11, slices.Concat(norm(-1), weight("w", waves(2, 2, 1, 1, 1))), x, "FusedNorm", "root"),
		p("layer norm of rows of one", 11, norm(-1), arrays{"x": waves(1, 3, 1)}, "FusedNorm", "root"),
		p("layer norm of no rows", 11, norm(-1), arrays{"x": waves(1, 0, 4)}, "FusedNorm", "root"),
		p("RMS norm", 11, rms, x, "FusedNorm", "root"),
		p("GELU", 11, gelu, x, "FusedGELU", "xp"),
		p("GELU by tanh", 11, geluTanh, x, "FusedGELU", "xp"),
		p("SiLU", 11, nodes("s = Sigmoid x", "y = Mul x s"), x, "FusedSiLU", "s"),
		p("attention with a row of padding", 11, added(3), qkv(padding), "FusedAttention", "p"),
		p("attention over two axes", 11, added(2), qkv(waves(4, 3)), "FusedAttention", "p"),
		p("attention whose mask adds an axis", 13, added(-1), qkv(waves(4, 2, 1, 1, 1, 3)), "FusedAttention", "p"),
		p("attention whose values add a batch", 13, added(-1),
			arrays{"q": waves(1, 1, 3, 4), "kt": waves(2, 1, 4, 3), "v": waves(3, 2, 3, 5), "m": floats(1).in()}, "FusedAttention", "p"),
		p("attention whose queries lack the heads", 13, added(-1),
			arrays{"q": waves(1, 2, 1, 3, 4), "kt": waves(2, 1, 2, 4, 3), "v": waves(3, 2, 1, 3, 5), "m": waves(4, 3, 1)}, "FusedAttention", "p"),
		p("attention of vectors", 13, added(-1), arrays{"q": waves(1, 4), "kt": waves(2, 4, 3), "v": waves(3, 3), "m": waves(4, 3)}, "FusedAttention", "p"),
		p("attention with no keys", 13, added(-1), arrays{"q": waves(1, 3, 4), "kt": waves(2, 4, 0), "v": waves(3, 0, 5), "m": floats()}, "FusedAttention", "p"),
		p("attention with NaN behind a filled mask", 13, filled,
			arrays{"q": floats(1, 2).in(2, 1), "kt": floats(1, math.NaN(), 2).in(1, 3), "v": waves(3, 3, 2), "m": bools(0, 1, 0)}, "FusedAttention", "p"),
		p("attention with a hidden row", 13, guarded, qkv(floats(0, none, 0, none, none, none).in(2, 1, 1, 3)), "FusedAttention", "p"),
		p("attention with a filled mask", 13, filled, qkv(bools(0, 0, 1, 1, 1, 1).in(2, 1, 1, 3)), "FusedAttention", "p"),
		p("batch norm", 15, conv, arrays{"x": waves(5, 1, 2, 4, 4)}, "FusedConv", "c"),
	}
}

func TestPatternsFuseAndKeepTheirResults(t *testing.T) {
	cpu := testenv.CPU(t)
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for _, p := range patterns() {
			t.Run(p.name, func(t *testing.T) {
				unfused := p.example
				unfused.parts = append(slices.Clone(p.parts), outputs(p.blocker))
				if runs := operatorsRun(t, cpu, unfused); strings.Contains(runs, "Fused") {
					t.Fatalf("the reference runs %s", runs)
				}
				if runs := operatorsRun(t, cpu, p.example); runs != p.runs {
					t.Errorf("it runs %s, want %s", runs, p.runs)
				}
				want, err := run(t, cpu, load(t, cpu, unfused.model()), p.given)
				if err != nil {
					t.Fatal(err)
				}
				wantOutputs(t, dev, load(t, dev, p.model()), p.given, arrays{"y": want["y"]})
			})
		}
	})
}

func TestNearMissesDoNotFuse(t *testing.T) {
	for _, parts := range []part{
		slices.Concat(scalar("half", .5), scalar("one", 1), scalar("near", 1.414),
			nodes("a = Div x near", "e = Erf a", "p = Add e one", "xp = Mul x p", "y = Mul xp half")),
		nodes("n = Neg x", "s = Sigmoid n", "y = Mul x s"),
		slices.Concat(scalar("eps", 1), node("xx = Mul x x"), node("var = ReduceMean xx", attribute("axes", []int{1}), attribute("keepdims", 0)),
			nodes("sum = Add eps var", "root = Sqrt sum", "y = Div x root")),
	} {
		if runs := operatorsRun(t, testenv.CPU(t), example{opset: 11, parts: []part{parts}, given: arrays{"x": waves(0, 2, 2)}}); strings.Contains(runs, "Fused") {
			t.Errorf("it runs %s", runs)
		}
	}
}

func TestProductTakesItsBiasAndActivation(t *testing.T) {
	dev := testenv.CPU(t)
	m := load(t, dev, model(20, inputs("x"), weight("w", waves(1, 8, 40)), weight("b", waves(2, 40)),
		nodes("p = MatMul x w", "s = Add b p", "y = Gelu s"), outputs("y")))
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	given := arrays{"x": waves(3, 2, 5, 8)}.upload(s)
	if err := dev.StartProfile(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := m.Run(s, given); err != nil {
		t.Fatal(err)
	}
	if profile, err := dev.StopProfile(t.Context()); err != nil || len(profile.Spans) != 1 {
		t.Errorf("it takes these kernels, want one: %v %v", profile, err)
	}
}

// operatorsRun lists the operators in the profile of a run.
func operatorsRun(t *testing.T, dev *tensor.Device, e example) string {
	t.Helper()
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	times, err := load(t, dev, e.model()).Profile(s, e.given.upload(s))
	if err != nil {
		t.Fatal(err)
	}
	var operators []string
	for _, n := range times {
		operators = append(operators, n.Operator)
	}
	return strings.Join(operators, " ")
}
