package plan

// A sweep shares the elements of an element-wise kernel among threads. The last
// axis holds the columns and the others count rows; each thread takes one run
// of a row's columns, as run_of in shaders/lib/grid.wgsl works out.
type sweep struct {
	rank    int
	lanes   int // elements in one step of a run
	run     int
	threads int // in a workgroup
}

// softwareRun trades the cost of starting a thread, and of its divisions,
// against idle SIMD lanes on short rows. On hardware a run is a single step,
// so that neighbouring threads touch neighbouring memory.
const softwareRun = 64

// sweep plans a visit to the elements of v, in vectors if they are allowed and fit.
func (b *builder) sweep(v *view, vectors bool) sweep {
	s := sweep{rank: v.Rank, lanes: 1, threads: b.threads()}
	if vectors && v.Dim(-1)%4 == 0 {
		s.lanes = 4
	}
	s.run = s.lanes
	if b.caps.software() {
		s.run = softwareRun
	}
	return s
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
func (s sweep) grain() []int {
	grain := ones(s.rank)
	grain[s.rank-1] = s.lanes
	return grain
}

// demand returns what a sweep of a shape asks for, at a given cost an element.
func (s sweep) demand(shape []int, views []view, cost int) demand {
	rows, cols := product(shape[:s.rank-1]), shape[s.rank-1]
	return demand{views: views, work: int64(rows) * int64(cols) * int64(cost), groups: ceilDiv(rows*ceilDiv(cols, s.run), s.threads)}
}

// declare tells a kernel of the sweep, and returns its row and col.
func (s sweep) declare(k *kernel, shape []int) []coord {
	k.set("THREADS", s.threads)
	k.set("LANES", s.lanes)
	k.param("rows", product(shape[:s.rank-1]))
	k.param("cols", shape[s.rank-1])
	k.param("run", s.run)
	k.param("runs", ceilDiv(shape[s.rank-1], s.run))
	return []coord{{"row", s.rank - 1}, {"col", 1}}
}

func product(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}

func ones(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = 1
	}
	return s
}
