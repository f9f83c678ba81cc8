package ir

import "github.com/weftgpu/weft/dtype"

// A Builder assembles an Expr, sharing nodes that are equal. Its methods
// return the index of a node, and trust their caller about types.
type Builder struct {
	nodes    Expr
	overflow bool
}

// Reset empties b, which will write over the expressions that it has returned.
func (b *Builder) Reset() { b.nodes, b.overflow = b.nodes[:0], false }

// Add adds any node.
func (b *Builder) Add(n Node) uint8 {
	for i := range b.nodes {
		if old := &b.nodes[i]; old.Func == n.Func && *old == n { // the first test settles most, cheaply
			return uint8(i)
		}
	}
	if len(b.nodes) == MaxNodes {
		b.overflow = true
		return 0
	}
	if b.nodes == nil {
		b.nodes = make(Expr, 0, 4)
	}
	b.nodes = append(b.nodes, n)
	return uint8(len(b.nodes) - 1)
}

// Input adds an element of the op's i'th input.
func (b *Builder) Input(i int, d dtype.DType) uint8 {
	return b.Add(Node{Func: Input, DType: d, Args: [3]uint8{uint8(i)}})
}

// Const adds the constant v, converted to d.
func (b *Builder) Const(d dtype.DType, v float64) uint8 {
	return b.Add(Node{Func: Const, DType: d, Bits: Encode(d, v)})
}

// Param adds the i'th parameter of a launch.
func (b *Builder) Param(i int, d dtype.DType) uint8 {
	return b.Add(Node{Func: Param, DType: d, Args: [3]uint8{uint8(i)}})
}

// Cast converts a node to d, unless it has that type.
func (b *Builder) Cast(arg uint8, d dtype.DType) uint8 {
	if b.DType(arg) == d {
		return arg
	}
	return b.Add(Node{Func: Cast, DType: d, Args: [3]uint8{arg}})
}

// Apply adds a call of a scalar function.
func (b *Builder) Apply(f Func, args ...uint8) uint8 {
	n := Node{Func: f, DType: f.Row().Result}
	if n.DType == 0 {
		n.DType = b.DType(args[len(args)-1])
	}
	copy(n.Args[:], args)
	return b.Add(n)
}

// Splice adds a copy of e, with each leaf replaced by the node that leaf
// returns for it.
func (b *Builder) Splice(e Expr, leaf func(Node) uint8) uint8 {
	var moved [MaxNodes]uint8
	for i, n := range e {
		if n.Func.Row().Arity == 0 {
			moved[i] = leaf(n)
			continue
		}
		for a := range n.Func.Row().Arity {
			n.Args[a] = moved[n.Args[a]]
		}
		moved[i] = b.Add(n)
	}
	return moved[len(e)-1]
}

// DType returns the type of a node.
func (b *Builder) DType(node uint8) dtype.DType { return b.nodes[node].DType }

// Expr returns the nodes up to result, all of which must lead to it. It
// returns nil if there was no room for some node.
func (b *Builder) Expr(result uint8) Expr {
	if b.overflow {
		return nil
	}
	return b.nodes[:result+1]
}
