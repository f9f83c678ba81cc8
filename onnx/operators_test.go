package onnx_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
)

// An example is a graph from x, and perhaps other inputs, to y.
type example struct {
	name  string
	opset int
	parts []part
	given arrays
	want  array
}

func (e example) model() part {
	var declared []string
	for name := range e.given {
		declared = append(declared, name)
	}
	return model(e.opset, slices.Concat(e.parts...), inputs(strings.Join(declared, " ")), outputs("y"))
}

func runExamples(t *testing.T, examples []example) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for _, e := range examples {
			t.Run(e.name, func(t *testing.T) { wantOutputs(t, dev, load(t, dev, e.model()), e.given, arrays{"y": e.want}) })
		}
	})
}

// olderOpsets covers what ONNX's own node tests do not, since they are for each operator's last version.
func olderOpsets() []example {
	logs := arrays{"x": floats(0, math.Log(2), math.Log(3), math.Log(4)).in(1, 2, 2)}
	count, square := arrays{"x": floats(0, 1, 2, 3, 4, 5)}, arrays{"x": floats(1, 2, 3, 4).in(1, 1, 2, 2)}
	slice := func(start, end, step float64) []part {
		return []part{weight("a", longs(start)), weight("b", longs(end)), weight("c", longs(step)), node("y = Slice x a b _ c")}
	}
	one := func(line string, attributes ...part) []part { return []part{node(line, attributes...)} }
	return []example{
		{"Softmax 11", 11, one("y = Softmax x", attribute("axis", 1)), logs, floats(.1, .2, .3, .4).in(1, 2, 2)},
		{"Softmax 13", 13, one("y = Softmax x", attribute("axis", 1)), logs, floats(.25, 1./3, .75, 2./3).in(1, 2, 2)},
		{"Hardmax 11", 11, one("y = Hardmax x"), logs, floats(0, 0, 0, 1).in(1, 2, 2)},
		{"Slice to the least int64", 13, slice(4, math.MinInt64, -2), count, floats(4, 2, 0)},
		{"Slice against its step", 13, slice(1, 4, -1), count, floats()},
		{"Slice back from before the start", 13, slice(-100, -200, -1), count, floats(0)},
		{"Slice by the least int64", 13, slice(3, -100, math.MinInt64), count, floats(3)},
		{"Slice 1", 9, one("y = Slice x", attribute("starts", []int{-2}), attribute("ends", []int{math.MaxInt64})), count, floats(4, 5)},
		{"Pad 2", 10, one("y = Pad x", attribute("pads", []int{1, -4}), attribute("value", 9.)), count, floats(9, 0, 1)},
		{"Clip 6", 10, one("y = Clip x", attribute("max", 2.)), count, floats(0, 1, 2, 2, 2, 2)},
		{"TopK 1", 9, one("_ y = TopK x", attribute("k", 2)), count, longs(5, 4)},
		{"Split 2", 12, one("_ y = Split x", attribute("split", []int{4, 2})), count, floats(4, 5)},
		{"Squeeze 11", 12, one("y = Squeeze x", attribute("axes", []int{-3})), square, floats(1, 2, 3, 4).in(1, 2, 2)},
		{"ReduceSum 11", 12, one("y = ReduceSum x", attribute("axes", []int{2})), square, floats(4, 6).in(1, 1, 1, 2)},
		{"ReduceMax 13", 17, one("y = ReduceMax x", attribute("axes", []int{3}), attribute("keepdims", 0)), square, floats(2, 4).in(1, 1, 2)},
		{"Dropout 7", 9, one("_ y = Dropout x", attribute("ratio", .5)), arrays{"x": floats(3)}, floats(1)},
		{"Upsample 7", 7, one("y = Upsample x", attribute("scales", []float64{1, 1, 1, 2}), attribute("mode", "linear")), square,
			floats(1, 1.5, 2, 2, 3, 3.5, 4, 4).in(1, 1, 2, 4)},
		{"Resize 10", 10, []part{weight("s", floats(1, 1, 1, 1.5)), node("y = Resize x s")}, square, floats(1, 1, 2, 3, 3, 4).in(1, 1, 2, 3)},
		{"OneHot 9", 9, []part{weight("d", longs(2)), weight("v", floats(0, 7)), node("y = OneHot x d v")},
			arrays{"x": longs(-1, 1, 1<<32)}, floats(0, 0, 0, 7, 0, 0).in(3, 2)},
		{"GroupNormalization 18", 18, []part{weight("w", floats(2)), weight("b", floats(1)),
			node("y = GroupNormalization x w b", attribute("num_groups", 1), attribute("epsilon", 0.))},
			arrays{"x": floats(1, 3).in(1, 2, 1)}, floats(-1, 3).in(1, 2, 1)},
	}
}

