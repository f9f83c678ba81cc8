package graph

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/onnx/internal/operator"
	"github.com/weftgpu/weft/onnx/internal/wire"
)

// A Survey is what [Build] has found in a model.
type Survey struct {
	Inputs      []wire.ValueInfo // without those that are initializers
	Operators   map[string]int   // how many nodes each has, with functions inlined
	Unsupported []string         // sorted phrases, such as "operator StringSplit"
}

// Build returns a model's graph, which can run only if the survey lists nothing as unsupported.
func Build(ctx context.Context, m *wire.Model) (*Graph, Survey, error) {
	b := &builder{
		ctx: ctx, functions: map[wire.OperatorID]*wire.Function{}, constants: map[*wire.Tensor]*Value{},
		operators: map[string]int{}, unsupported: map[string]bool{},
	}
	for _, f := range m.Functions {
		b.functions[f.ID] = f
	}
	top := *m.Graph
	initialized := map[string]bool{}
	for _, t := range top.Initializers {
		initialized[t.Name] = true
	}
	top.Inputs = slices.DeleteFunc(slices.Clone(top.Inputs), func(v wire.ValueInfo) bool { return initialized[v.Name] })
	b.checkDeclared("input", top.Inputs)
	b.checkDeclared("output", top.Outputs)
	g, err := b.graph(&top, &namespace{opset: m.Opsets[""]}, 0)
	return g, Survey{top.Inputs, b.operators, slices.Sorted(maps.Keys(b.unsupported))}, err
}

type builder struct {
	ctx         context.Context
	functions   map[wire.OperatorID]*wire.Function
	constants   map[*wire.Tensor]*Value
	operators   map[string]int
	unsupported map[string]bool
	nodes       int // built so far
	waiting     int // nodes whose inputs are being built
}

func (b *builder) lacks(format string, args ...any) {
	b.unsupported[fmt.Sprintf(format, args...)] = true
}

// checkDeclared checks the types of the model's own inputs or outputs.
func (b *builder) checkDeclared(role string, values []wire.ValueInfo) {
	for _, v := range values {
		switch {
		case v.Container != "":
			b.lacks("%s %q, which is a %s", role, v.Name, v.Container)
		case v.Type != 0 && v.Type.DType() == 0:
			b.lacks("%s %q of type %v", role, v.Name, v.Type)
		case len(v.Shape) > layout.MaxRank:
			b.lacks("%s %q of more than %d axes", role, v.Name, layout.MaxRank)
		}
	}
}

func (b *builder) graph(source *wire.Graph, outer *namespace, depth int) (*Graph, error) {
	if err := b.count(sizeOfGraph(source)); err != nil {
		return nil, err
	}
	g := &Graph{}
	ns := &namespace{outer: outer, target: g, depth: depth, opset: outer.opset, invocation: outer.invocation, values: map[string]*Value{}}
	if source.HasSparse {
		b.lacks("sparse initializers")
	}
	for _, t := range source.Initializers {
		ns.values[t.Name] = b.constant(t)
	}
	for _, input := range source.Inputs {
		ns.values[input.Name] = &Value{}
		g.Inputs = append(g.Inputs, ns.values[input.Name])
	}
	outputs := make([]string, len(source.Outputs))
	for i, output := range source.Outputs {
		outputs[i] = output.Name
	}
	var err error
	if g.Outputs, err = b.body(ns, source.Nodes, outputs); err == nil && slices.Contains(g.Outputs, nil) {
		err = errors.New("an output of a graph has no value")
	}
	return g, err
}

// body builds the nodes of a graph or a function, and returns its outputs.
func (b *builder) body(ns *namespace, nodes []*wire.Node, outputs []string) ([]*Value, error) {
	if ns.depth > wire.MaxNesting {
		return nil, wire.ErrNesting
	}
	ns.producers, ns.started = map[string]*wire.Node{}, map[*wire.Node]bool{}
	for _, n := range nodes {
		for _, name := range n.Outputs {
			if _, defined := ns.values[name]; name != "" && (defined || ns.producers[name] != nil) {
				return nil, fmt.Errorf("%s defines %q a second time", operator.Label(n), name)
			}
			ns.producers[name] = n
		}
	}
	for _, n := range nodes {
		if !ns.started[n] {
			if err := b.node(ns, n); err != nil {
				return nil, err
			}
		}
	}
	return b.resolveAll(ns, outputs)
}

func (b *builder) node(ns *namespace, source *wire.Node) error {
	ns.started[source] = true
	b.waiting++
	defer func() { b.waiting-- }()
	inputs, err := b.resolveAll(ns, source.Inputs)
	if err != nil {
		return err
	}
	outputs, err := b.apply(ns, source, inputs)
	for i, name := range source.Outputs {
		if ns.values[name] = (&Value{}); i < len(outputs) { // an unsupported node has none
			ns.values[name] = outputs[i]
		}
	}
	return err
}

// apply adds a node whose inputs are built, and returns its outputs.
func (b *builder) apply(ns *namespace, source *wire.Node, inputs []*Value) ([]*Value, error) {
	bound, err := ns.bind(source, inputs)
	if err != nil {
		return nil, err
	}
	f := b.functions[source.Operator]
	if err := b.count(max(sizeOfNode(source), sizeOfNode(bound)) + sizeOfFunction(f)); err != nil {
		return nil, err
	}
	if f != nil {
		return b.inline(ns, f, bound, inputs)
	}
	return b.kernel(ns, bound, inputs)
}

// kernel adds a node of an operator that is no function of the model's, and returns its outputs.
func (b *builder) kernel(ns *namespace, source *wire.Node, inputs []*Value) ([]*Value, error) {
	id, opset := source.Operator, ns.opset
	b.operators[id.String()]++
	switch {
	case id.Domain != "": // which the default domain's opset has no say in
	case opset == 0:
		return nil, wire.Missing("opset")
	case opset < operator.FirstOpset || opset > operator.LastOpset:
		b.lacks("opset %d (only %d to %d are)", opset, operator.FirstOpset, operator.LastOpset)
		return nil, nil
	}
	k, unsupported, err := operator.New(source, opset)
	for _, phrase := range unsupported {
		b.unsupported[phrase] = true
	}
	switch {
	case k == nil:
		return nil, err
	case k.Constant != nil:
		return []*Value{b.constant(k.Constant)}, nil
	case id.Type == "Identity":
		return inputs[:1], nil
	}
	n := &Node{Name: operator.Name(source), Operator: id.Type, Kernel: k, In: inputs, source: source, opset: opset}
	for _, subgraph := range k.Graphs {
		body, err := b.graph(subgraph, ns.originOf(subgraph), ns.depth+1)
		if err != nil {
			return nil, err
		}
		n.Bodies = append(n.Bodies, body)
	}
	for range k.Outputs {
		n.Out = append(n.Out, &Value{producer: n})
	}
	ns.target.Nodes = append(ns.target.Nodes, n)
	return n.Out, nil
}

func (b *builder) constant(t *wire.Tensor) *Value {
	switch {
	case t.Type.DType() == 0:
		b.lacks("tensors of type %v", t.Type)
	case len(t.Shape) > layout.MaxRank:
		b.lacks("tensors of more than %d axes", layout.MaxRank)
	}
	if b.constants[t] == nil {
		b.constants[t] = &Value{stored: t}
	}
	return b.constants[t]
}
