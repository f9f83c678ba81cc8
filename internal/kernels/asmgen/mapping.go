package main

import (
	"cmp"
	"slices"
	"strings"
)

// A mapping is a kernel that evaluates an expression for each element, and
// stores the results in dst, folds them into its result, or both.
type mapping struct {
	name    string
	inputs  string // names of slices, with commas
	scalars string // likewise
	body    func(e element, args ...*value) *value

	noDst    bool
	folds    bool
	fold     op
	identity float64

	// from and to are narrow types of the inputs or of dst, if not zero. Then
	// the length must be a multiple of the lanes.
	from, to element

	// memory, if not nil, is the type of each input and then of dst, in place of from and to.
	memory []element

	// integerIdentity takes the place of identity in a fold of integers.
	integerIdentity uint64
}

const (
	// maxCopies bounds how many vectors go through an expression side by side.
	// More hide more latency, and leave more for the slower loop at the end.
	maxCopies = 4

	// constantVecs is the most constants that one op takes.
	constantVecs = 2
)

// A mapper writes one mapping.
type mapper struct {
	*unit
	mapping
	*schedule
	root   *value
	slices []reg // the inputs, then dst
	count  reg
	copies int

	scalarVecs, constants, totals, work []vec
}

func names(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func (k mapping) signature() string {
	var params []string
	declare := func(list string, narrow element, prefix string) {
		if list != "" && narrow.size != 0 {
			params = append(params, list+prefix+"S")
		} else if list != "" {
			params = append(params, list+prefix+"T")
		}
	}
	if !k.noDst {
		declare("dst", k.to, " []")
	}
	declare(k.inputs, k.from, " []")
	declare(k.scalars, element{}, " ")
	signature := "(" + strings.Join(params, ", ") + ")"
	if k.folds {
		signature += " T"
	}
	return signature
}

// write emits k for lanes of e.
func (k mapping) write(u *unit, target string, e element) {
	u.function(target, k.name, k.signature(), cmp.Or(k.from, k.to, e))
	m := &mapper{unit: u, mapping: k}
	m.plan()
	m.enter()
	m.run(cmp.Or(k.from, k.to).size == 0)
	if k.folds {
		m.result(m.totals[0])
	}
	m.ret()
}

// run emits the loops, and a last step for part of a vector if anyLength is set.
// It leaves the result of a fold in the first lane of the first total.
func (m *mapper) run(anyLength bool) {
	for _, total := range m.totals {
		m.constant(total, m.identityBits())
	}
	if m.copies > 1 {
		m.pass(m.copies)
	}
	m.pass(1)
	if anyLength {
		m.ifAtLeast(m.count, 1, func() { m.step(1, true) })
	}
	if m.folds {
		for _, total := range m.totals[1:] {
			m.apply(m.fold, m.totals[0], m.totals[0], total)
		}
		m.unit.fold(m.fold, m.totals[0], m.constants[0])
	}
}

func (m *mapper) identityBits() uint64 { return cmp.Or(m.integerIdentity, m.bits(m.identity)) }

// plan builds the expression and shares out the vecs.
func (m *mapper) plan() {
	var args []*value
	for i := range names(m.inputs) {
		args = append(args, &value{kind: input, n: i})
	}
	for i := range names(m.scalars) {
		args = append(args, &value{kind: scalar, n: i})
	}
	m.root = m.body(m.element, args...)
	m.schedule = newSchedule(m.root, m.overwritesFactors())

	var next vec
	take := func(n int) []vec {
		next += vec(n)
		return m.vecs(next-vec(n), n)
	}
	m.scalarVecs, m.constants = take(len(names(m.scalars))), take(constantVecs)
	totals := 0
	if m.folds {
		totals = 1
	}
	m.copies = min(maxCopies, (m.numVecs()-int(next))/max(1, m.slots+totals))
	m.copies = min(m.copies, max(1, m.registers()/max(1, m.slots+totals)))
	m.totals, m.work = take(totals*m.copies), take(m.slots*m.copies)
}

// enter loads the arguments.
func (m *mapper) enter() {
	all := names(m.inputs)
	if !m.noDst {
		all = append(all, "dst")
	}
	m.slices, m.count = m.argRegs(all...), m.newReg()
	m.argLen(m.count, all[len(all)-1])
	for i, name := range names(m.scalars) {
		m.argVec(m.scalarVecs[i], name)
	}
}

// stored returns the type in memory of slice i.
func (m *mapper) stored(i int) element {
	if m.memory != nil {
		return m.memory[i]
	}
	if i < len(names(m.inputs)) {
		return cmp.Or(m.from, m.element)
	}
	return cmp.Or(m.to, m.element)
}

// at returns the address in slice i of one copy's elements.
func (m *mapper) at(i, copy int) mem { return mem{m.slices[i], copy * m.lanes() * m.stored(i).size} }

// pass loops while there are elements for so many copies.
func (m *mapper) pass(copies int) {
	m.loop(m.count, copies*m.lanes(), func() {
		m.step(copies, false)
		for i, r := range m.slices {
			m.advance(m.at(i, copies).disp, r)
		}
	})
}

// step handles one vector for each copy, or what is left of one if partial.
func (m *mapper) step(copies int, partial bool) {
	for _, v := range m.order {
		m.compute(v, copies, partial)
	}
	dst := len(m.slices) - 1
	if m.stored(dst) == truths {
		m.storeTruths(m.at(dst, 0), vecs(m.vec(m.root, 0), copies), m.constants[0])
		return
	}
	for c := range copies {
		result := m.vec(m.root, c)
		if !m.noDst && partial {
			m.storePart(m.at(dst, c), result, m.count)
		} else if !m.noDst {
			m.store(m.at(dst, c), result, m.stored(dst))
		}
		if m.folds && partial {
			m.firstLanes(m.constants[0], m.count)
			m.constant(m.constants[1], m.identityBits())
			m.apply(opSelect, result, m.constants[0], result, m.constants[1])
		}
		if m.folds {
			m.apply(m.fold, m.totals[c], m.totals[c], result)
		}
	}
}

func (m *mapper) vec(v *value, copy int) vec {
	if v.kind == scalar {
		return m.scalarVecs[v.n]
	}
	return m.work[m.slot[v]*m.copies+copy]
}

// compute emits v for each copy in turn, which is what interleaves them.
func (m *mapper) compute(v *value, copies int, partial bool) {
	constants := slices.DeleteFunc(slices.Clone(v.args), func(a *value) bool { return a.kind != constant })
	for i, a := range constants {
		m.constant(m.constants[i], a.bits)
	}
	for c := range copies {
		args := make([]vec, len(v.args))
		for i, a := range v.args {
			if a.kind == constant {
				args[i] = m.constants[slices.Index(constants, a)]
			} else {
				args[i] = m.vec(a, c)
			}
		}
		switch dst := m.vec(v, c); {
		case v.kind == applied:
			m.apply(v.op, dst, args...)
		case v.kind == shifted:
			m.shift(dst, args[0], v.n)
		case v.kind == rotated:
			m.rotate(dst, args[0], v.n, m.constants[0])
		case partial:
			m.loadPart(dst, m.at(v.n, c), m.count)
		default:
			m.load(dst, m.at(v.n, c), m.stored(v.n))
		}
	}
}
