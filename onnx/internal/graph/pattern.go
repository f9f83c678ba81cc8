package graph

// This file holds what patterns are written with. A pattern is matched backwards from its
// last node. Every helper takes nil for "no match" and passes it on, so a pattern reads as a
// formula with one test at its end.

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/onnx/internal/operator"
	"github.com/weftgpu/weft/onnx/internal/wire"
)

// A rewrite changes a node that ends some pattern into one that does the work of all its nodes.
// It returns any new nodes that have to come first. Those that are no longer needed are pruned later.
type rewrite func(n *Node) (before []*Node)

// rewrites lists the patterns. Products take in their bias and activation without one, in Compile.
var rewrites = []rewrite{fuseNorm, fuseNormWeights, fuseGELU, fuseSiLU, fuseAttention, fuseBatchNorm, fuseDequantizedProduct, prepareWeights}

func (g *Graph) rewrite(r rewrite) {
	g.prune()
	for g := range g.all {
		nodes := make([]*Node, 0, len(g.Nodes))
		for _, n := range g.Nodes {
			nodes = append(append(nodes, r(n)...), n)
		}
		g.Nodes = nodes
	}
}

// become turns n into a fused operator. Its name starts with "Fused", so that no other pattern takes it for one of ONNX's.
func (n *Node) become(name string, k *operator.Kernel, inputs ...*Value) {
	n.Operator, n.Kernel, n.In = "Fused"+name, k, inputs
	k.Label = operator.Label(&wire.Node{Name: n.Name, Operator: wire.OperatorID{Type: n.Operator}})
}

// from returns the node that gives v as its first output, if that is of a given operator.
func from(v *Value, operator string) *Node {
	if v == nil || v.producer == nil || v.producer.Operator != operator || v.producer.Out[0] != v {
		return nil
	}
	return v.producer
}

// only is from for a value that has one use, and so need not be kept once that is fused.
func only(v *Value, operator string) *Node {
	if v == nil || v.uses != 1 {
		return nil
	}
	return from(v, operator)
}

func (n *Node) input(i int) *Value {
	if n == nil || i >= len(n.In) {
		return nil
	}
	return n.In[i]
}

// attribute returns one of n's, or an empty one.
func (n *Node) attribute(name string) (a *wire.Attribute, ok bool) {
	if n != nil {
		a = n.source.Attribute(name)
	}
	if a == nil {
		return &wire.Attribute{}, false
	}
	return a, true
}

// either matches the two inputs of a commutative node in both orders. It returns the
// first that f makes something of, and the other input.
func either[T comparable](n *Node, f func(*Value) T) (match T, other *Value) {
	var none T
	for i := range 2 {
		if n != nil && len(n.In) == 2 {
			if match := f(n.In[i]); match != none {
				return match, n.In[1-i]
			}
		}
	}
	return none, nil
}

// scalar returns the number of a constant float that has no axes.
func scalar(v *Value) (number float64, ok bool) {
	if !v.IsConstant() || len(v.Constant.Shape()) > 0 {
		return 0, false
	}
	return v.Constant.Number()
}

// equals reports whether v is a scalar that holds a number, but for rounding.
func equals(v *Value, want float64) bool {
	got, ok := scalar(v)
	if !ok || !v.Constant.DType().IsFloat() || v.Constant.DType() == dtype.F64 {
		return ok && math.Abs(got-want) <= 1e-15*math.Abs(want)
	}
	return math.Abs(got-element.Round(v.Constant.DType(), want)) <= 2e-7*math.Abs(want)
}

// beside returns the other input of a commutative node of some operator, of which one input equals a number.
func beside(v *Value, operator string, number float64) *Value {
	_, other := either(from(v, operator), func(v *Value) bool { return equals(v, number) })
	return other
}

// powerOf returns x if v is x to the power n, which is 2 or 3.
func powerOf(v *Value, n float64) *Value {
	if pow := from(v, "Pow"); equals(pow.input(1), n) {
		return pow.In[0]
	}
	product := from(v, "Mul")
	if n == 2 && product.input(0) == product.input(1) {
		return product.input(0)
	}
	if n == 3 {
		if x, other := either(product, func(v *Value) *Value { return powerOf(v, 2) }); x == other {
			return x
		}
	}
	return nil
}
