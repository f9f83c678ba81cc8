package engine

import (
	"sync"

	"github.com/weftgpu/weft/internal/core/ir"
)

// An operand is a view of a storage, which is nil for an iota.
type operand struct {
	ir.Operand
	storage *storage
}

// covers reports whether o reaches every element of its storage.
func (o *operand) covers() bool {
	return o.Len()*o.DType.Size() == o.storage.size && !o.IsBroadcast()
}

// whole reports whether o is its whole storage, in order.
func (o *operand) whole() bool { return o.covers() && o.IsDense() }

// A step is an op bound to storages.
type step struct {
	kind      ir.Kind
	algorithm string
	in, out   []operand

	// expr has its constants as Const nodes. In a trace, a Param node stands for
	// the variable whose index is its Bits.
	expr ir.Expr

	// If requires is set, it applies to checked, whose failure is the outputs' too.
	requires *requirement
	checked  operand

	generation *generation // in a trace, that of the scope that recorded it

	launch launch
}

// spareSteps saves an eager op most of its allocations.
var spareSteps = sync.Pool{New: func() any { return new(step) }}

// assign makes s a copy of from that shares no operands with it.
func (s *step) assign(from *step) *step {
	s.kind, s.expr, s.algorithm, s.requires = from.kind, from.expr, from.algorithm, from.requires
	if s.requires != nil {
		s.checked = from.checked
	}
	s.in, s.out = append(s.in[:0], from.in...), append(s.out[:0], from.out...)
	return s
}

func copyStep(dst, src operand) *step {
	expr := ir.Expr{{Func: ir.Input, DType: src.DType}}
	return &step{kind: ir.Map{}, expr: expr, in: []operand{src}, out: []operand{dst}}
}

// role returns the part that s.expr plays in s.
func (s *step) role() ir.ExprRole { return s.kind.Traits().Expr }

// firstExprInput returns how many of the first inputs are not inputs of s.expr.
func (s *step) firstExprInput() int { return s.kind.Traits().FirstExprInput(len(s.in)) }

// replaces reports whether nothing that the i'th output's storage held before
// s remains in it afterwards.
func (s *step) replaces(i int) bool {
	return !s.kind.Traits().KeepsOutput && s.out[i].covers() && !s.reads(s.out[i].storage)
}

func (s *step) reads(st *storage) bool {
	for i := range s.in {
		if s.in[i].storage == st {
			return true
		}
	}
	return false
}

// overlaps reports whether the i'th input shares a storage with an output in a
// way that a backend cannot run. It marks the one way that it can as InPlace.
func (s *step) overlaps(i int) bool {
	in := &s.in[i]
	in.InPlace = false
	for o := range s.out {
		if out := &s.out[o]; in.storage == out.storage {
			in.InPlace = s.kind.Traits().AllowsInPlace() && i >= s.firstExprInput() && in.Operand == out.Operand
			return !in.InPlace
		}
	}
	return false
}

// sources yields the address of each storage that s depends on.
func (s *step) sources(yield func(**storage) bool) {
	for i := range s.in {
		if s.in[i].storage != nil && !yield(&s.in[i].storage) {
			return
		}
	}
	if s.requires != nil {
		yield(&s.checked.storage)
	}
}

// storages yields the address of each storage that s depends on or writes.
func (s *step) storages(yield func(**storage) bool) {
	for st := range s.sources {
		if !yield(st) {
			return
		}
	}
	for i := range s.out {
		if !yield(&s.out[i].storage) {
			return
		}
	}
}

// op returns s as a backend sees it.
func (s *step) op() *ir.Op {
	views := make([]ir.Operand, 0, len(s.in)+len(s.out))
	for _, operands := range [...][]operand{s.in, s.out} {
		for i := range operands {
			views = append(views, operands[i].Operand)
		}
	}
	n := len(s.in)
	return &ir.Op{Kind: s.kind, Expr: parameterize(s.expr), Algorithm: s.algorithm, In: views[:n:n], Out: views[n:]}
}
