package graph

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weftgpu/weft/onnx/internal/operator"
	"github.com/weftgpu/weft/onnx/internal/wire"
)

// An invocation is one call of a function.
type invocation struct {
	// arguments has an entry for each attribute that the function declares, which is nil if it has no value.
	arguments map[string]*wire.Attribute

	// origins holds the namespace in which each graph among the arguments was written, and whose names it uses.
	origins map[*wire.Graph]*namespace
}

// inline adds the nodes of a function in place of a call, and returns its outputs.
func (b *builder) inline(caller *namespace, f *wire.Function, call *wire.Node, inputs []*Value) ([]*Value, error) {
	if len(inputs) > len(f.Inputs) || len(call.Outputs) > len(f.Outputs) {
		return nil, fmt.Errorf("%s: the function has only %d inputs and %d outputs", operator.Label(call), len(f.Inputs), len(f.Outputs))
	}
	ns := &namespace{
		target: caller.target, depth: caller.depth + 1, opset: cmp.Or(f.Opsets[""], caller.opset),
		invocation: b.invoke(caller, f, call), values: map[string]*Value{},
	}
	for i, name := range f.Inputs {
		if ns.values[name] = nil; i < len(inputs) {
			ns.values[name] = inputs[i]
		}
	}
	return b.body(ns, f.Nodes, f.Outputs)
}

func (b *builder) invoke(caller *namespace, f *wire.Function, call *wire.Node) *invocation {
	arguments, origins := map[string]*wire.Attribute{}, map[*wire.Graph]*namespace{}
	for _, name := range f.Attributes {
		arguments[name] = nil
	}
	for _, a := range f.Defaults {
		arguments[a.Name] = a
	}
	for _, a := range call.Attributes {
		if _, declared := arguments[a.Name]; !declared {
			b.lacks("attribute %s of %v", a.Name, f.ID)
		}
		if arguments[a.Name] = a; a.Graph != nil {
			origins[a.Graph] = caller.originOf(a.Graph)
		}
	}
	return &invocation{arguments, origins}
}

// originOf returns the namespace around a graph that a node of ns has as an attribute.
func (ns *namespace) originOf(g *wire.Graph) *namespace {
	if ns.invocation == nil {
		return ns
	}
	return cmp.Or(ns.invocation.origins[g], ns)
}

// bind returns a node as it is in one call of the function that it belongs to, if any: with
// the call's attributes, and without the inputs and attributes that the call leaves out.
func (ns *namespace) bind(n *wire.Node, inputs []*Value) (*wire.Node, error) {
	bound := *n
	bound.Inputs, bound.Attributes = slices.Clone(n.Inputs), nil
	for i, v := range inputs {
		if v == nil {
			bound.Inputs[i] = ""
		}
	}
	for _, a := range n.Attributes {
		switch {
		case a.Reference == "":
			bound.Attributes = append(bound.Attributes, a)
		case ns.invocation == nil:
			return nil, fmt.Errorf("%s takes its attribute %s from a caller, but is in no function", operator.Label(n), a.Name)
		case ns.invocation.arguments[a.Reference] != nil:
			renamed := *ns.invocation.arguments[a.Reference]
			renamed.Name = a.Name
			bound.Attributes = append(bound.Attributes, &renamed)
		}
	}
	return &bound, nil
}
