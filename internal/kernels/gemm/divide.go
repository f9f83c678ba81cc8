package gemm

import "github.com/weftgpu/weft/internal/core/intmath"

// Work is counted in bytes of multiply-adds, of which a core does about 64 a cycle.
const (
	// taskWork is the least work worth handing to another thread: a few
	// microseconds, against the one or so that a spinning helper takes to join.
	taskWork = 768 << 10

	// touchWork is the cost of fetching a byte of a matrix from cache, packWork that of
	// packing it, and entryWork that of starting on one matrix of a batch.
	touchWork = 4
	packWork  = 16
	entryWork = 16 << 10

	// tasksPerWorker bounds how finely a product is cut. Finer makes up for threads
	// that run slow or start late; coarser packs less twice.
	tasksPerWorker = 8

	// maxSpan bounds both sides of a task's block of C, and so its scratch memory.
	// Sums that lie in C need none, and longer sides then pack less twice.
	maxSpan    = 1536
	maxSpanInC = 2 * maxSpan
)

// work estimates the cost of the whole product.
func (p *plan[T]) work() float64 {
	return float64(p.entries) * p.blockWork(p.M, p.N, p.steps)
}

func (p *plan[T]) blockWork(rows, cols, steps int) float64 {
	m, n, k := float64(rows), float64(cols), float64(steps)
	return entryWork + float64(sizeOf[T]())*(m*n*k+touchWork*(m*k+k*n+m*n))
}

const (
	// K is sliced where the result is too small to keep threads busy: up to
	// slicedResult elements, or slicedVector where B streams by in whole rows.
	slicedResult = 64 * 64
	slicedVector = 16 << 10

	maxSlices     = 32  // more serves more threads, but they are joined by one
	minSliceSteps = 128 // keeps that join to a hundredth of the work
)

// sliceK also shortens the chain of additions behind each element of a long product.
func (p *plan[T]) sliceK() {
	p.slices = 1
	limit := slicedResult
	if p.method == byCombine {
		limit = slicedVector
	}
	if p.steps < 2*minSliceSteps || p.entries*p.M*p.N > limit || p.method == byDots && p.N >= 16*dotRows {
		return
	}
	most := min(int(p.work()/taskWork), p.steps/minSliceSteps, maxSlices)
	if p.steps <= dotSteps { // the chain is short, and the batch may be enough for the threads
		most = min(most, maxSlices/max(p.entries, 1))
	}
	for 2*p.slices <= most { // a power of two divides evenly among the usual thread counts
		p.slices *= 2
	}
}

func (p *plan[T]) partialsSize() int {
	if p.slices == 1 {
		return 0
	}
	return p.entries * p.slices * p.M * p.N
}

func (p *plan[T]) tasks() int { return p.groups * p.slices * p.rowParts * p.colParts }

// divide cuts the product into tasks for so many workers.
func (p *plan[T]) divide(workers int) {
	p.groups, p.rowParts, p.colParts = min(p.entries, 1), intmath.CeilDiv(p.M, p.maxRows()), intmath.CeilDiv(p.N, p.maxCols())
	if workers == 1 || p.tasks() == 0 {
		return
	}
	p.groups = max(1, min(p.entries, workers*tasksPerWorker, int(p.work()/taskWork)))
	if p.method == byCombine && p.tasks() >= workers {
		return // B streams in far faster by whole rows than by pieces of them
	}
	best, bestRows, bestCols := p.makespan(workers), p.rowParts, p.colParts
	for p.tasks() < workers*tasksPerWorker && p.refine() {
		if span := p.makespan(workers); span < best {
			best, bestRows, bestCols = span, p.rowParts, p.colParts
		}
	}
	p.rowParts, p.colParts = bestRows, bestCols
}

func (p *plan[T]) maxRows() int {
	if p.inC {
		return maxSpanInC
	}
	return maxSpan
}

func (p *plan[T]) maxCols() int {
	if p.M <= dotRows {
		return slicedVector
	}
	return p.maxRows()
}

// colUnit is the width of the kernel's tile, at whose multiples tasks begin.
func (p *plan[T]) colUnit() int { return PanelWidth[T]() }

// stepUnit is the steps of K in a cache line, at whose multiples parts of K begin.
func (p *plan[T]) stepUnit() int { return cacheLine / sizeOf[T]() }

// refine adds a part along the side where that repeats less work, if it can.
func (p *plan[T]) refine() bool {
	moreRows := (p.rowParts+1)*stripRows <= p.M
	moreCols := (p.colParts+1)*p.colUnit() <= p.N
	rows, cols := p.M/p.rowParts, p.N/p.colParts
	// Blocks of B come no wider than p.width anyway, and each reads A again.
	free := !p.packA && p.N/(p.colParts+1) >= p.width
	switch {
	case moreCols && (free || cols >= rows || !moreRows):
		p.colParts++
	case moreRows:
		p.rowParts++
	}
	return moreRows || moreCols
}

// makespan estimates when the last task ends, if threads are a little out of step.
func (p *plan[T]) makespan(workers int) float64 {
	const lag = 0.1 // in tasks
	rows := intmath.CeilDiv(intmath.CeilDiv(p.M, stripRows), p.rowParts) * stripRows
	cols := intmath.CeilDiv(intmath.CeilDiv(p.N, p.colUnit()), p.colParts) * p.colUnit()
	rows, steps, packed := min(rows, p.M), p.steps/p.slices, 0
	if p.packA {
		packed += rows
	}
	if p.packB {
		packed += cols
	}
	each := p.blockWork(rows, cols, steps) + packWork*float64(sizeOf[T]())*float64(packed)*float64(steps)
	each *= float64(intmath.CeilDiv(p.entries, p.groups))
	return (float64(intmath.CeilDiv(p.tasks(), workers)) + lag) * (each + taskWork/16)
}

// A span is a range of rows, columns, steps or entries.
type span struct{ start, size int }

// part returns one of so many nearly equal pieces of n, cut at multiples of unit.
func part(n, unit, parts, i int) span {
	if parts == 1 {
		return span{0, n}
	}
	units := intmath.CeilDiv(n, unit)
	start, end := units*i/parts*unit, units*(i+1)/parts*unit
	return span{start, min(end, n) - start}
}
