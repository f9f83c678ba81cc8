package ir

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
)

// An Expr computes one element from the same element of each input. Nodes
// refer to earlier nodes, every node is used, and the last is the result.
//
// A node is computed in the Wide type of its arguments, then rounded or
// wrapped to its own DType. So a chain of ops on narrow types gives the same
// numbers whether or not it was fused.
type Expr []Node

// A Node is a leaf (Input, Const, Param or Acc) or a function of earlier nodes.
type Node struct {
	Func  Func
	DType dtype.DType

	// Args holds the indices of the argument nodes. For an Input it holds the
	// index of its operand in Op.In, and for a Param that of its value in the
	// launch's parameters.
	Args [3]uint8

	// Bits holds the value of a Const, as [Encode] returns it.
	Bits uint64
}

// MaxNodes bounds the length of an Expr.
const MaxNodes = 96

// Encode returns v as the value of a Const or Param of dtype d, converting it as
// Cast would. For a float dtype that gives the float64 bits of a value that d
// represents exactly, and otherwise an int64 in d's range (0 or 1 for Bool).
func Encode(d dtype.DType, v float64) uint64 {
	switch {
	case d == dtype.F32:
		return math.Float64bits(float64(float32(v)))
	case d.IsFloat():
		return math.Float64bits(element.Round(d, v))
	case d == dtype.Bool:
		return uint64(truth[int64](v != 0))
	case math.IsNaN(v):
		return 0
	case element.Holds(d, math.Trunc(v)):
		return uint64(int64(v))
	}
	least, greatest := int64(0), int64(uint64(1)<<(8*d.Size())-1)
	if element.Holds(d, -1) {
		least = -1 << (8*d.Size() - 1)
		greatest = ^least
	}
	if v < 0 {
		return uint64(least)
	}
	return uint64(greatest)
}

// Float returns the value of a Const of a float type.
func (n Node) Float() float64 { return math.Float64frombits(n.Bits) }

// Int returns the value of a Const of an integer type or Bool.
func (n Node) Int() int64 { return int64(n.Bits) }

// DType returns the type of e's result.
func (e Expr) DType() dtype.DType { return e[len(e)-1].DType }

// IsLeaf reports whether e is a single node of the given kind: an Input for a
// plain copy or reduction, or Acc for no epilogue.
func (e Expr) IsLeaf(f Func) bool { return len(e) == 1 && e[0].Func == f }
