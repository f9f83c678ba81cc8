package onnx_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/onnx"
	"github.com/weftgpu/weft/ops"
)

func body(parts ...part) part { return attribute("body", parts) }

func branches(line string, then, otherwise []part) part {
	return node(line, attribute("then_branch", then), attribute("else_branch", otherwise))
}

func controlFlow() []example {
	doubling := []part{scalar("limit", 20), weight("yes", bools(1).in()),
		node("last y = Loop _ yes x", body(inputs("i go v"), nodes("w = Add v v", "more = Less w limit"), outputs("more w v")))}
	counted := []part{node("y = Loop n _ x", body(inputs("i go v"), nodes("f = CastLike i v", "w = Sum v f x"), outputs("go w")))}
	either := []part{branches("y = If c", []part{node("a = Neg x"), outputs("a")}, []part{outputs("x")})}
	return []example{
		{"a loop with a condition", 15, doubling, arrays{"x": floats(3).in()}, floats(3, 6, 12)},
		{"a loop with a count", 15, counted, arrays{"x": floats(10), "n": longs(3).in()}, floats(43)},
		{"a loop that never runs", 15, counted, arrays{"x": floats(10), "n": longs(0).in()}, floats(10)},
		{"a loop whose shapes follow its count", 15, []part{weight("n", longs(3).in()), weight("axes", longs(0)),
			node("y = Loop n _ x", body(inputs("i go v"), nodes("size = Unsqueeze i axes", "zeros = ConstantOfShape size"),
				node("w = Concat v zeros x", attribute("axis", 0)), outputs("go w")))},
			arrays{"x": floats(7)}, floats(7, 7, 0, 7, 0, 0, 7)},
		{"a loop that builds a sequence", 15, []part{weight("n", longs(2).in()), node("none = SequenceEmpty"),
			node("list = Loop n _ none", body(inputs("i go s"), nodes("f = CastLike i x", "a = Add x f", "t = SequenceInsert s a"), outputs("go t"))),
			node("y = ConcatFromSequence list", attribute("axis", 0))},
			arrays{"x": floats(1, 5)}, floats(1, 5, 2, 6)},
		{"a map over a sequence", 17, []part{node("parts = SplitToSequence x"), weight("at", longs(-1).in()),
			node("squares = SequenceMap parts", body(inputs("p"), node("q = Mul p p"), outputs("q"))), node("y = SequenceAt squares at")},
			arrays{"x": floats(2, 3)}, floats(9)},
		{"the first branch", 13, either, arrays{"x": floats(1), "c": bools(1)}, floats(-1)},
		{"the second branch", 13, either, arrays{"x": floats(1), "c": bools(0)}, floats(1)},
		{"a fault in the branch not taken", 13, []part{weight("a", floats(1, 2)), weight("b", floats(1, 2, 3)),
			branches("y = If c", []part{outputs("a")}, []part{node("bad = Add a b"), outputs("bad")})}, arrays{"c": bools(1)}, floats(1, 2)},
		{"a scan backwards along columns", 16, []part{weight("zero", floats(0, 0)), node("last y = Scan zero x",
			body(inputs("sum column"), node("next = Add sum column"), outputs("next next")), attribute("num_scan_inputs", 1),
			attribute("scan_input_axes", []int{1}), attribute("scan_input_directions", []int{1}),
			attribute("scan_output_axes", []int{-1}), attribute("scan_output_directions", []int{1}))},
			arrays{"x": floats(1, 2, 3, 4).in(2, 2)}, floats(3, 2, 7, 4).in(2, 2)},
	}
}

func TestControlFlow(t *testing.T) { runExamples(t, controlFlow()) }

func TestLoopEndsWithItsContext(t *testing.T) {
	dev := testenv.CPU(t)
	m := load(t, dev, model(13, inputs("x"), node("y = Loop _ _ x", body(inputs("i go v"), outputs("go v"))), outputs("y")))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	s := ops.NewScope(ctx, dev)
	if _, err := m.Run(s, arrays{"x": floats(1)}.upload(s)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("an endless loop gives %v", err)
	}
	if s.Close(); dev.Memory().Live != 0 {
		t.Errorf("it left %d bytes", dev.Memory().Live)
	}
}

