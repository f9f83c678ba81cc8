// Package graph turns a parsed model into a graph of kernels, and optimises that.
//
// [Build] resolves names, inlines functions and finds what is not supported, all without a
// device. [Graph.Optimize] then brings in the constants, folds them, and fuses patterns.
package graph

import (
	"iter"
	"slices"

	"github.com/weftgpu/weft/onnx/internal/operator"
	"github.com/weftgpu/weft/onnx/internal/wire"
)

// A Graph lists its nodes so that each comes after those that it reads from.
type Graph struct {
	Inputs, Outputs []*Value
	Nodes           []*Node

	packed []*operator.Packed // in the outermost graph, for all
}

// A Value is an edge. A subgraph may use those of the graphs around it. Among a
// node's inputs, nil stands for one that is left out.
type Value struct {
	// Constant holds the value if it is known before any run.
	Constant operator.Value

	stored   *wire.Tensor // where a constant comes from
	producer *Node
	uses     int // by nodes and as an output, in all graphs
}

// IsConstant reports whether v is known before any run.
func (v *Value) IsConstant() bool { return v != nil && !v.Constant.IsZero() }

// A Node is a kernel with its inputs and outputs.
type Node struct {
	Name, Operator string
	Kernel         *operator.Kernel
	In, Out        []*Value
	Bodies         []*Graph

	source *wire.Node // which has the attributes
	opset  int
}

// Reads yields the values that a node needs: its inputs, and those that its subgraphs capture.
func (n *Node) Reads() iter.Seq[*Value] {
	reads := slices.DeleteFunc(slices.Clone(n.In), func(v *Value) bool { return v == nil })
	for _, body := range n.Bodies {
		reads = append(reads, body.Captures()...)
	}
	return slices.Values(reads)
}

// Captures returns the values that g uses and does not define, constants aside. It is for a graph
// that has been optimised, since until then its constants are not loaded.
func (g *Graph) Captures() (captures []*Value) {
	known := map[*Value]bool{nil: true}
	define := func(values []*Value) {
		for _, v := range values {
			known[v] = true
		}
	}
	use := func(values iter.Seq[*Value]) {
		for v := range values {
			if !known[v] && !v.IsConstant() {
				captures, known[v] = append(captures, v), true
			}
		}
	}
	define(g.Inputs)
	for _, n := range g.Nodes {
		use(n.Reads())
		define(n.Out)
	}
	use(slices.Values(g.Outputs))
	return captures
}

// all yields g and the graphs inside it, outer ones first.
func (g *Graph) all(yield func(*Graph) bool) {
	for pending := []*Graph{g}; len(pending) > 0 && yield(pending[0]); pending = pending[1:] {
		for _, n := range pending[0].Nodes {
			pending = append(pending, n.Bodies...)
		}
	}
}

// uses yields a value for each of its uses, in g and the graphs inside it.
func (g *Graph) uses(yield func(*Value) bool) {
	stopsIn := func(list []*Value) bool {
		return slices.ContainsFunc(list, func(v *Value) bool { return v != nil && !yield(v) })
	}
	for g := range g.all {
		if stopsIn(g.Outputs) || slices.ContainsFunc(g.Nodes, func(n *Node) bool { return stopsIn(n.In) }) {
			return
		}
	}
}

// prune drops the nodes that no output depends on, and counts the uses of each value that remains.
func (g *Graph) prune() {
	for v := range g.uses {
		v.uses = 0
	}
	for g := range g.all {
		for _, n := range g.Nodes {
			for _, v := range n.Out {
				v.uses = 0
			}
		}
	}
	g.keepLive()
}

// keepLive goes backwards, so that all the uses of a node's outputs are counted before it is reached.
func (g *Graph) keepLive() {
	mark := func(values []*Value) {
		for _, v := range values {
			if v != nil {
				v.uses++
			}
		}
	}
	mark(g.Outputs)
	for i, n := range slices.Backward(g.Nodes) {
		if !slices.ContainsFunc(n.Out, func(v *Value) bool { return v.uses > 0 }) {
			g.Nodes[i] = nil
			continue
		}
		mark(n.In)
		for _, body := range n.Bodies {
			body.keepLive()
		}
	}
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n *Node) bool { return n == nil })
}
