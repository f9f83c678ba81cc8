package plan

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

const (
	// sortBlock is the length of the first runs. It trades the size of a shader
	// that compares every pair against passes of merging.
	sortBlock = 8

	// A stretch is the entries of a merge that one thread writes. A longer one spreads
	// the cost of its binary search; a shorter keeps neighbouring threads close in memory.
	hardwareStretch, softwareStretch = 8, 64

	searchSteps = 32 // in a binary search, at most
)

// A sorter is a merge sort. Each run keeps only as many entries as the output
// holds, so the passes of a top-k soon have little to do.
type sorter struct {
	*builder
	out        view
	descending bool
}

// runs holds sorted runs of equal length, but for the last, along its last axis.
type runs struct {
	values, positions view
	length            int
}

// sortTo writes the positions of the first entries of x, in order, to out.
func (b *builder) sortTo(out, x view, descending bool) {
	defer b.reuseScratch(b.inUse)
	views := []view{x, out}
	mergeRows(views)
	x, out = views[0], views[1]
	if b.reach(-1, x) < min(sortBlock, x.Dim(-1)) {
		x = b.scratch(x.DType, x.Shape()...)
		b.copyTo(x, views[0])
	}
	if b.reach(-1, out) < out.Dim(-1) && abs(out.Stride(-1)) > 1 {
		out = b.scratch(out.DType, out.Shape()...)
		defer b.copyTo(views[1], out)
	}
	(&sorter{b, out, descending}).sort(x)
}

func (s *sorter) sort(x view) {
	n, k := x.Dim(-1), s.out.Dim(-1)
	final := runs{positions: s.out, length: k}
	if n <= sortBlock {
		s.sortBlocks(final, x)
		return
	}
	from := s.newRuns(x, n, sortBlock)
	s.sortBlocks(from, x)
	var spare runs
	for s.err == nil {
		n = from.values.Dim(-1)
		switch {
		case s.reach(-1, from.values) < min(n, 2*from.length):
			s.mergeByRank(from)
			return
		case n <= 2*from.length:
			s.mergePairs(final, from)
			return
		case spare.length == 0:
			spare = s.newRuns(x, n, 2*from.length)
		default:
			spare.length = min(2*from.length, k)
			n = keptEntries(n, 2*from.length, k)
			spare.values, spare.positions = spare.values.reshaped(n), spare.positions.reshaped(n)
		}
		s.mergePairs(spare, from)
		from, spare = spare, from
	}
}

// newRuns makes room for what is kept of n entries in groups of a given size.
func (s *sorter) newRuns(like view, n, group int) runs {
	k := s.out.Dim(-1)
	shape := like.rowsOf(keptEntries(n, group, k))
	return runs{s.scratch(like.DType, shape...), s.scratch(dtype.I32, shape...), min(group, k)}
}

// keptEntries returns how many of n entries remain if each group keeps its first k.
func keptEntries(n, group, k int) int { return n/group*min(group, k) + min(n%group, k) }

// cut returns the positions, and the values if there are any, of count runs from
// the first, in a box's rows.
func (r runs) cut(x box, first, count int) []view {
	views := []view{x.rowsOf(r.positions)}
	if r.values.Rank > 0 {
		views = append(views, x.rowsOf(r.values))
	}
	return cutAll(views, -1, first*r.length, min(count*r.length, r.positions.Dim(-1)-first*r.length))
}

// pass starts a dispatch that reads values. Its results are positions and, in
// every pass but the last, the sorted values.
func (s *sorter) pass(file string, values view, results []view) *kernel {
	k := s.kernel("sort", file)
	var vars wgsl.Vars
	vars.Set("D", values.DType.String())
	vars.Set("T", s.caps.typeOf(values.DType))
	vars.Set("WORDS", s.caps.words(values.DType, "x"))
	vars.Set("LAST", len(results) == 1)
	k.include("sort_key", vars)
	reverse := 0
	if s.descending {
		reverse = -1
	}
	k.param("reverse", reverse)
	k.input("values", values, 1, values.rowCoords()...)
	for i, v := range results {
		k.output([...]string{"out", "sorted"}[i], v, 1, v.rowCoords()...)
	}
	return k
}

