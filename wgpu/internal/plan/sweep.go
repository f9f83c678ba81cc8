package plan

import "github.com/weftgpu/weft/internal/core/intmath"

// A sweep shares the elements of an element-wise kernel among threads. The last
// axis holds the columns and the others count rows; each thread takes one run
// of a row's columns, as run_of in shaders/lib/grid.wgsl works out.
type sweep struct {
	rank    int
	lanes   int // elements in one step of a run
	run     int
	threads int  // in a workgroup
	tiled   bool // threads are assigned in tiles, as by tiled_run_of
}

// softwareRun trades the cost of starting a thread, and of its divisions,
// against idle SIMD lanes on short rows. On hardware a run is a single step,
// so that neighbouring threads touch neighbouring memory.
const softwareRun = 128

// The size of a tile in tiled_run_of.
const tileRows, tileRuns = 32, 8

// sweep returns the sweep of a shape of some rank. Each step of a run takes lanes
// elements, and loops at most the given number of times.
func (b *builder) sweep(rank, lanes, loops int) sweep {
	s := sweep{rank: rank, lanes: lanes, run: lanes, threads: b.threads()}
	if b.caps.software() {
		s.run *= max(1, min(softwareRun/lanes, maxLoop/(loops+1)))
	}
	return s
}

// tasks returns a sweep in which each thread takes one column.
func (b *builder) tasks(rank int) sweep {
	return sweep{rank: rank, lanes: 1, run: 1, threads: b.threads()}
}

// lanes returns 4 if the views can be taken in vectors along an axis, else 1.
func (b *builder) lanes(axis int, views ...view) int {
	if views[0].Dim(axis)%4 == 0 && views[0].DType.Size() < 8 && b.reach(axis, views...) >= 4 {
		return 4
	}
	return 1
}

// threads returns the size of a workgroup that has no other preference.
func (b *builder) threads() int {
	n := 256
	if b.caps.software() {
		n = 64
	}
	for n > b.caps.MaxInvocations {
		n /= 2
	}
	return n
}

// grain keeps cuts between vectors.
func (s sweep) grain() []int { return rowGrain(s.rank, s.lanes) }

// demand returns what a sweep of a shape asks for, at a given cost an element.
func (s sweep) demand(shape []int, views []view, cost int) demand {
	rows, cols := intmath.Product(shape[:s.rank-1]), shape[s.rank-1]
	threads := rows * intmath.CeilDiv(cols, s.run)
	if s.tiled {
		threads = intmath.RoundUp(rows, tileRows) * intmath.RoundUp(intmath.CeilDiv(cols, s.run), tileRuns)
	}
	return demand{views: views, work: int64(rows) * int64(cols) * int64(cost), groups: intmath.CeilDiv(threads, s.threads)}
}

// declare gives a kernel the sweep's parameters, and returns its coords.
func (s sweep) declare(k *kernel, shape []int) []coord {
	k.set("THREADS", s.threads)
	k.set("LANES", s.lanes)
	k.param("rows", intmath.Product(shape[:s.rank-1]))
	k.param("cols", shape[s.rank-1])
	k.param("run", s.run)
	k.param("runs", intmath.CeilDiv(shape[s.rank-1], s.run))
	return []coord{{"row", s.rank - 1}, {"col", 1}}
}

func ones(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = 1
	}
	return s
}
