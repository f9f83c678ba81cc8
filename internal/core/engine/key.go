package engine

import (
	"encoding/binary"

	"github.com/weftgpu/weft/internal/core/ir"
)

// An opKey is equal for steps that one kernel serves.
type opKey struct {
	kind      ir.Kind
	algorithm string
	rest      string
}

func (s *step) key() opKey { return opKey{s.kind, s.algorithm, string(s.appendKey(nil))} }

// appendKey appends the views of s, and its expression without the constants' values.
func (s *step) appendKey(b []byte) []byte {
	for _, operands := range [...][]operand{s.in, s.out} {
		b = append(b, byte(len(operands)))
		for i := range operands {
			b = appendView(b, &operands[i].Operand)
		}
	}
	for i := range s.expr {
		if n := &s.expr[i]; isConstantNode(n) {
			b = append(b, byte(ir.Param), byte(n.DType))
		} else {
			b = append(b, byte(n.Func), byte(n.DType), n.Args[0], n.Args[1], n.Args[2])
		}
	}
	return b
}

func appendView(b []byte, v *ir.Operand) []byte {
	b = append(b, byte(v.DType), bit(v.InPlace), bit(v.Iota), bit(v.Constant), byte(v.Rank))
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
