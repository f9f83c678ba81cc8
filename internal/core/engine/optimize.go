package engine

import "slices"

// A graph is the steps of a trace under optimisation. During a pass steps keep
// their indices, and become nil when they are removed. Each pass takes time in
// proportion to the number of steps, however many of them read one storage.
type graph struct {
	steps   []*step
	results map[*storage]*result
	writers map[*storage][]int // indices of steps, ascending
	readers map[*storage][]int // likewise, as they were when the pass began
}

func newGraph(steps []*step, results []result) *graph {
	g := &graph{steps: steps, results: map[*storage]*result{}}
	for i := range results {
		if st := results[i].storage; st != nil {
			g.results[st] = &results[i]
		}
	}
	return g
}

// optimize returns steps that do less work for the same results and the same
// writes. It may give a result another storage.
func optimize(steps []*step, results []result) []*step {
	g := newGraph(steps, results)
	for _, pass := range []func(){g.eliminateDeadSteps, g.eliminateRedundantSteps, g.fuse} {
		g.index()
		pass()
		g.steps = slices.DeleteFunc(g.steps, func(s *step) bool { return s == nil })
	}
	return g.steps
}

func (g *graph) index() {
	g.writers, g.readers = map[*storage][]int{}, map[*storage][]int{}
	for i, s := range g.steps {
		for st := range s.sources {
			g.readers[*st] = append(g.readers[*st], i)
		}
		for _, out := range s.out {
			g.writers[out.storage] = append(g.writers[out.storage], i)
		}
	}
}

// version counts the writes to st by steps before the i'th.
func (g *graph) version(st *storage, i int) int {
	n, _ := slices.BinarySearch(g.writers[st], i)
	return n
}

// defines reports whether s has one output, which is internal to the trace and
// gets all its values from s alone, as a value does in SSA form. Its readers
// then see the dtype that it wrote.
func (g *graph) defines(s *step) bool {
	out := s.out[0].storage
	return len(s.out) == 1 && !out.external() && !out.placeholder.reinterpreted && len(g.writers[out]) == 1 && s.replaces(0)
}

// eliminateDeadSteps removes the steps that no result or outside tensor depends on.
func (g *graph) eliminateDeadSteps() {
	read := map[*storage]bool{}
	live := func(o operand) bool { return read[o.storage] || o.storage.external() || g.results[o.storage] != nil }
	for i, s := range slices.Backward(g.steps) {
		if !slices.ContainsFunc(s.out, live) {
			g.steps[i] = nil
			continue
		}
		for st := range s.sources {
			read[*st] = true
		}
		if s.kind.Traits().KeepsOutput { // it may compute one output from what another held
			for _, out := range s.out {
				read[out.storage] = true
			}
		}
	}
}