func TestOperatorsFollowTheirOpset(t *testing.T) { runExamples(t, olderOpsets()) }

func dynamicShapes() []example {
	return []example{
		{"a shape from a shape", 13, []part{weight("one", longs(1)), weight("rest", longs(-1)), nodes(
			"s = Shape x", "w = Gather s one"), node("to = Concat w rest", attribute("axis", 0)), node("y = Reshape x to")},
			arrays{"x": floats(0, 1, 2, 3, 4, 5).in(2, 3)}, floats(0, 1, 2, 3, 4, 5).in(3, 2)},
		{"a shape from data", 13, []part{weight("zero", longs(0).in()), weight("one", longs(1).in()),
			node("n = ReduceMax x", attribute("keepdims", 0)), nodes("r = Range zero n one", "y = Mul r n")},
			arrays{"x": longs(1, 3, 2)}, longs(0, 3, 6)},
		{"a selection", 13, []part{scalar("zero", 0), nodes("big = Greater x zero", "at = NonZero big", "t = Transpose at", "y = GatherND x t")},
			arrays{"x": floats(-1, 2, -3, 4)}, floats(2, 4)},
		{"nodes out of order", 13, []part{nodes("y = Neg b", "b = Mul a a", "a = Abs x")}, arrays{"x": floats(-2)}, floats(-4)},
		{"only constants", 13, []part{weight("a", waves(0, 40)), nodes("b = Neg a", "y = Neg b")}, nil, waves(0, 40)},
		{"an input as the output", 13, []part{node("y = Identity x")}, arrays{"x": bools(1, 0)}, bools(1, 0)},
		{"typed fields", 15, []part{
			stored("a", f32, []int{2}, float(4, 1), float(4, 2)), stored("b", i32, []int{2}, number(5, -3), number(5, 4)),
			stored("c", f16, []int{1}, number(5, 0x3800)), nodes("d = CastLike b a", "e = CastLike c a", "y = Sum a d e"),
		}, nil, floats(-1.5, 6.5)},
	}
}

func TestShapesAndConstants(t *testing.T) { runExamples(t, dynamicShapes()) }

// ONNX's node tests have no complex or two-sided STFT, and no DFT that is cut or padded.
func TestTransforms(t *testing.T) {
	step := func(n float64) part { return weight("step", longs(n).in()) }
	twoSided := attribute("onesided", 0)
	runExamples(t, []example{
		{"a padded DFT", 20, []part{weight("n", longs(4).in()), node("y = DFT x n")}, arrays{"x": floats(1, 2).in(2, 1)},
			floats(3, 0, 1, -2, -1, 0, 1, 2).in(4, 2)},
		{"a cut inverse DFT", 17, []part{weight("n", longs(2).in()), node("y = DFT x n", attribute("inverse", 1))},
			arrays{"x": floats(1, 2, 3, 6, 9, 9).in(1, 3, 2)}, floats(2, 4, -1, -2).in(1, 2, 2)},
		{"a complex STFT", 17, []part{step(1), weight("w", floats(1, 2)), node("y = STFT x step w", twoSided)},
			arrays{"x": floats(1, 1, 2, 0, 0, 3).in(1, 3, 2)}, floats(5, 1, -3, 1, 2, 6, 2, -6).in(1, 2, 2, 2)},
		{"an STFT of one frame", 17, []part{step(9), node("y = STFT x step", twoSided)}, arrays{"x": floats(0, 1, 0, 0).in(1, 4, 1)},
			floats(1, 0, 0, -1, -1, 0, 0, 1).in(1, 1, 4, 2)},
		{"an STFT of two axes", 17, []part{step(2), weight("n", longs(2).in()), node("y = STFT x step _ n")},
			arrays{"x": floats(1, 2, 3, 5, 8).in(1, 5)}, floats(3, 0, -1, 0, 8, 0, -2, 0).in(1, 2, 2, 2)},
	})
}

