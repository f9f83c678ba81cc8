package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// A unit is one package's kernels, being written for one machine.
type unit struct {
	machine
	element // of the current function's lanes

	installs, stubs strings.Builder
	labels          int
	declared        []declaration
}

// A declaration is what Go code needs to know of a kernel.
type declaration struct{ name, signature string }

// isWide reports whether u is for avx512. Such a unit replaces some kernels of another.
func (u *unit) isWide() bool { return u.vectorSize() > vectorBytes }

func (u *unit) lanes() int { return u.vectorSize() / u.wide().size }

// symbol returns the name in Go of this machine's version of a kernel.
func (u *unit) symbol(name string) string { return name + either(u.isWide(), "AVX512", "") }

// function starts a kernel, which useAssembly will assign to target. In the
// signature, T stands for the type of its lanes and []S for a slice of the stored type.
func (u *unit) function(target, name, signature string, stored element) {
	u.element, u.labels = stored.wide(), 0
	name = u.symbol(name + stored.suffix)
	spell := func(s string) string { return strings.NewReplacer("T", u.goType, "[]S", "[]"+s).Replace(signature) }
	fmt.Fprintf(&u.installs, "%s = %s\n", target, name)
	fmt.Fprintf(&u.stubs, "\n//go:noescape\nfunc %s%s\n", name, spell(stored.goType))
	u.declared = append(u.declared, declaration{name, spell(stored.goType)})
	u.begin(name, "func"+spell("byte"), u.element) // the frame is the same for any slice
}

// argRegs returns a new register for each argument, loaded with it.
func (u *unit) argRegs(names ...string) []reg {
	regs := u.newRegs(len(names))
	for i, name := range names {
		u.arg(regs[i], name)
	}
	return regs
}

func (u *unit) argReg(name string) reg { return u.argRegs(name)[0] }

func (u *unit) newRegs(n int) []reg {
	regs := make([]reg, n)
	for i := range regs {
		regs[i] = u.newReg()
	}
	return regs
}

// advance adds some bytes to each register.
func (u *unit) advance(by int, regs ...reg) {
	for _, r := range regs {
		u.offset(r, r, by)
	}
}

func (u *unit) newLabel(role string) label {
	u.labels++
	return label(fmt.Sprint(role, u.labels))
}

// loop runs body and takes step from count, while count is at least step.
func (u *unit) loop(count reg, step int, body func()) { u.loopFrom(count, step, step, body) }

// loopFrom runs body and takes step from count, while count is at least least.
func (u *unit) loopFrom(count reg, least, step int, body func()) {
	u.ifAtLeast(count, least, func() {
		top := u.newLabel("loop")
		u.mark(top)
		body()
		u.advance(-step, count)
		u.jumpIfAtLeast(count, least, top)
	})
}

func (u *unit) ifAtLeast(r reg, limit int, then func()) {
	skip := u.newLabel("skip")
	u.jumpIfBelow(r, limit, skip)
	then()
	u.mark(skip)
}

// branch runs then if r is at least limit, and otherwise if it is not.
func (u *unit) branch(r reg, limit int, then, otherwise func()) {
	done := u.newLabel("done")
	u.ifAtLeast(r, limit, func() {
		then()
		u.jump(done)
	})
	otherwise()
	u.mark(done)
}

// vecs returns n consecutive vectors that every machine has.
func vecs(first vec, n int) []vec { return vecsBelow(numVecs, first, n) }

// vecs returns n consecutive vectors that this machine has.
func (u *unit) vecs(first vec, n int) []vec { return vecsBelow(u.numVecs(), first, n) }

func (u *unit) numVecs() int { return max(numVecs, u.registers()) }

func vecsBelow(limit int, first vec, n int) []vec {
	if int(first)+n > limit {
		panic("out of vector registers")
	}
	v := make([]vec, n)
	for i := range v {
		v[i] = first + vec(i)
	}
	return v
}

// argument returns a parameter itself, or for a slice its pointer.
func argument(c gotypes.Component) gotypes.Component {
	if _, err := c.Resolve(); err != nil {
		return c.Base()
	}
	return c
}

// must is for errors that only a mistake in a kernel can cause.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
