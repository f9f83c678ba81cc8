// Package plan runs a graph, as compiled segments with eager nodes between them.
//
// Values that follow from constants and shapes alone are arrays, which the host computes
// while a segment is traced. So a later run with the same shapes does none of that arithmetic.
// Where a shape depends on data, a segment ends, and the next one begins by reading that data.
package plan

import (
	"slices"

	"github.com/weftgpu/weft/onnx/internal/graph"
	"github.com/weftgpu/weft/onnx/internal/operator"
	"github.com/weftgpu/weft/tensor"
)

// A Plan is a graph cut into steps. It is safe to share between goroutines.
type Plan struct {
	inputs  []*graph.Value // the graph's, and then those that it captures
	outputs []*graph.Value
	steps   []*step
}

// A step is a segment of nodes that are compiled together, or one eager node.
type step struct {
	nodes           []*graph.Node
	reads           []*graph.Value // the inputs that the host must know first
	inputs, outputs []*graph.Value // those that cross its bounds, constants aside
	lastUses        []*graph.Value // the values that no later step needs

	segment *segment // nil if the node is eager
	bodies  []*Plan  // of an eager node
}

// New plans a graph. The host is a CPU device, for the arithmetic on arrays.
func New(g *graph.Graph, host *tensor.Device) *Plan { return newPlan(g, host, false) }

// NewPerNode is [New] with each node as a step of its own, for timing.
func NewPerNode(g *graph.Graph, host *tensor.Device) *Plan { return newPlan(g, host, true) }

func newPlan(g *graph.Graph, host *tensor.Device, perNode bool) *Plan {
	onHost := hostNodes(g)
	p := &Plan{inputs: slices.Concat(g.Inputs, g.Captures()), outputs: g.Outputs, steps: cut(g, onHost, perNode)}
	p.connect()
	for _, st := range p.steps {
		if n := st.nodes[0]; n.Kernel.Traits.Has(operator.Eager) {
			for _, body := range n.Bodies {
				st.bodies = append(st.bodies, New(body, host))
			}
		} else {
			st.segment = newSegment(st, host, onHost)
		}
	}
	return p
}

// hostNodes returns the nodes that run on the host whenever it knows their inputs: the cheap
// ones, and those whose results decide a shape.
func hostNodes(g *graph.Graph) map[*graph.Node]bool {
	onHost, wanted := map[*graph.Node]bool{}, map[*graph.Value]bool{}
	for _, n := range slices.Backward(g.Nodes) {
		k := n.Kernel
		isWanted := slices.ContainsFunc(n.Out, func(v *graph.Value) bool { return wanted[v] })
		onHost[n] = !k.Traits.Has(operator.Eager) && (isWanted || k.Traits.Has(operator.Cheap))
		for i, v := range n.In {
			if slices.Contains(k.Host, i) || isWanted && !k.Traits.Has(operator.ShapeOnly|operator.Eager) {
				wanted[v] = true
			}
		}
	}
	return onHost
}

// cut divides a graph's nodes into steps.
func cut(g *graph.Graph, onHost map[*graph.Node]bool, perNode bool) (steps []*step) {
	var current *step
	madeIn, known := map[*graph.Value]*step{}, map[*graph.Value]bool{nil: true}
	isUnknown := func(v *graph.Value) bool { return !known[v] && v.Constant.Array == nil }
	for _, n := range g.Nodes {
		var reads []*graph.Value
		for i, v := range n.In {
			if slices.Contains(n.Kernel.Host, i) && isUnknown(v) && !v.IsConstant() {
				reads, known[v] = append(reads, v), true
			}
		}
		isEager := n.Kernel.Traits.Has(operator.Eager)
		if current == nil || isEager || perNode || slices.ContainsFunc(reads, func(v *graph.Value) bool { return madeIn[v] == current }) {
			current = &step{}
			steps = append(steps, current)
		}
		current.nodes, current.reads = append(current.nodes, n), append(current.reads, reads...)
		givesArrays := n.Kernel.Traits.Has(operator.ShapeOnly) || onHost[n] && !slices.ContainsFunc(n.In, isUnknown)
		for _, v := range n.Out {
			madeIn[v], known[v] = current, givesArrays
		}
		if isEager {
			current = nil
		}
	}
	return steps
}

// connect finds the values that pass between steps, and the last step that needs each.
func (p *Plan) connect() {
	needed := map[*graph.Value]bool{} // by the steps after the present one
	for _, v := range p.outputs {
		needed[v] = true
	}
	for _, st := range slices.Backward(p.steps) {
		seen := map[*graph.Value]bool{}
		for _, n := range st.nodes {
			for v := range n.Reads() {
				if !seen[v] && !v.IsConstant() {
					st.inputs, seen[v] = append(st.inputs, v), true
				}
			}
			for _, v := range n.Out {
				if seen[v] = true; needed[v] {
					st.outputs = append(st.outputs, v)
				}
			}
		}
		for _, v := range st.inputs {
			if !needed[v] {
				st.lastUses, needed[v] = append(st.lastUses, v), true
			}
		}
	}
}

// Close frees the plan's compiled programs.
func (p *Plan) Close() {
	for _, st := range p.steps {
		if st.segment != nil {
			st.segment.close()
		}
		for _, body := range st.bodies {
			body.Close()
		}
	}
}
