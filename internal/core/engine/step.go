package engine

import (
	"encoding/binary"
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
	expr      ir.Expr
	algorithm string
	in, out   []operand

	// If requires is set, it applies to checked, whose failure is the outputs' too.
	requires *requirement
	checked  operand

	launch launch // of a step that is being executed; kept for its memory
}

// spareSteps saves an eager op most of its allocations.
var spareSteps = sync.Pool{New: func() any { return new(step) }}

// assign makes s a copy of from that shares no operands with it.
func (s *step) assign(from *step) *step {
	s.kind, s.expr, s.algorithm, s.requires, s.checked = from.kind, from.expr, from.algorithm, from.requires, from.checked
	s.in, s.out = append(s.in[:0], from.in...), append(s.out[:0], from.out...)
	return s
}

func copyStep(dst, src operand) *step {
	expr := ir.Expr{{Func: ir.Input, DType: src.DType}}
	return &step{kind: ir.Map{}, expr: expr, in: []operand{src}, out: []operand{dst}}
}

func (s *step) isMap() bool { return s.kind == ir.Kind(ir.Map{}) }

// factors returns how many of the first inputs are not inputs of s.expr.
func (s *step) factors() int {
	switch s.kind.(type) {
	case ir.Map, ir.Reduce:
		return 0
	case ir.Gemm, ir.Conv:
		return 2
	default:
		return len(s.in)
	}
}

// replaces reports whether nothing that the i'th output's storage held before
// s remains in it afterwards.
func (s *step) replaces(i int) bool {
	switch s.kind.(type) {
	case ir.Scatter, ir.Custom:
		return false
	default:
		return s.out[i].covers() && !s.reads(s.out[i].storage)
	}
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
			in.InPlace = i >= s.factors() && in.Operand == out.Operand && !isReduce(s.kind)
			return !in.InPlace
		}
	}
	return false
}

func isReduce(kind ir.Kind) bool {
	_, ok := kind.(ir.Reduce)
	return ok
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
	return &ir.Op{Kind: s.kind, Expr: s.expr, Algorithm: s.algorithm, In: views[:n:n], Out: views[n:]}
}

// An opKey is equal for steps whose ops are.
type opKey struct {
	kind      ir.Kind
	algorithm string
	rest      string
}

func (s *step) key() opKey { return opKey{s.kind, s.algorithm, string(s.appendKey(nil))} }

func (s *step) appendKey(b []byte) []byte {
	for _, operands := range [...][]operand{s.in, s.out} {
		b = append(b, byte(len(operands)))
		for i := range operands {
			b = appendView(b, &operands[i].Operand)
		}
	}
	for _, n := range s.expr {
		b = append(b, byte(n.Func), byte(n.DType), n.Args[0], n.Args[1], n.Args[2])
		b = binary.AppendUvarint(b, n.Bits)
	}
	return b
}

func appendView(b []byte, v *ir.Operand) []byte {
	b = append(b, byte(v.DType), bit(v.InPlace), bit(v.Iota), byte(v.Rank))
	for a, d := range v.Shape() {
		b = binary.AppendUvarint(b, uint64(d))
		b = binary.AppendVarint(b, int64(v.Strides[a]))
	}
	return binary.AppendVarint(b, int64(v.Offset))
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}
