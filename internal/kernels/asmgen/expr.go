package main

import "slices"

// A value is a node of an expression, which computes one lane from the same
// lane of its inputs.
type value struct {
	kind kind
	op   op
	args []*value
	n    int    // which input or scalar, or how far to shift
	bits uint64 // of a constant
	next *value // is computed straight afterwards, to free the vecs that the two share
}

type kind int

const (
	applied  kind = iota
	shifted       // args[0] shifted left by n
	rotated       // args[0] rotated left by n
	input         // an element of a slice
	scalar        // an argument, in a vec of its own throughout
	constant      // loaded for each use, since vecs are scarce
)

func (o op) of(args ...*value) *value { return &value{op: o, args: args} }

// The ops, as functions.
var (
	add, sub, mul, div, mulAdd = opAdd.of, opSub.of, opMul.of, opDiv.of, opMulAdd.of
	atMost, atLeast            = opAtMost.of, opAtLeast.of
	less, equal, choose        = opLess.of, opEqual.of, opSelect.of
	and, or, xor               = opAnd.of, opOr.of, opXor.of
	intAdd, intSub             = opIntAdd.of, opIntSub.of
)

func shiftLeft(x *value, n int) *value  { return &value{kind: shifted, args: []*value{x}, n: n} }
func shiftRight(x *value, n int) *value { return shiftLeft(x, -n) }
func rotateLeft(x *value, n int) *value { return &value{kind: rotated, args: []*value{x}, n: n} }
func pattern(bits uint64) *value        { return &value{kind: constant, bits: bits} }

func (e element) number(v float64) *value { return pattern(e.bits(v)) }

// again returns an input that is loaded a second time, to free its vec meanwhile.
func (v *value) again() *value { return &value{kind: input, n: v.n} }

// varies reports whether v differs from one element to the next.
func (v *value) varies() bool { return v.kind != scalar && v.kind != constant }

// A schedule orders the varying values of an expression and gives each a slot.
// A slot is one vec for each copy of the expression that is in flight.
type schedule struct {
	order []*value
	slot  map[*value]int
	slots int
}

func newSchedule(root *value, overwriteFactors bool) *schedule {
	s := &schedule{slot: map[*value]int{}}
	s.visit(root)
	lastUse := map[*value]int{root: len(s.order)}
	for i, v := range s.order {
		for _, a := range v.args {
			lastUse[a] = i
		}
	}
	var holders []*value // by slot
	for i, v := range s.order {
		spent := func(h *value) bool { return lastUse[h] < i }
		slot := slices.IndexFunc(holders, spent)
		for j, a := range v.args { // the last argument that dies here is the best to overwrite
			if a.varies() && lastUse[a] == i && (overwriteFactors || v.op != opMulAdd || j == 2) {
				slot = s.slot[a]
			}
		}
		if slot < 0 {
			slot, holders = len(holders), append(holders, nil)
		}
		s.slot[v], holders[slot] = slot, v
	}
	s.slots = len(holders)
	return s
}

func (s *schedule) visit(v *value) {
	if !v.varies() || slices.Contains(s.order, v) {
		return
	}
	for _, a := range v.args {
		s.visit(a)
	}
	if slices.Contains(s.order, v) { // as the next of one of its arguments
		return
	}
	s.order = append(s.order, v)
	if v.next != nil {
		s.visit(v.next)
	}
}
