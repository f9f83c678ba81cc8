package engine

import (
	"encoding/binary"
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
)

// A location is a position in a storage, in elements.
type location struct {
	storage *storage
	offset  int
}

// A computation is equal for steps that compute the same values.
type computation struct {
	op         opKey
	constants  string
	check      checkKey
	generation *generation
	sources    [ir.MaxOperands]struct {
		storage *storage
		version int
	}
}

// eliminateRedundantSteps removes the steps whose values already stand in memory.
// That is copy propagation and common-subexpression elimination, in one pass
// because each opens the way for the other.
func (g *graph) eliminateRedundantSteps() {
	moved := map[*storage]location{} // where the outputs of removed steps are found
	computed := map[computation]*storage{}
	for i, s := range g.steps {
		s.redirect(moved)
		if !g.defines(s) {
			continue
		}
		out, key := s.out[0].storage, g.computation(i)
		existing := location{storage: computed[key]}
		if g.isNeedlessCopy(i) {
			existing = location{s.in[0].storage, s.in[0].Offset}
		}
		if existing.storage != nil && g.substitute(out, existing.storage) {
			moved[out], g.steps[i] = existing, nil
		} else {
			computed[key] = out
		}
	}
}

// redirect makes s read each moved storage at its new location.
func (s *step) redirect(moved map[*storage]location) {
	for i := range s.in {
		s.in[i].Offset += moved[s.in[i].storage].offset
	}
	s.checked.Offset += moved[s.checked.storage].offset
	for st := range s.sources {
		if to, ok := moved[*st]; ok {
			*st = to.storage
		}
	}
}

func (g *graph) computation(i int) computation {
	s := g.steps[i]
	var constants []byte
	for _, n := range s.expr {
		if isConstantNode(&n) {
			constants = binary.AppendUvarint(append(constants, byte(n.Func)), n.Bits)
		}
	}
	c := computation{op: s.key(), constants: string(constants), check: s.checkKey(), generation: s.generation}
	next := 0
	for st := range s.sources {
		c.sources[next].storage, c.sources[next].version = *st, g.version(*st, i)
		next++
	}
	return c
}

// isNeedlessCopy reports whether step i copies dense memory that no step writes
// while the copy is in use, and that its readers can read where it is.
func (g *graph) isNeedlessCopy(i int) bool {
	s := g.steps[i]
	if s.role() != ir.Body || !s.expr.IsLeaf(ir.Input) || s.requires != nil || !s.out[0].IsDense() {
		return false
	}
	src, readers, end := &s.in[0], g.readers[s.out[0].storage], len(g.steps)
	if len(readers) > 0 && g.results[s.out[0].storage] == nil {
		end = readers[len(readers)-1] + 1
	}
	if src.Iota || !src.IsDense() || g.version(src.storage, i) < g.version(src.storage, end) {
		return false
	}
	start, _ := src.Bytes()
	needsAlignment := func(reader int) bool { return g.steps[reader].kind.Traits().Aligned }
	return start%ir.CustomAlign == 0 || !slices.ContainsFunc(readers, needsAlignment)
}

// substitute reports whether existing may stand for st, and if st is a result's
// storage makes it so. A result must stay a new tensor: all of a storage that
// nothing else hands out.
func (g *graph) substitute(st, existing *storage) bool {
	r := g.results[st]
	if r == nil {
		return true
	}
	if existing.external() || existing.size != st.size || g.results[existing] != nil {
		return false
	}
	delete(g.results, st)
	r.storage, g.results[existing] = existing, r
	return true
}
