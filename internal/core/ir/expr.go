package ir

import (
	"math"

	"github.com/weftgpu/weft/dtype"
)

// An Expr computes one element from the same element of each input. Nodes
// refer to earlier nodes, every node is used, and the last is the result.
//
// A node is computed in the Wide type of its arguments, then rounded or
// wrapped to its own DType. So a chain of ops on narrow types gives the same
// numbers whether or not it was fused.
type Expr []Node

// A Node is a leaf (Input, Const or Acc) or a function of earlier nodes.
type Node struct {
	Func  Func
	DType dtype.DType

	// Args holds the indices of the argument nodes, or for an Input the index
	// of its operand in Op.In.
	Args [3]uint8

	// Bits holds a Const: the float64 bits of a value that a float DType
	// represents exactly, else an int64 in the DType's range (0 or 1 for Bool).
	// Constants vary from call to call, so they belong in a kernel's
	// parameters, not in its source.
	Bits uint64
}

// MaxNodes bounds the length of an Expr.
const MaxNodes = 96

// Float returns the value of a Const of a float type.
func (n Node) Float() float64 { return math.Float64frombits(n.Bits) }

// Int returns the value of a Const of an integer type or Bool.
func (n Node) Int() int64 { return int64(n.Bits) }

// DType returns the type of e's result.
func (e Expr) DType() dtype.DType { return e[len(e)-1].DType }

// IsLeaf reports whether e is a single node of the given kind: an Input for a
// plain copy or reduction, a Const for a fill, or Acc for no epilogue.
func (e Expr) IsLeaf(f Func) bool { return len(e) == 1 && e[0].Func == f }
