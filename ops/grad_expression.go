package ops

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// An expression is that of a recorded map or reduction. Only its inputs and its result
// are saved. The backward pass recomputes the values between, and goes a node at a
// time, each in the shape that its own inputs broadcast to. Compile fuses those steps.
//
// The entry's saved values are the inputs, and then the result if hasResult is set.
type expression struct {
	nodes     ir.Expr
	scalars   []*tensor.Tensor
	shape     []int
	hasResult bool
}

// expression saves what the gradient of the call's expression reads. It returns nil if
// that gradient is zero. isMap says that the output is the expression's value, and
// needsValue that the rule reads this value itself.
func (t *ruleTable) expression(isMap, needsValue bool) *expression {
	e := &expression{nodes: slices.Clone(t.call.Expr), shape: t.inputs[0].Shape()}
	active, root := e.dependents(t.tracks), len(e.nodes)-1
	if !active[root] {
		return nil
	}
	e.scalars = mapSlice(t.call.Scalars, func(c *engine.Tensor) *tensor.Tensor { return public(c.AsScalar()) })
	needed, inputs := make([]bool, len(e.nodes)), make([]bool, len(t.inputs))
	needed[root] = needsValue
	for i, node := range slices.Backward(e.nodes) {
		for arg := range e.activeArgs(i, active) {
			var f formula // a dry run shows which values the derivative reads
			e.derivative(i, arg, f.constant(ir.Wide(node.DType), 0), false, func(n int) term {
				needed[n] = true
				return f.constant(e.nodes[n].DType, 0)
			})
		}
		switch {
		case !needed[i]:
		case node.Func == ir.Input:
			inputs[node.Args[0]] = true
		case i == root && isMap:
			e.hasResult = true
		default:
			for _, arg := range e.args(i) {
				needed[arg] = true
			}
		}
	}
	for i, isNeeded := range inputs {
		t.saveInput(i, isNeeded)
	}
	if e.hasResult {
		t.saveOutput()
	}
	return e
}

func (e *expression) args(i int) []uint8 { return e.nodes[i].Args[:e.nodes[i].Func.Row().Arity] }

// dependents marks the nodes whose values vary smoothly with the tracked inputs.
func (e *expression) dependents(tracked func(input int) bool) []bool {
	active := make([]bool, len(e.nodes))
	for i, node := range e.nodes {
		if node.Func == ir.Input {
			active[i] = tracked(int(node.Args[0]))
		} else if node.DType.IsFloat() && !isPiecewiseConstant(node.Func) {
			active[i] = slices.ContainsFunc(e.args(i), func(arg uint8) bool { return active[arg] })
		}
	}
	return active
}

// activeArgs yields the places of the arguments to which node i passes a gradient.
func (e *expression) activeArgs(i int, active []bool) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for place, arg := range e.args(i) {
			if active[i] && active[arg] && !yield(place) {
				return
			}
		}
	}
}

// derivative returns the gradient of one argument of node i, given g, that of the node.
// It reads the values of nodes through value. isRecorded says that an outer tape follows.
func (e *expression) derivative(i, place int, g term, isRecorded bool, value func(node int) term) term {
	node, varies := e.nodes[i], false
	wide := func(n int) term {
		x := value(n)
		if leaf := e.nodes[n].Func; leaf != ir.Const && leaf != ir.Param {
			varies = true
		}
		if x.dtype().IsFloat() {
			return x.cast(ir.Wide(x.dtype()))
		}
		return x
	}
	if node.Func == ir.Cast {
		return g.cast(ir.Wide(e.nodes[node.Args[0]].DType))
	}
	d := derivative(node.Func, place, g, func(place int) term { return wide(int(node.Args[place])) }, func() term { return wide(i) })
	if !varies || onlySelects(node.Func) {
		return d
	}
	return zeroWhereUnused(g, d, isRecorded)
}