func TestRecurrentLayersStopAtEachLength(t *testing.T) {
	// With a weight of 1 on both and no activation, the state is a running sum.
	rnn := []part{
		weight("w", floats(1, 1).in(2, 1, 1)),
		node("y = RNN x w w _ n", attribute("direction", "bidirectional"), attribute("hidden_size", 1),
			field(5, field(1, part("activations")), names(9, "Relu Relu"), number(20, 8))),
	}
	given := arrays{"x": floats(1, 10, 2, 20, 4, 40).in(3, 2, 1), "n": vector(dtype.I32, 3, 2)}
	runExamples(t, []example{{"RNN", 14, rnn, given, floats(1, 10, 7, 30, 3, 30, 6, 20, 7, 0, 4, 0).in(3, 2, 2, 1)}})
}

func TestInt64IsExactOrAnError(t *testing.T) {
	const big = 1 << 20
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		hasInt64 := slices.Contains(dev.Info().Features, "i64")
		for _, e := range []example{
			{"an input", 13, []part{node("y = Less x z")}, arrays{"x": longs(1 << 32), "z": longs(1)}, bools(0)},
			{"a product", 13, []part{node("y = Mul x x")}, arrays{"x": longs(3, big)}, longs(9, big*big)},
			{"a sum", 13, []part{node("y = ReduceSum x")}, arrays{"x": longs(1<<30, 1<<30)}, longs(1 << 31)},
			{"a negation", 13, []part{node("y = Neg x")}, arrays{"x": longs(-1 << 31)}, longs(1 << 31)},
			{"a shift", 28, []part{node("y = BitShift x z", attribute("direction", "LEFT"))}, arrays{"x": longs(1), "z": longs(40)}, longs(1 << 40)},
		} {
			m := load(t, dev, e.model())
			if hasInt64 {
				wantOutputs(t, dev, m, e.given, arrays{"y": e.want})
				continue
			}
			_, err := run(t, dev, m, e.given)
			wantError(t, err, "does not fit", `"y"`)
		}
		moved := example{opset: 13, parts: []part{node("y = Gather x i")}, given: arrays{"x": longs(1, 1<<40), "i": longs(-1)}}
		wantOutputs(t, dev, load(t, dev, moved.model()), moved.given, arrays{"y": longs(1 << 40)})
		edge := example{opset: 13, parts: []part{node("y = Sub x z")}, given: arrays{"x": longs(1<<31-1, -1<<31+1), "z": longs(0, 1)}}
		wantOutputs(t, dev, load(t, dev, edge.model()), edge.given, arrays{"y": longs(1<<31-1, -1<<31)})

		moved.given["i"] = longs(1 << 32)
		if _, err := run(t, dev, load(t, dev, moved.model()), moved.given); !errors.Is(err, tensor.ErrIndex) {
			t.Errorf("an index of 2³² gives %v", err)
		}
	})
}

func TestRandomNumbersDifferByRunAndRepeatBySeed(t *testing.T) {
	dev := testenv.CPU(t)
	draws := func(attributes ...part) (all []float64) {
		m := load(t, dev, model(13, node("y = RandomUniform", append(attributes, attribute("shape", []int{1}), attribute("low", 5.), attribute("high", 6.))...), outputs("y")))
		for range 2 {
			got, err := run(t, dev, m, nil)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, got["y"].values...)
		}
		if all[0] == all[1] || slices.Min(all) < 5 || slices.Max(all) > 6 {
			t.Errorf("two runs drew %v", all)
		}
		return all
	}
	if seed := attribute("seed", 1.); !slices.Equal(draws(seed), draws(seed)) {
		t.Error("a seed gave two series")
	}
	if first := draws(); slices.Equal(first, draws()) {
		t.Error("two models without a seed drew alike")
	}
}

func TestDet(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		m := load(t, dev, model(22, inputs("x"), outputs("y"), node("y = Det x")))
		wantOutputs(t, dev, m, arrays{"x": floats(0, 2, 3, 4, 1, 2, 2, 4).in(2, 2, 2)}, arrays{"y": floats(-6, 0)})
		wantOutputs(t, dev, m, arrays{"x": floats().in(0, 2, 2)}, arrays{"y": floats()})
		wantOutputs(t, dev, m, arrays{"x": floats().in(2, 0, 0)}, arrays{"y": floats(1, 1)})
		// The products of these entries are beyond f16.
		wantOutputs(t, dev, m, arrays{"x": vector(dtype.F16, 512, 512, 512, 513).in(1, 2, 2)}, arrays{"y": vector(dtype.F16, 512)})
		_, err := run(t, dev, m, arrays{"x": floats(1, 2).in(1, 2)})
		wantError(t, err, "Det", "[1 2]")
	})
}