// function defines my.NAME, from a and an optional b to c.
func function(name string, fields ...part) part {
	return field(25, field(1, part(name)), names(4, "a b"), names(5, "c"), field(10, part("my")), slices.Concat(fields...))
}

func step(line string, attributes ...part) part { return field(7, nodeFields(line, attributes...)) }

func TestFunctionsAreInlined(t *testing.T) {
	dev := testenv.CPU(t)
	file := slices.Concat(
		model(13, inputs("x"), scalar("most", 1), outputs("y z"),
			node("y = my.Outer x most", attribute("slope", .5)), node("z = my.Outer x")),
		function("Outer", field(11, attributeFields("slope", 2.)), step("t = my.Leak a", attribute("k", reference("slope"))), step("c = Clip t _ b")),
		// Its own opset has axes as an attribute.
		function("Leak", names(6, "k"), field(9, number(2, 11)),
			step("t = LeakyRelu a", attribute("alpha", reference("k"))), step("c = Unsqueeze t", attribute("axes", []int{0}))),
	)
	wantOutputs(t, dev, load(t, dev, file), arrays{"x": floats(-4, 4)}, arrays{"y": floats(-2, 1).in(1, 2), "z": floats(-8, 4).in(1, 2)})
}

func TestAGraphThatIsPassedToAFunctionKeepsItsOwnNames(t *testing.T) {
	dev, branch := testenv.CPU(t), attribute("then_branch", reference("g"))
	file := slices.Concat(
		model(13, inputs("x yes"), node("t = Neg x"), node("y = my.Outer x yes", attribute("g", []part{node("u = Add t t"), outputs("u")})), outputs("y")),
		function("Outer", names(6, "g"), step("t = Abs a"), step("c = my.Inner t b", attribute("g", reference("g")))),
		function("Inner", names(6, "g"), step("t = Abs a"), step("c = If b", branch, attribute("else_branch", []part{outputs("t")}))),
	)
	m := load(t, dev, file)
	wantOutputs(t, dev, m, arrays{"x": floats(3), "yes": bools(1)}, arrays{"y": floats(-6)})
	wantOutputs(t, dev, m, arrays{"x": floats(3), "yes": bools(0)}, arrays{"y": floats(3)})
}

func TestNodesThatDifferInATensorAreNotMerged(t *testing.T) {
	value := func(v float64) part {
		return field(5, names(1, "v"), field(5, number(1, 1), number(2, f32), field(9, floats(v).bytes())), number(20, 4))
	}
	dev, v := testenv.CPU(t), attribute("value", reference("v"))
	file := slices.Concat(
		model(13, inputs("x"), node("y = my.Fill x", value(1)), node("z = my.Fill x", value(10)), outputs("y z")),
		function("Fill", names(6, "v"), step("one = Constant", v), step("all = ConstantOfShape a", v), step("c = Add all one")),
	)
	wantOutputs(t, dev, load(t, dev, file), arrays{"x": longs(1)}, arrays{"y": floats(2), "z": floats(20)})
}

func TestNestingAndSizeAreLimited(t *testing.T) {
	nested := func(depth int) part {
		graph := []part{outputs("x")}
		for range depth {
			graph = []part{branches("y = If c", graph, []part{outputs("x")}), outputs("y")}
		}
		return model(13, append(graph, inputs("c x"))...)
	}
	dev := testenv.CPU(t)
	wantOutputs(t, dev, load(t, dev, nested(32)), arrays{"c": bools(1), "x": floats(5)}, arrays{"y": floats(5)})

	calling := model(13, inputs("x"), node("y = my.F0 x"), outputs("y"))
	for _, c := range []struct {
		file part
		want string
	}{
		{nested(33), "nested deeper than the limit of 32"},
		{slices.Concat(calling, function("F0", step("c = my.F0 a"))), "nested deeper than the limit of 32"},
		{repeating(30, nil, step("c = Identity a")), "more than the limit of 1048576 nodes"},
	} {
		_, err := onnx.Stat(t.Context(), bytes.NewReader(c.file))
		wantError(t, err, c.want)
	}
}
