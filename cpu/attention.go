package cpu

import (
	"math"
	"slices"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// An attention is flash attention: it takes a block of queries through the keys
// a block at a time, so that the scores stay in the cache. Its online softmax
// keeps each query's largest score so far, and the sums of the weights and of the
// weighted values relative to that, rescaling them when it grows.
//
// A hidden key gets a weight of 0, which does not cancel a NaN or an infinity.
// A query whose sums come out so is done again alone, over only the keys it sees.
type attention[T simd.Float] struct {
	ir.Attention
	operands           []operand       // each of the batch axes and two more
	batches            []layout.Layout // their batch axes
	limitOperand       int             // the place of the limit, if there is one
	queries, keys      int
	depth, width       int // of a key and of a value
	queryBlock, keyRun int

	scores, weighted, peaks, totals area[T]
	limits                          area[int32]
	maskRow                         area[T]
}

// The places of the operands that are always there. Mask and limit come next.
const (
	queryOperand = iota
	keyOperand
	valueOperand
	maskOperand
)

const (
	// maxQueryBlock trades the reuse of each key against the work wasted above
	// a causal diagonal, and the number of tasks.
	maxQueryBlock = 132

	// A short causal sequence is cut into so many blocks all the same, if they have so many
	// queries. One block would spend half its work above the diagonal.
	causalBlocks, minCausalBlock = 4, 32

	// scoreBlock is the most scores at a time: a part of the second-level cache.
	scoreBlock = 32 << 10
)

func (floats[T]) planAttention(k *kernel) {
	a := new(attention[T])
	a.init(k.op.Kind.(ir.Attention), slices.Clone(k.operands), len(k.operands)-2)
	a.shareKeys()
	heads := a.batches[0].Len()
	blocks := max(intmath.CeilDiv(a.queries, maxQueryBlock), intmath.CeilDiv(k.threads, heads))
	if isCausal := a.Limit && a.operands[a.limitOperand].Stride(-2) != 0; isCausal && a.keys <= 2*a.queries {
		blocks = max(blocks, min(a.queries/minCausalBlock, causalBlocks))
	}
	if a.queryBlock = intmath.CeilDiv(a.queries, blocks); a.queryBlock > tileRows {
		a.queryBlock = min(intmath.RoundUp(a.queryBlock, tileRows), a.queries)
	}
	a.keyRun = min(scoreBlock/a.queryBlock&^15, a.keys)
	blocks = intmath.CeilDiv(a.queries, a.queryBlock)

	a.scores, a.weighted = reserve[T](k, a.queryBlock*a.keyRun), reserve[T](k, a.queryBlock*a.width)
	a.peaks, a.totals, a.limits = reserve[T](k, a.queryBlock), reserve[T](k, a.queryBlock), reserve[int32](k, a.queryBlock)
	a.maskRow = reserve[T](k, a.keyRun)
	k.addPhase(heads*blocks, (a.queryBlock+3)*a.keys*(a.depth+a.width)/2+1, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			// Later queries see more keys under a causal limit, so they start first.
			a.attend(w, i/blocks, (blocks-1-i%blocks)*a.queryBlock)
		}
	})
}

// init takes over the operands. It gives the limit, if there is one, two axes like the others.
func (a *attention[T]) init(kind ir.Attention, operands []operand, limitOperand int) {
	a.Attention, a.operands, a.limitOperand = kind, operands, limitOperand
	if kind.Limit {
		operands[limitOperand].Push(1, 0)
	}
	a.measure()
}

// measure sets the sizes and the batches from the operands.
func (a *attention[T]) measure() {
	q, v := &a.operands[queryOperand], &a.operands[valueOperand]
	a.queries, a.depth, a.keys, a.width, a.batches = q.Dim(-2), q.Dim(-1), v.Dim(-2), v.Dim(-1), nil
	for i := range a.operands {
		a.batches = append(a.batches, a.operands[i].Axes(0, a.operands[i].Rank-2))
	}
}

// shareKeys looks for one query whose neighbouring heads share their keys and values, as
// when decoding with grouped heads. It makes those heads the queries, to read the keys once.
func (a *attention[T]) shareKeys() {
	operands := a.operands
	head := operands[queryOperand].Rank - 3
	if head < 0 || a.queries > 1 || operands[keyOperand].Strides[head] != 0 || operands[valueOperand].Strides[head] != 0 {
		return
	}
	for i := range operands {
		if i == keyOperand || i == valueOperand {
			operands[i].Dims[head] = 1
		} else {
			operands[i].Layout, _ = operands[i].Transpose(head, head+1) // both axes exist
		}
	}
	a.measure()
}

// grid returns an operand's matrix for one head, from a row on.
func (a *attention[T]) grid(w *worker, operand, head, row int) grid {
	g := a.operands[operand].matrix(w.launch)
	g.position = a.batches[operand].Position(head)
	return g.from(row, 0)
}

// factor returns a grid of an operand for gemm, which widens it as it reads.
func (a *attention[T]) factor(w *worker, operand int, g grid) gemm.Operand[T] {
	o := &a.operands[operand]
	return gemm.Stored[T](o.DType, gemm.Matrix[byte]{Data: whole[byte](w.launch, o), Offset: g.position, RowStride: g.rowStride, ColStride: g.colStride})
}

// A queryRange is the rows [from, to) of the block of one head's queries that
// starts at first.
type queryRange struct{ head, first, from, to int }

