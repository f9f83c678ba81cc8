// Package operator implements ONNX's operators on package ops.
//
// Each operator is a row of one table. At load, the row's build function reads a node's
// attributes, by the rules of the node's opset, and returns the function that runs it.
package operator

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/weftgpu/weft/onnx/internal/wire"
)

// The opsets of the default domain that the table covers.
const (
	FirstOpset = 7
	LastOpset  = 29
)

// A row defines an operator.
type row struct {
	since  int // the opset that brought it in, if that is after the first
	in     arity
	out    int // the most outputs, if more than one
	host   []int
	traits Traits
	build  func(n *node) function
}

// An arity is the least and the most inputs.
type arity [2]int

const many = math.MaxInt

// plain is the build function of an operator that has no attributes.
func plain(f function) func(*node) function { return func(*node) function { return f } }

var table = sync.OnceValue(func() map[string]row {
	rows := map[string]row{}
	for _, family := range []func() map[string]row{
		unaryRows, activationRows, binaryRows, creationRows, randomRows, shapeRows, rearrangingRows, indexRows, scatterRows,
		selectionRows, reductionRows, cumulativeRows, productRows, convolutionRows, poolRows, normRows, resizeRows, samplingRows,
		detectionRows, attentionRows, transformerRows, recurrentRows, lossRows, quantizationRows, controlRows, sequenceRows,
		fourierRows,
	} {
		maps.Copy(rows, family())
	}
	return rows
})

// rowOf looks an operator up. Of the other domains there is one operator, which has no opsets.
func rowOf(id wire.OperatorID) (r row, known bool) {
	switch {
	case id.Domain == "":
		r, known = table()[id.Type]
	case id.Domain == "com.microsoft" && id.Type == "MatMulNBits":
		r, known = row{in: arity{3, 6}, traits: widens, build: matMulNBits}, true
	}
	return r, known
}

// New returns the kernel of a node, given the default domain's opset. If the node asks for something
// that is not supported, it returns phrases that name each such thing. An error means that
// the node is malformed.
func New(n *wire.Node, opset int) (k *Kernel, unsupported []string, err error) {
	name := n.Operator.String()
	r, known := rowOf(n.Operator)
	if !known {
		return nil, []string{"operator " + name}, nil
	}
	if opset < r.since {
		return nil, []string{fmt.Sprintf("operator %s in opset %d, which is before it came in", name, opset)}, nil
	}
	k = &Kernel{Label: Label(n), Traits: r.traits, Host: r.host, Outputs: countNamed(n.Outputs)}
	reader := &node{Node: n, opset: opset, kernel: k, in: r.in, read: map[string]bool{}}
	k.function = r.build(reader)
	reader.finish(cmp.Or(r.out, 1))
	if reader.err != nil {
		return nil, nil, fmt.Errorf("%s: %w", k.Label, reader.err)
	}
	return k, reader.unsupported, nil
}

// Label names a node for people: by its operator, and its own name or else its first output's.
func Label(n *wire.Node) string { return fmt.Sprintf("%v %q", n.Operator, Name(n)) }

// Name returns a node's name, or else that of its first output.
func Name(n *wire.Node) string { return cmp.Or(n.Name, cmp.Or(n.Outputs...)) }

// countNamed counts some inputs or outputs, without those at the end that are left out.
func countNamed(names []string) int {
	for i, name := range slices.Backward(names) {
		if name != "" {
			return i + 1
		}
	}
	return 0
}
