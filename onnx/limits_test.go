package onnx_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/onnx"
)

// repeating returns a model that calls a function with some fields 2^levels times, and hands it any attribute k.
func repeating(levels int, k part, fields ...part) part {
	file := slices.Concat(model(13, inputs("x"), node("y = my.F0 x", k), outputs("y")), function(fmt.Sprint("F", levels), append(fields, names(6, "k"))...))
	for i := range levels {
		call, k := fmt.Sprintf(" = my.F%d ", i+1), attribute("k", reference("k"))
		file = append(file, function(fmt.Sprint("F", i), names(6, "k"), step("t"+call+"a", k), step("c"+call+"t", k))...)
	}
	return file
}

func TestInliningCannotMultiplyWhatIsLarge(t *testing.T) {
	long, copying := strings.Repeat("n", 1<<20), step("c = Identity a")
	branch := []part{weight(long, floats()), outputs("a")}
	for name, file := range map[string]part{
		"a name":      repeating(10, nil, copying, step("t = Mystery a", field(3, part(long)))),
		"a signature": repeating(10, nil, copying, names(4, long)),
		"an argument": repeating(10, attribute("k", long), copying, step("t = Mystery a", attribute("k", reference("k")))),
		"a subgraph":  repeating(10, nil, step("c = If a", attribute("then_branch", branch), attribute("else_branch", branch))),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := onnx.Stat(t.Context(), bytes.NewReader(file))
			wantError(t, err, "more than the limit of 1048576 nodes")
		})
	}
}

// A readerThatEnds calls a function once it has been read to its end.
type readerThatEnds func()

func (end readerThatEnds) Read([]byte) (int, error) {
	end()
	return 0, io.EOF
}

func TestInliningEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := io.MultiReader(bytes.NewReader(repeating(10, nil, step("c = Neg a"))), readerThatEnds(cancel))
	if _, err := onnx.Stat(ctx, r); !errors.Is(err, context.Canceled) {
		t.Errorf("it gives %v", err)
	}
}

func TestAnEmptyTensorIsNotFoldedIntoAVastOne(t *testing.T) {
	// The division makes a tensor on the device, whose memory can be seen.
	dev := testenv.CPU(t)
	load(t, dev, model(11, weight("none", floats().in(0, 1<<24)), weight("w", waves(0, 64, 1, 1)), node("empty = Div none w"),
		node("y = ReduceSum empty", attribute("axes", []int{0, 1})), outputs("y")))
	if peak := dev.Memory().Peak; peak > 1<<20 {
		t.Errorf("loading took %d bytes", peak)
	}
}

func TestFoldingCannotReadWithoutEnd(t *testing.T) {
	const count = 1000
	parts, sums := []part{weight("w", waves(0, 1<<17))}, ""
	for i := range count {
		sums += fmt.Sprint(" s", i)
		parts = append(parts, node(fmt.Sprint("s", i, " = ReduceSum w")))
	}
	dev := testenv.CPU(t)
	if runs := operatorsRun(t, dev, example{opset: 13, parts: append(parts, node("y = Sum"+sums))}); runs != "ReduceSum Sum" {
		t.Errorf("it runs %q, so loading has read the weights %d times", runs, count)
	}
}