// attend computes the output of the block of queries that starts at first.
func (a *attention[T]) attend(w *worker, head, first int) {
	rows := min(a.queryBlock, a.queries-first)
	limits := a.loadLimits(w, head, first, rows)
	block, reach := queryRange{head, first, 0, rows}, slices.Max(limits)
	a.reset(w, block)
	a.accumulate(w, block, 0, int(reach))
	for row, limit := range limits {
		if (a.Mask || limit < reach) && !isFinite(simd.Sum(a.weightedRow(w, row))) {
			a.attendToVisible(w, queryRange{head, first, row, row + 1}, int(limit))
		}
	}
	a.store(w, a.grid(w, len(a.operands)-1, head, first), rows)
}

func isFinite[T simd.Float](x T) bool { return math.Abs(float64(x)) <= math.MaxFloat64 }

func (a *attention[T]) weightedRow(w *worker, row int) []T {
	return a.weighted.in(w)[row*a.width:][:a.width]
}

// reset makes some queries start over, as if they had seen no key.
func (a *attention[T]) reset(w *worker, q queryRange) {
	fill(a.peaks.in(w)[q.from:q.to], T(math.Inf(-1)))
	clear(a.totals.in(w)[q.from:q.to])
	clear(a.weighted.in(w)[q.from*a.width : q.to*a.width])
}

// attendToVisible computes one query's sums from the runs of keys that it sees.
func (a *attention[T]) attendToVisible(w *worker, q queryRange, limit int) {
	a.reset(w, q)
	start := 0
	if a.Mask {
		mask := a.grid(w, maskOperand, q.head, q.first+q.from)
		for key := range limit {
			if a.hides(mask.at(0, key)) {
				a.accumulate(w, q, start, key)
				start = key + 1
			}
		}
	}
	a.accumulate(w, q, start, limit)
}

// hides reports whether an element of the mask hides its key.
func (a *attention[T]) hides(element unsafe.Pointer) bool {
	if a.operands[maskOperand].DType == dtype.Bool {
		return *(*uint8)(element) == 0
	}
	return math.IsInf(float64(*(*T)(element)), -1)
}

// accumulate adds the keys [start, end) to the sums of some queries.
func (a *attention[T]) accumulate(w *worker, q queryRange, start, end int) {
	limits, scores, first := a.limits.in(w)[q.from:q.to], a.scores.in(w), q.first+q.from
	for key := start; key < end; key += a.keyRun {
		n, keys := min(a.keyRun, end-key), a.grid(w, keyOperand, q.head, key)
		score := gemm.Product[T]{
			M: len(limits), N: n, K: a.depth, Alpha: T(a.Scale),
			A: a.factor(w, queryOperand, a.grid(w, queryOperand, q.head, first)),
			B: a.factor(w, keyOperand, keys.transposed()),
			C: gemm.Matrix[T]{Data: scores, RowStride: n, ColStride: 1},
		}
		if !multiplyAlone(w, score) {
			return
		}
		for i, limit := range limits {
			row, seen := scores[i*n:][:n], max(min(int(limit)-key, n), 0)
			if a.Mask {
				mask := a.grid(w, maskOperand, q.head, first+i)
				a.applyMask(w, row[:seen], mask.from(0, key))
			}
			a.weigh(w, q.from+i, row[:seen])
			clear(row[seen:])
		}
		mix := gemm.Product[T]{
			M: len(limits), N: a.width, K: n, Alpha: 1, Beta: 1,
			A: gemm.Dense(score.C),
			B: a.factor(w, valueOperand, a.grid(w, valueOperand, q.head, key)),
			C: gemm.Matrix[T]{Data: a.weighted.in(w), Offset: q.from * a.width, RowStride: a.width, ColStride: 1},
		}
		if !multiplyAlone(w, mix) {
			return
		}
	}
}

// loadLimits returns how many keys each query of a block may see.
func (a *attention[T]) loadLimits(w *worker, head, first, rows int) []int32 {
	limits := a.limits.in(w)[:rows]
	if !a.Limit {
		fill(limits, int32(a.keys))
		return limits
	}
	g := a.grid(w, a.limitOperand, head, first)
	for row := range limits {
		limits[row] = min(*(*int32)(g.at(row, 0)), int32(a.keys))
	}
	return limits
}

func (a *attention[T]) applyMask(w *worker, scores []T, mask grid) {
	if len(scores) == 0 {
		return
	}
	if mask.colStride != 1 {
		stage(&mask, a.maskRow.base(w), 1, len(scores), true)
	}
	if a.operands[maskOperand].DType != dtype.Bool {
		simd.Add(scores, scores, elements[T](mask.at(0, 0), len(scores)))
		return
	}
	hidden := T(math.Inf(-1))
	for i, shown := range elements[uint8](mask.at(0, 0), len(scores)) {
		if shown == 0 {
			scores[i] = hidden
		}
	}
}

// weigh turns a query's next scores into weights, and brings its sums so far
// to the same scale.
func (a *attention[T]) weigh(w *worker, row int, scores []T) {
	peak, total := &a.peaks.in(w)[row], &a.totals.in(w)[row]
	next := max(*peak, simd.MaxOf(scores))
	if math.IsInf(float64(next), -1) {
		clear(scores)
		return
	}
	if next != *peak && *total != 0 {
		shrink, weighted := T(math.Exp(float64(*peak-next))), a.weightedRow(w, row)
		simd.MulScalar(weighted, weighted, shrink)
		*total *= shrink
	}
	*peak = next
	*total += simd.ExpSum(scores, scores, next)
}

func (a *attention[T]) store(w *worker, out grid, rows int) {
	weighted := a.weighted.in(w)
	for row, total := range a.totals.in(w)[:rows] {
		if values := weighted[row*a.width:][:a.width]; total == 0 {
			clear(values)
		} else {
			simd.MulScalar(values, values, 1/total)
		}
	}
	src := gridOf(weighted, a.width)
	copyGrid(&out, &src, rows, a.width)
}