// sortBlocks makes the first runs, with a thread for each block of x.
func (s *sorter) sortBlocks(to runs, x view) {
	last, sweep := x.Rank-1, s.tasks(x.Rank)
	space := space{dims: x.rowsOf(intmath.CeilDiv(x.Dim(-1), sortBlock)), demand: func(part box) demand {
		first := part.start[last] * sortBlock
		values := part.rowsOf(x).cut(-1, first, min(part.size[last]*sortBlock, x.Dim(-1)-first))
		return sweep.demand(part.size, append([]view{values}, to.cut(part, part.start[last], part.size[last])...), sortBlock*sortBlock/2)
	}}
	for _, part := range s.mustSplit(space) {
		d := space.demand(part)
		k := s.pass("sort_block", d.views[0], d.views[1:])
		k.set("BLOCK", sortBlock)
		k.param("keep", to.length)
		k.param("entries", d.views[0].Dim(-1))
		k.param("first", part.start[last]*sortBlock)
		sweep.declare(k, part.size)
		k.run(d.groups, d.work)
	}
}

// mergePairs merges neighbouring runs by the merge path method, with a thread for
// each stretch of the results.
func (s *sorter) mergePairs(to, from runs) {
	stretch := hardwareStretch
	if s.caps.software() {
		stretch = softwareStretch
	}
	last, stretches := from.values.Rank-1, intmath.CeilDiv(to.length, stretch)
	sweep := s.tasks(last + 1)
	pairs := intmath.CeilDiv(from.values.Dim(-1), 2*from.length)
	space := space{dims: from.values.rowsOf(pairs * stretches), demand: func(x box) demand {
		first, end := x.start[last]/stretches, intmath.CeilDiv(x.start[last]+x.size[last], stretches)
		views := append(from.cut(x, 2*first, 2*(end-first)), to.cut(x, first, end-first)...)
		return sweep.demand(x.size, views, stretch+searchSteps)
	}}
	for _, x := range s.mustSplit(space) {
		d := space.demand(x)
		k := s.pass("sort_merge", d.views[1], d.views[2:])
		k.input("positions", d.views[0], 1, sweep.declare(k, x.size)...)
		k.set("STRETCH", stretch)
		k.param("length", from.length)
		k.param("keep", to.length)
		k.param("entries", d.views[0].Dim(-1))
		k.param("stretches", stretches)
		k.param("first", x.start[last]%stretches)
		k.run(d.groups, d.work)
	}
}

// mergeByRank merges runs of which no two fit one binding. An entry's rank is
// its place in its own run, plus the entries of each other run that go first.
func (s *sorter) mergeByRank(from runs) {
	n := from.values.Dim(-1)
	ranks := s.scratch(dtype.I32, from.values.Shape()...)
	run := func(v view, start int) view { return v.cut(-1, start, min(from.length, n-start)) }
	for own := 0; own < n; own += from.length {
		places := positions(layout.Dense(min(from.length, n-own)))
		s.copyTo(run(ranks, own), places.like(run(ranks, own)))
		for other := 0; other < n; other += from.length {
			if other != own {
				s.addRanks(run(ranks, own), run(from.values, own), run(from.values, other), other < own)
			}
		}
	}
	s.move(moveScatter, from.positions, ranks, s.out)
}

func (s *sorter) addRanks(ranks, values, other view, otherIsEarlier bool) {
	earlier := 0
	if otherIsEarlier {
		earlier = 1
	}
	sweep := s.sweep(ranks.Rank, 1, searchSteps)
	space := space{dims: ranks.Shape(), demand: func(x box) demand {
		return sweep.demand(x.size, []view{x.of(ranks), x.of(values), x.rowsOf(other)}, searchSteps)
	}}
	for _, x := range s.mustSplit(space) {
		d := space.demand(x)
		k := s.pass("sort_rank", d.views[1], d.views[:1])
		k.input("other", d.views[2], 1, sweep.declare(k, x.size)...)
		k.param("length", other.Dim(-1))
		k.param("earlier", earlier)
		k.run(d.groups, d.work)
	}
}
