package fourier

import "github.com/weftgpu/weft/internal/kernels/simd"

// A Problem is the transforms along the middle axis of a dense array [Outer, N, Inner] of
// complex numbers. No prime factor of N is above 4096, so that each fits a block.
type Problem struct {
	Outer, N, Inner int
	Inverse         bool
	Scale           float64 // multiplies the results

	// Real makes the signal, which is the result of an inverse, real. N is then even, and
	// the spectrum has its first N/2 + 1 numbers.
	Real bool
}

// points returns the length of the complex transform that does the work.
func (p *Problem) points() int {
	if p.Real {
		return p.N / 2
	}
	return p.N
}

// The most points in a block. A row that is longer leaves the second-level cache, and is
// quicker split. Columns have to be transposed for that, so they wait longer.
const (
	maxRowPoints    = 1 << 12
	maxColumnPoints = 1 << 15
)

// NeedsRows reports whether the lines are too long for a plan, unless Inner is made 1. Columns
// that cannot fill a block, such as the channels of a sound, count as rows.
func NeedsRows[T simd.Float](p Problem) bool {
	if p.Inner < simd.Lanes[T]() {
		return p.Inner > 1 && p.points() > maxRowPoints
	}
	return p.points() > maxColumnPoints
}

// A Plan is the steps that solve a problem, one after another. It never changes, and its
// tables grow with the points of a block, which are about the square root of a long line's.
type Plan[T simd.Float] struct {
	Steps          []Step[T]
	Scratch, Local int // elements of each that the steps need
}

// A Step is some items of work, which threads may share out.
type Step[T simd.Float] struct {
	Items int
	Cost  int // of an item, roughly in additions of single elements
	Run   func(m Memory[T], item int)
}

// Memory is what a step works on. No two parts overlap, and Src is only read.
type Memory[T simd.Float] struct {
	Src, Dst []T
	Scratch  []T // shared by all the steps and threads
	Local    []T // a thread's own
}

// NewPlan returns the plan for a problem that does not need rows.
func NewPlan[T simd.Float](p Problem) *Plan[T] {
	plan := new(Plan[T])
	n := p.points()
	if p.Real && !p.Inverse {
		p.Scale /= 2 // which untangling doubles
	}
	lanes := simd.Lanes[T]()
	if height := squarestFactor(n); p.Inner == 1 && (n > maxRowPoints || p.Outer < lanes && height >= lanes) {
		plan.addSplit(p, height)
	} else {
		plan.addWhole(p)
	}
	return plan
}

// squarestFactor returns the largest factor of n that is at most its square root.
func squarestFactor(n int) (factor int) {
	for f := 1; f*f <= n; f++ {
		if n%f == 0 {
			factor = f
		}
	}
	return factor
}

// addWhole plans lines that each fit a lane of a block.
func (plan *Plan[T]) addWhole(p Problem) {
	n := p.points()
	t := newBlockTransform[T](n, p.Inverse)
	signal := strides{group: 2 * n * p.Inner, line: 2, point: 2 * p.Inner, imaginary: 1}
	spectrum := signal
	if p.Real { // each two samples make one complex point
		signal.line, signal.imaginary = 1, p.Inner
		spectrum.group = 2 * (n + 1) * p.Inner
	}
	g := grid{p.Outer, p.Inner}
	if p.Inner == 1 {
		g, signal.line, spectrum.line = grid{1, p.Outer}, signal.group, spectrum.group
	}
	s, run := &sweep[T]{grid: g, src: fromSrc[T], from: signal, to: spectrum, points: n, spare: t.spare, order: t.order, scale: T(p.Scale)}, t.run
	switch {
	case p.Real && p.Inverse:
		s.from, s.to, s.points, run = spectrum, signal, n+1, t.toReal()
	case p.Real:
		s.order, run = t.fromReal()
	}
	s.transform = func(_ band, block, spare []T) { run(block, spare) }
	plan.addSweep(s)
}
