package graph

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weftgpu/weft/onnx/internal/operator"
	"github.com/weftgpu/weft/onnx/internal/wire"
)

// inline adds the nodes of a function in place of a call, and returns its outputs.
func (b *builder) inline(caller *namespace, f *wire.Function, call *wire.Node, inputs []*Value) ([]*Value, error) {
	if len(inputs) > len(f.Inputs) || len(call.Outputs) > len(f.Outputs) {
		return nil, fmt.Errorf("%s: the function has only %d inputs and %d outputs", operator.Label(call), len(f.Inputs), len(f.Outputs))
	}
	ns := &namespace{
		target: caller.target, depth: caller.depth + 1,
		opsets: maps.Clone(caller.opsets), arguments: map[string]*wire.Attribute{}, values: map[string]*Value{},
	}
	maps.Copy(ns.opsets, f.Opsets)
	for _, a := range f.Defaults {
		ns.arguments[a.Name] = a
	}
	for _, a := range call.Attributes {
		if ns.arguments[a.Name] == nil && !slices.Contains(f.Attributes, a.Name) {
			b.lacks("attribute %s of %v", a.Name, f.ID)
		}
		ns.arguments[a.Name] = a
	}
	for i, name := range f.Inputs {
		if ns.values[name] = nil; i < len(inputs) {
			ns.values[name] = inputs[i]
		}
	}
	return b.body(ns, f.Nodes, f.Outputs)
}

// bind returns a node as it is in one call of the function that it belongs to, if any: with
// the call's attributes, and without the inputs and attributes that the call leaves out.
func (ns *namespace) bind(n *wire.Node, inputs []*Value) *wire.Node {
	if ns.arguments == nil {
		return n
	}
	bound := *n
	bound.Inputs, bound.Attributes = slices.Clone(n.Inputs), nil
	for i, v := range inputs {
		if v == nil {
			bound.Inputs[i] = ""
		}
	}
	for _, a := range n.Attributes {
		if a.Reference == "" {
			bound.Attributes = append(bound.Attributes, a)
		} else if argument := ns.arguments[a.Reference]; argument != nil {
			renamed := *argument
			renamed.Name = a.Name
			bound.Attributes = append(bound.Attributes, &renamed)
		}
	}
	return &bound
}
