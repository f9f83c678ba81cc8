package cpu

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

const (
	// minHoistRepeats is how many elements must share a value for it to be kept
	// in memory, and not computed for each.
	minHoistRepeats = 4

	// minHoistElements is the size below which an op cannot repay another phase.
	minHoistElements = 1 << 12
)

// hoist is loop-invariant code motion. Each part of an expression that reads only
// broadcast inputs, as a batch norm's 1/√variance does, gets a phase of its own
// over its few distinct values. Hoist returns what is left, and its operands.
// The last operand is the output.
func (k *kernel) hoist(expr ir.Expr, operands []operand) (ir.Expr, []operand) {
	out := len(operands) - 1
	if out == 0 || operands[0].Len() < minHoistElements {
		return expr, operands
	}
	shapes, hoisted := distinctShapes(expr, operands), 0
	rest := extraction{expr: expr, operands: operands}
	rest.replace = func(node uint8) (operand, bool) {
		distinct, full := &shapes[node], len(operands)+hoisted == ir.MaxOperands
		if full || expr[node].Func.Row().Arity == 0 || distinct.Len() > operands[0].Len()/minHoistRepeats {
			return operand{}, false
		}
		part := extraction{expr: expr, operands: slices.Clone(operands[:out])}
		for i := range part.operands {
			part.operands[i].Dims = distinct.Dims
		}
		values := k.temporary(expr[node].DType, distinct.Shape()...)
		k.planTiledMap(part.of(node), append(part.inputs, values))
		values.Layout, _ = values.BroadcastTo(operands[0].Shape()...)
		hoisted++
		return values, true
	}
	if remaining := rest.of(uint8(len(expr) - 1)); hoisted > 0 {
		return remaining, append(rest.inputs, operands[out])
	}
	return expr, operands
}

// distinctShapes returns for each node the inputs' shape, with 1 for the axes
// along which the node does not vary.
func distinctShapes(expr ir.Expr, inputs []operand) []layout.Layout {
	shapes := make([]layout.Layout, len(expr))
	for i, node := range expr {
		dims := slices.Repeat([]int{1}, inputs[0].Rank)
		for a := range dims {
			if node.Func == ir.Input && inputs[node.Args[0]].Strides[a] != 0 {
				dims[a] = inputs[0].Dims[a]
			}
			for _, arg := range node.Args[:node.Func.Row().Arity] {
				dims[a] = max(dims[a], shapes[arg].Dims[a])
			}
		}
		shapes[i] = layout.Dense(dims...)
	}
	return shapes
}

// An extraction copies the part of an expression that leads to one node.
type extraction struct {
	expr     ir.Expr
	operands []operand
	replace  func(node uint8) (operand, bool) // if not nil, it may give an input in place of a node

	builder ir.Builder
	inputs  []operand // of the copy
	copies  map[uint8]uint8
}

func (e *extraction) of(node uint8) ir.Expr {
	e.copies = map[uint8]uint8{}
	return e.builder.Expr(e.add(node))
}

func (e *extraction) add(i uint8) uint8 {
	if _, done := e.copies[i]; !done {
		e.copies[i] = e.builder.Add(e.translate(i))
	}
	return e.copies[i]
}

func (e *extraction) translate(i uint8) ir.Node {
	node := e.expr[i]
	if node.Func == ir.Input {
		return e.input(e.operands[node.Args[0]], node)
	}
	if e.replace != nil {
		if o, ok := e.replace(i); ok {
			return e.input(o, node)
		}
	}
	for a := range node.Func.Row().Arity {
		node.Args[a] = e.add(node.Args[a])
	}
	return node
}

// input returns a node that reads o in place of another.
func (e *extraction) input(o operand, replaced ir.Node) ir.Node {
	e.inputs = append(e.inputs, o)
	return ir.Node{Func: ir.Input, DType: replaced.DType, Args: [3]uint8{uint8(len(e.inputs) - 1)}}
}
