package gemm

import "context"

// A task computes one block of the result, over one slice of K, for some
// entries of the batch.
type task[T Number] struct {
	*plan[T]
	*workspace[T]
	ctx    context.Context
	worker int

	rows, cols, ks span
	entry          int
	offsets        Axis // of that entry

	out Matrix[T] // receives the sums for the block
}

func (t *task[T]) run(index int) {
	next := func(parts int) (i int) {
		if parts > 1 {
			index, i = index/parts, index%parts
		}
		return i
	}
	t.cols = part(t.N, t.colUnit(), t.colParts, next(t.colParts))
	t.rows = part(t.M, stripRows, t.rowParts, next(t.rowParts))
	slice := next(t.slices)
	t.ks = part(t.steps, t.stepUnit(), t.slices, slice)
	entries := part(t.entries, 1, t.groups, index)
	direct := t.isDirect()
	for e := range entries.size {
		if t.ctx.Err() != nil {
			return
		}
		t.enter(entries.start + e)
		if direct && t.multiplyDirectly() {
			continue
		}
		t.placeSums(slice)
		switch {
		case t.K == 0:
			t.zeroSums()
			t.finish(span{0, t.rows.size}, span{0, t.cols.size})
		case t.method == byStrips:
			t.multiplyBlocks()
		default:
			t.multiplyVectors()
		}
	}
}

// enter moves t to an entry of the batch.
func (t *task[T]) enter(entry int) {
	t.entry, t.offsets = entry, Axis{}
	for a := len(t.Batch) - 1; a >= 0; a-- {
		axis := &t.Batch[a]
		i := entry % axis.Size
		entry /= axis.Size
		t.offsets.A += i * axis.A
		t.offsets.B += i * axis.B
		t.offsets.C += i * axis.C
	}
	if t.flipped {
		t.offsets.A, t.offsets.B = t.offsets.B, t.offsets.A
	}
}

// placeSums sets t.out.
func (t *task[T]) placeSums(slice int) {
	switch {
	case t.inC:
		t.out = t.blockOfC()
	case t.slices > 1:
		t.out = t.partial(slice).From(t.rows.start, t.cols.start)
	case t.reusesSums(): // multiplyRows places them
	default:
		t.out = t.sums.matrix(t.rows.size, t.cols.size)
	}
}

// reusesSums reports whether the sums of some rows are delivered as soon as they are made.
// The next rows can then take the same scratch memory, which stays in the cache.
func (p *plan[T]) reusesSums() bool {
	return !p.inC && p.slices == 1 && p.method == byStrips && 0 < p.steps && p.steps <= p.depth
}

func (t *task[T]) blockOfC() Matrix[T] {
	c := t.C.From(t.rows.start, t.cols.start)
	c.Offset += t.offsets.C
	return c
}

// partial returns the sums of the current entry over one slice of K.
func (t *task[T]) partial(slice int) Matrix[T] {
	return Matrix[T]{Data: t.partials, Offset: (slice*t.entries + t.entry) * t.M * t.N, RowStride: t.N, ColStride: 1}
}

// joinSlices adds up the slices of K pairwise, and finishes the result.
func (p *plan[T]) joinSlices(w *workspace[T]) {
	for n := len(p.partials) / 2; n >= p.entries*p.M*p.N && n > 0; n /= 2 {
		addScaled(p.partials[:n], p.partials[n:], 1)
	}
	t := task[T]{plan: p, workspace: w, rows: span{0, p.M}, cols: span{0, p.N}}
	for entry := range p.entries {
		t.enter(entry)
		t.out = t.partial(0)
		t.deliver(t.rows, t.cols)
	}
}

// tile describes part of m as the given rows and columns of the result.
func (t *task[T]) tile(m Matrix[T], rows, cols span) Tile[T] {
	if rows.size == 1 {
		m.RowStride = cols.size
	}
	return Tile[T]{
		Batch: t.entry, Worker: t.worker, Row: rows.start, Col: cols.start, Rows: rows.size, Cols: cols.size,
		Data: block(m.Data, m.Offset, m.RowStride, rows.size, cols.size), Stride: m.RowStride,
	}
}

// piece returns the part of s that begins at an offset into it, of at most size.
func (s span) piece(offset, size int) span { return span{s.start + offset, min(size, s.size-offset)} }
