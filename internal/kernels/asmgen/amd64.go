package main

import (
	"bytes"
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	x86 "github.com/mmcloughlin/avo/reg"
)

// amd64 is what the machines avx2 and avx512 share: all but their vectors.
type amd64 struct {
	c    *build.Context
	e    element
	regs []x86.GPVirtual
	pool map[string]operand.Mem // constants, by name
}

func newAMD64() amd64 { return amd64{c: build.NewContext(), pool: map[string]operand.Mem{}} }

func (m *amd64) data(name string, words ...uint64) operand.Mem {
	at := m.c.StaticGlobal(name)
	m.c.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, w := range words {
		m.c.AppendDatum(operand.U64(w))
	}
	return at
}

// word returns a constant in memory.
func (m *amd64) word(bits uint64) operand.Mem {
	name := fmt.Sprintf("x%x", bits)
	if _, ok := m.pool[name]; !ok {
		m.pool[name] = m.data(name, bits)
	}
	return m.pool[name]
}

func (m *amd64) begin(name, signature string, e element) {
	m.e, m.regs = e, nil
	m.c.Function(name)
	m.c.Attributes(attr.NOSPLIT)
	m.c.SignatureExpr(signature)
}

func (m *amd64) ret() {
	m.c.VZEROUPPER()
	m.c.RET()
}

func (m *amd64) text() ([]byte, error) {
	file, err := m.c.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	text, err := printer.NewGoAsm(printer.Config{Name: "avo"}).Print(file)
	_, text, _ = bytes.Cut(text, []byte("\n\n")) // avo's own heading
	return text, err
}

func (m *amd64) newReg() reg {
	m.regs = append(m.regs, m.c.GP64())
	return reg(len(m.regs) - 1)
}

func (m *amd64) at(a mem) operand.Mem { return operand.Mem{Base: m.regs[a.base], Disp: a.disp} }

func (m *amd64) arg(dst reg, name string) { m.c.Load(argument(m.c.Param(name)), m.regs[dst]) }

func (m *amd64) argLen(dst reg, name string) { m.c.Load(m.c.Param(name).Len(), m.regs[dst]) }

func address(c gotypes.Component) operand.Mem { return must(c.Resolve()).Addr }

func (m *amd64) offset(dst, src reg, by int) {
	if by == 0 {
		m.c.MOVQ(m.regs[src], m.regs[dst])
	} else {
		m.c.LEAQ(m.at(mem{src, by}), m.regs[dst])
	}
}

func (m *amd64) addScaled(dst, a, b reg, scale int) {
	m.c.LEAQ(m.at(mem{base: a}).Idx(m.regs[b], uint8(scale)), m.regs[dst])
}

func (m *amd64) times(dst, src reg, factor int) {
	m.c.IMUL3Q(operand.U32(factor), m.regs[src], m.regs[dst])
}

func (m *amd64) loadInt32(dst reg, src mem) { m.c.MOVLQSX(m.at(src), m.regs[dst]) }

func (m *amd64) loadInt(dst reg, src mem) { m.c.MOVQ(m.at(src), m.regs[dst]) }

func (m *amd64) mark(l label) { m.c.Label(string(l)) }

func (m *amd64) jump(l label) { m.c.JMP(operand.LabelRef(l)) }

func immediate(n int) operand.Op {
	if n == int(int8(n)) {
		return operand.I8(n)
	}
	return operand.I32(n)
}

func (m *amd64) jumpIfBelow(r reg, limit int, to label) {
	m.c.CMPQ(m.regs[r], immediate(limit))
	m.c.JL(operand.LabelRef(to))
}

func (m *amd64) jumpIfAtLeast(r reg, limit int, to label) {
	m.c.CMPQ(m.regs[r], immediate(limit))
	m.c.JGE(operand.LabelRef(to))
}

func (m *amd64) prefetch(a mem) { m.c.PREFETCHT0(m.at(a)) }

func (m *amd64) prefetchSum(a mem, b reg) { m.c.PREFETCHT0(m.at(a).Idx(m.regs[b], 1)) }
