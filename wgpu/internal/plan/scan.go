package plan

import "github.com/weftgpu/weft/internal/core/intmath"

// The columns that one thread of a scan takes. On hardware neighbouring threads
// should stay within a few cache lines; a lone thread trades the rounding error
// of a long run against another level of carries.
const (
	teamScanRun = 8
	loneScanRun = 64
)

// scanTo writes the running sum of x along its last axis. A row of several
// parts takes three steps (reduce-then-scan): the parts' totals, the running sum
// of those, and the scan of each part, which starts from that carry.
func (b *builder) scanTo(out, x view) {
	b.needArithmetic(x.DType)
	views := []view{x, out}
	mergeRows(views)
	x, out = views[0], views[1]
	cols, lanes := x.Dim(-1), b.lanes(-1, views...)
	teams := b.teams(1, lieAcross(&x, 1))
	if !b.caps.software() && !teams.across {
		teams.size = min(ceilPow2(intmath.CeilDiv(cols, teamScanRun)), teams.threads)
	}
	if teams.span = teams.size * teamScanRun; teams.size == 1 {
		teams.span = loneScanRun
	}
	if reach := b.reach(-1, views...); reach < min(teams.span, cols) {
		teams.size, teams.span = 1, min(reach/lanes*lanes, loneScanRun)
	}
	if cols <= teams.span {
		b.scanParts(teams, lanes, x, out, nil)
		return
	}
	defer b.reuseScratch(b.inUse)
	shape := x.rowsOf(intmath.CeilDiv(cols, teams.span) - 1) // nothing follows the last part
	totals, carries := b.scratch(x.DType, shape...), b.scratch(x.DType, shape...)
	b.scanTotals(teams, lanes, x.cut(-1, 0, totals.Dim(-1)*teams.span), totals)
	b.scanTo(carries, totals)
	b.scanParts(teams, lanes, x, out, &carries)
}

// scanTotals writes the sum of each part of x.
func (b *builder) scanTotals(teams teamLayout, lanes int, x, totals view) {
	s := scanSpace(teams, x, func(part box, first, n int) []view {
		return []view{part.rowsOf(totals).cut(-1, first, n)}
	})
	for _, part := range b.mustSplit(s) {
		d := s.demand(part)
		k := b.scanKernel(teams, lanes, d.views[0])
		k.set("TOTALS", true)
		k.output("out", d.views[1], 1, totals.rowCoords()...)
		k.run(d.groups, d.work)
	}
}

// scanParts scans each part of x. Part i+1 starts from carries[..., i], if given.
func (b *builder) scanParts(teams teamLayout, lanes int, x, out view, carries *view) {
	s := scanSpace(teams, x, func(part box, first, n int) []view {
		if from := max(first-1, 0); carries != nil && first+n > 1 {
			return []view{part.of(out), part.rowsOf(*carries).cut(-1, from, first+n-1-from)}
		}
		return []view{part.of(out)}
	})
	for _, part := range b.mustSplit(s) {
		d := s.demand(part)
		k := b.scanKernel(teams, lanes, d.views[0])
		k.set("TOTALS", false)
		k.set("CARRY", len(d.views) > 2)
		k.output("out", d.views[1], lanes, out.rowCoords()...)
		if len(d.views) > 2 {
			k.param("first_carried", 1-min(part.start[x.Rank-1], 1))
			k.input("carry", d.views[2], 1, out.rowCoords()...)
		}
		k.run(d.groups, d.work)
	}
}

// scanSpace cuts x between parts. Given a box and the n parts that it holds,
// otherViews returns the views that it needs besides x.
func scanSpace(teams teamLayout, x view, otherViews func(part box, first, n int) []view) space {
	return space{x.Shape(), rowGrain(x.Rank, teams.span), func(part box) demand {
		in := part.of(x)
		views := append([]view{in}, otherViews(part, part.start[x.Rank-1]/teams.span, intmath.CeilDiv(in.Dim(-1), teams.span))...)
		return demand{views: views, work: int64(in.Len()), groups: teams.groups(in.rows(), in.Dim(-1))}
	}}
}

// scanKernel starts a dispatch that reads x.
func (b *builder) scanKernel(teams teamLayout, lanes int, x view) *kernel {
	k := b.kernel("scan", "scan")
	k.set("T", b.caps.typeOf(x.DType))
	k.set("LANES", lanes)
	teams.declare(k, x.rows(), x.Dim(-1))
	k.input("x", x, lanes, x.rowCoords()...)
	return k
}