// zeroWhereUnused returns d, the product of a gradient g and a slope. Where a result is not
// used, as in the branch of a Where that is not taken, an infinite or undefined slope must
// not make a NaN of its zero gradient. isRecorded says that an outer tape follows.
func zeroWhereUnused(g, d term, isRecorded bool) term {
	unused := g.is(0)
	if isRecorded { // a higher derivative needs the slope there too
		unused = unused.apply(ir.And, d.apply(ir.IsNaN))
	}
	return unused.where(g.constant(0), d)
}

// An evaluation is an expression during a backward pass.
type evaluation struct {
	*expression
	b      *backward
	inputs []*tensor.Tensor // failed where they were not saved
	values []*tensor.Tensor // by node, once they are needed
}

func (e *expression) in(b *backward) *evaluation {
	v := &evaluation{e, b, mapSlice(b.saved[:len(b.inputs)], distinct), make([]*tensor.Tensor, len(e.nodes))}
	for i, node := range e.nodes {
		if node.Func == ir.Input {
			v.values[i] = v.inputs[node.Args[0]]
		}
	}
	if e.hasResult {
		v.values[len(e.nodes)-1] = b.saved[len(b.inputs)]
	}
	return v
}

// value returns the values of node i. It computes them once, by themselves, so that no
// formula has more inputs than the expression had.
func (v *evaluation) value(i int) *tensor.Tensor {
	if v.values[i] == nil {
		v.values[i] = v.b.evaluate(v.rebuild(new(formula), i))
	}
	return v.values[i]
}

// load returns a value of node i in f.
func (v *evaluation) load(f *formula, i int) term {
	if fn := v.nodes[i].Func; fn == ir.Const || fn == ir.Param {
		return v.rebuild(f, i)
	}
	return f.load(v.value(i))
}

// rebuild returns the part of the expression that leads to node i.
func (v *evaluation) rebuild(f *formula, i int) term {
	node := v.nodes[i]
	switch node.Func {
	case ir.Input:
		return f.load(v.inputs[node.Args[0]])
	case ir.Param:
		return f.convertConstant(v.scalars[node.Args[0]], node.DType)
	}
	for place, arg := range v.args(i) {
		node.Args[place] = v.rebuild(f, int(arg)).node
	}
	return term{f, f.builder.Add(node)}
}

// differentiate adds to the inputs' gradients, given that of the result, in its full shape.
func (v *evaluation) differentiate(g *tensor.Tensor) {
	b, shapes := v.b, v.shapes()
	active := v.dependents(func(input int) bool { return b.inputs[input].tracked() })
	grads := make([]*tensor.Tensor, len(v.nodes))
	grads[len(grads)-1] = g
	for i, node := range slices.Backward(v.nodes) {
		if grads[i] == nil || !b.check(firstFailure(grads[i])) {
			continue
		}
		if node.Func == ir.Input {
			b.add(b.inputs[node.Args[0]], grads[i])
		}
		for place := range v.activeArgs(i, active) {
			var f formula
			arg, own := node.Args[place], f.load(grads[i])
			part, d := grads[i], v.derivative(i, place, own, b.recording() != nil, func(n int) term { return v.load(&f, n) })
			if d != own || !slices.Equal(shapeOf(part), shapes[arg].Shape()) {
				part = b.sumTo(d, shapes[arg].Shape())
			}
			if grads[arg] != nil {
				part = b.Add(grads[arg], part)
			}
			grads[arg] = part
		}
	}
}

// shapes returns each node's shape, which is 1 on the axes that it does not vary along.
func (v *evaluation) shapes() []layout.Layout {
	shapes := make([]layout.Layout, len(v.nodes))
	for i, node := range v.nodes {
		shapes[i] = layout.Dense(slices.Repeat([]int{1}, len(v.shape))...)
		if node.Func == ir.Input {
			shapes[i] = v.b.inputs[node.Args[0]].layout.Unbroadcast()
		}
		for _, arg := range v.args(i) {
			shapes[i], _ = layout.Broadcast(shapes[i].Shape(), shapes[arg].Shape()) // as they did in the call
		}
	}
	return shapes
}
