package plan

import (
	"slices"

	"github.com/weftgpu/weft/onnx/internal/graph"
	"github.com/weftgpu/weft/onnx/internal/operator"
	"github.com/weftgpu/weft/ops"
)

// bindings hold what one run has computed.
type bindings map[*graph.Value]operator.Value

func (b bindings) get(values []*graph.Value) []operator.Value {
	results := make([]operator.Value, len(values))
	for i, v := range values {
		if results[i] = b[v]; v.IsConstant() {
			results[i] = v.Constant
		}
	}
	return results
}

func (b bindings) set(values []*graph.Value, to []operator.Value) {
	for i, v := range values {
		b[v] = to[i]
	}
}

// An Observer is called after each step, with its nodes.
type Observer func(nodes []*graph.Node) error

// Run returns the graph's outputs, which belong to parent. The observer may be nil.
func (p *Plan) Run(parent *ops.Scope, inputs []operator.Value, observe Observer) ([]operator.Value, error) {
	s := parent.Child()
	defer s.Close()
	b := bindings{}
	for i, v := range p.inputs {
		b[v] = inputs[i].RetainIn(s)
	}
	for _, st := range p.steps {
		if err := st.run(s, b); err != nil {
			return nil, err
		}
		for _, v := range st.lastUses {
			b[v].Release()
		}
		if observe != nil {
			if err := observe(st.nodes); err != nil {
				return nil, err
			}
		}
	}
	outputs := b.get(p.outputs)
	for i, v := range outputs {
		outputs[i] = v.RetainIn(parent)
	}
	return outputs, nil
}

func (st *step) run(s *ops.Scope, b bindings) error {
	for _, v := range st.reads {
		array, err := b[v].ToHost(operator.Context(s))
		if err != nil {
			return err
		}
		if b[v].Tensor != nil {
			b[v].Release()
		}
		b[v] = array
	}
	if st.segment != nil {
		outputs, err := st.segment.run(s, b.get(st.inputs))
		if err == nil {
			b.set(st.outputs, outputs)
		}
		return err
	}
	n := st.nodes[0]
	bodies := make([]operator.Body, len(st.bodies))
	for i, body := range st.bodies {
		captures := b.get(body.inputs[len(n.Bodies[i].Inputs):])
		bodies[i] = func(s *ops.Scope, inputs []operator.Value) ([]operator.Value, error) {
			return body.Run(s, slices.Concat(inputs, captures), nil)
		}
	}
	outputs, err := n.Kernel.Run(s, b.get(n.In), bodies)
	if err == nil {
		b.set(n.Out, outputs)
	}
	return err
}
