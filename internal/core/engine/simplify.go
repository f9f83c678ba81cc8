package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weftgpu/weft/internal/core/ir"
)

// A graph is a trace under optimisation. Steps keep their indices, and become
// nil when they are removed.
type graph struct {
	*trace
	results []*storage
	writers map[*storage][]int // ascending
	readers map[*storage][]int // each step once
}

// optimize rewrites the steps of t so that they do less work for the same
// results and the same writes. It may rename the results.
func optimize(t *trace, results []*storage) {
	g := graph{trace: t, results: results}
	for _, pass := range []func(){g.dropDead, g.reuse, g.fuse} {
		g.index()
		pass()
		t.steps = slices.DeleteFunc(t.steps, func(s *step) bool { return s == nil })
	}
}

func (g *graph) index() {
	g.writers, g.readers = map[*storage][]int{}, map[*storage][]int{}
	for i, s := range g.steps {
		for st := range s.sources {
			g.addReader(*st, i)
		}
		for _, out := range s.out {
			g.writers[out.storage] = append(g.writers[out.storage], i)
		}
	}
}

func (g *graph) addReader(st *storage, i int) {
	if !slices.Contains(g.readers[st], i) {
		g.readers[st] = append(g.readers[st], i)
	}
}

// version counts the writes to st by steps before the i'th.
func (g *graph) version(st *storage, i int) int {
	n, _ := slices.BinarySearch(g.writers[st], i)
	return n
}

// defines reports whether s is all that ever writes its one, internal output.
func (g *graph) defines(s *step) bool {
	out := &s.out[0]
	return len(s.out) == 1 && !g.external(out.storage) && len(g.writers[out.storage]) == 1 && out.covers()
}

// dropDead removes the steps that no result or outside tensor depends on.
func (g *graph) dropDead() {
	live := map[*storage]bool{}
	for _, st := range g.results {
		live[st] = true
	}
	for i, s := range slices.Backward(g.steps) {
		if !slices.ContainsFunc(s.out, func(o operand) bool { return live[o.storage] || g.external(o.storage) }) {
			g.steps[i] = nil
			continue
		}
		for st := range s.sources {
			live[*st] = true
		}
	}
}

// A place is a position in a storage, in elements.
type place struct {
	storage *storage
	offset  int
}

// A computation identifies a step's op and the values that it reads.
type computation struct {
	op      opKey
	check   checkKey
	sources string
}

// reuse removes the steps whose values already stand in memory: plain copies,
// and repeats of earlier steps.
func (g *graph) reuse() {
	moved := map[*storage]place{}
	computed := map[computation]*storage{}
	for i, s := range g.steps {
		s.redirect(moved)
		if !g.defines(s) {
			continue
		}
		out, key := s.out[0].storage, g.computation(i)
		twin := place{storage: computed[key]}
		if g.copiesStable(i) && !g.aligns(s) {
			twin = place{s.in[0].storage, s.in[0].Offset}
		}
		if twin.storage != nil && g.rename(out, twin.storage) {
			moved[out], g.steps[i] = twin, nil
		} else {
			computed[key] = out
		}
	}
}

func (s *step) redirect(moved map[*storage]place) {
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
	var sources strings.Builder
	for st := range g.steps[i].sources {
		fmt.Fprintf(&sources, "%p@%d ", *st, g.version(*st, i))
	}
	return computation{g.steps[i].key(), g.steps[i].checkKey(), sources.String()}
}

// copiesStable reports whether step i copies dense memory that no later step writes.
func (g *graph) copiesStable(i int) bool {
	s := g.steps[i]
	if !s.isMap() || !s.expr.IsLeaf(ir.Input) || s.requires != nil || !s.out[0].IsDense() {
		return false
	}
	src := &s.in[0]
	return !src.Iota && src.IsDense() && g.version(src.storage, i) == len(g.writers[src.storage])
}

// aligns reports whether the copy s moves memory to where a user's kernel can bind it.
func (g *graph) aligns(s *step) bool {
	start, _ := s.in[0].Bytes()
	return start%ir.CustomAlign != 0 && slices.ContainsFunc(g.readers[s.out[0].storage], func(reader int) bool {
		_, custom := g.steps[reader].kind.(ir.Custom)
		return custom
	})
}

// rename reports whether twin may stand for st. A result must stay a new
// tensor: all of a storage that nothing else hands out.
func (g *graph) rename(st, twin *storage) bool {
	i := slices.Index(g.results, st)
	if i < 0 {
		return true
	}
	if g.external(twin) || twin.size != st.size || slices.Contains(g.results, twin) {
		return false
	}
	g.results[i] = twin
	return true
}
