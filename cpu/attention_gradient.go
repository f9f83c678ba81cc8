package cpu

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// An attentionGradient gives each head to one thread. That takes a block of queries at a
// time, recomputes their weights for the keys that any of them sees, and adds what they
// contribute to the gradients of those keys and their values.
type attentionGradient[T simd.Float] struct {
	attention[T]
	gradient, dq, dk, dv int // the places of those operands

	slopes area[T] // the gradients of the block's weights, and then of its scores
}

// A block of queries fills whole register tiles. More reuse each key more often; fewer waste
// less work above a causal diagonal.
const gradientQueries = 8 * tileRows

func (floats[T]) planAttentionGradient(k *kernel) {
	last := len(k.operands) - 1
	a := &attentionGradient[T]{gradient: last - 3, dq: last - 2, dk: last - 1, dv: last}
	a.init(k.op.Kind.(ir.AttentionGradient).Of, slices.Clone(k.operands), a.gradient-1)
	a.queryBlock, a.keyRun = evenPart(a.queries, gradientQueries), a.keys
	a.scores, a.slopes = reserve[T](k, a.queryBlock*a.keys), reserve[T](k, a.queryBlock*a.keys)
	a.limits, a.maskRow = reserve[int32](k, a.queryBlock), reserve[T](k, a.keys)
	k.addPhase(a.batches[0].Len(), a.queries*a.keys*(a.depth+a.width), func(w *worker, from, to int) {
		for head := from; head < to; head++ {
			a.zero(w, a.dk, head, 0, a.keys, a.depth)
			a.zero(w, a.dv, head, 0, a.keys, a.width)
			for first := 0; first < a.queries && w.err() == nil; first += a.queryBlock {
				a.differentiate(w, head, first)
			}
		}
	})
}

// output returns an output's matrix for one head, from a row on.
func (a *attentionGradient[T]) output(w *worker, operand, head, row int) gemm.Matrix[T] {
	g := a.grid(w, operand, head, row)
	return gemm.Matrix[T]{Data: whole[T](w.launch, &a.operands[operand]), Offset: g.position, RowStride: g.rowStride, ColStride: g.colStride}
}

func (a *attentionGradient[T]) zero(w *worker, operand, head, first, rows, cols int) {
	m := a.output(w, operand, head, first)
	for row := range rows {
		clear(m.Data[m.Offset+row*m.RowStride:][:cols])
	}
}

// differentiate does the block of queries that starts at first.
func (a *attentionGradient[T]) differentiate(w *worker, head, first int) {
	rows := min(a.queryBlock, a.queries-first)
	limits := a.loadLimits(w, head, first, rows)
	n, scale := int(slices.Max(limits)), T(a.Scale)
	if n <= 0 {
		a.zero(w, a.dq, head, first, rows, a.depth)
		return
	}
	keys, values := a.grid(w, keyOperand, head, 0), a.grid(w, valueOperand, head, 0)
	q, g := a.factor(w, queryOperand, a.grid(w, queryOperand, head, first)), a.factor(w, a.gradient, a.grid(w, a.gradient, head, first))
	weights, slopes := gemm.Matrix[T]{Data: a.scores.in(w), RowStride: n, ColStride: 1}, gemm.Matrix[T]{Data: a.slopes.in(w), RowStride: n, ColStride: 1}
	multiplyAlone(w, gemm.Product[T]{M: rows, N: n, K: a.depth, Alpha: scale, A: q, B: a.factor(w, keyOperand, keys.transposed()), C: weights})
	multiplyAlone(w, gemm.Product[T]{M: rows, N: n, K: a.width, Alpha: 1, A: g, B: a.factor(w, valueOperand, values.transposed()), C: slopes})
	// Only the runs of queries that see some key add to the keys and the values, since any
	// other query, or its result's gradient, may be NaN.
	start := 0
	for row, limit := range limits {
		p, dp, seen := weights.Data[row*n:][:n], slopes.Data[row*n:][:n], max(int(limit), 0)
		if a.Mask {
			a.applyMask(w, p[:seen], a.grid(w, maskOperand, head, first+row))
			a.hideNaN(w, p[:seen], head, first+row)
		}
		if seesAny := weighAndSlope(p[:seen], dp[:seen], a.maskRow.in(w)[:seen]); !seesAny {
			a.addToKeysAndValues(w, queryRange{head, first, start, row}, n)
			start = row + 1
		}
		clear(p[seen:])
		clear(dp[seen:])
	}
	a.addToKeysAndValues(w, queryRange{head, first, start, rows}, n)
	dq := a.output(w, a.dq, head, first)
	multiplyAlone(w, gemm.Product[T]{M: rows, N: a.depth, K: n, Alpha: scale, A: gemm.Dense(slopes), B: a.factor(w, keyOperand, keys), C: dq})
	for row := 0; row < rows && (a.Mask || a.Limit); row++ {
		if own := dq.Data[dq.Offset+row*dq.RowStride:][:a.depth]; !isFinite(simd.Sum(own)) {
			a.sumOverSeenKeys(w, own, slopes.Data[row*n:][:n], keys)
		}
	}
}

// addToKeysAndValues adds what some queries contribute to the gradients of the first n keys
// and their values. Their weights and slopes are ready, in rows of n.
func (a *attentionGradient[T]) addToKeysAndValues(w *worker, q queryRange, n int) {
	if q.from == q.to {
		return
	}
	add := func(dst, columns int, alpha T, byQuery area[T], factor int) {
		multiplyAlone(w, gemm.Product[T]{
			M: n, N: columns, K: q.to - q.from, Alpha: alpha, Beta: 1,
			A: gemm.Dense(gemm.Matrix[T]{Data: byQuery.in(w)[q.from*n:], RowStride: 1, ColStride: n}),
			B: a.factor(w, factor, a.grid(w, factor, q.head, q.first+q.from)), C: a.output(w, dst, q.head, 0),
		})
	}
	add(a.dv, a.width, 1, a.scores, a.gradient)
	add(a.dk, a.depth, T(a.Scale), a.slopes, queryOperand)
}

// hideNaN gives -Inf to the scores that a mask of -Inf has left NaN.
func (a *attentionGradient[T]) hideNaN(w *worker, scores []T, head, query int) {
	if !math.IsNaN(float64(simd.MaxOf(scores))) {
		return
	}
	mask := a.grid(w, maskOperand, head, query)
	for key := range scores {
		if a.hides(mask.at(0, key)) {
			scores[key] = T(math.Inf(-1))
		}
	}
}

// weighAndSlope turns a query's scores into weights, and the weights' gradients into the scores'.
// It reports whether the query sees any key.
func weighAndSlope[T simd.Float](p, dp, scratch []T) bool {
	peak := simd.MaxOf(p)
	if math.IsInf(float64(peak), -1) {
		clear(p)
		clear(dp)
		return false
	}
	simd.MulScalar(p, p, 1/simd.ExpSum(p, p, peak))
	simd.Mul(scratch, p, dp)
	mean := simd.Sum(scratch)
	if !isFinite(mean) { // a weight of 0 does not cancel the NaN of a hidden value
		for key, weight := range p {
			if weight == 0 {
				scratch[key] = 0
			}
		}
		mean = simd.Sum(scratch)
	}
	simd.AddScaled(dp, scratch, p, -mean)
	return true
}

// sumOverSeenKeys sets a query's gradient from the runs of keys whose slopes are not 0,
// since a hidden key may be NaN.
func (a *attentionGradient[T]) sumOverSeenKeys(w *worker, dq, slopes []T, keys grid) {
	clear(dq)
	for start, end := 0, 0; start < len(slopes); start = end + 1 {
		for end = start; end < len(slopes) && slopes[end] != 0; {
			end++
		}
		if end > start {
			multiplyAlone(w, gemm.Product[T]{
				M: 1, N: a.depth, K: end - start, Alpha: T(a.Scale), Beta: 1,
				A: gemm.Dense(gemm.Matrix[T]{Data: slopes[start:], ColStride: 1}), B: a.factor(w, keyOperand, keys.from(start, 0)),
				C: gemm.Matrix[T]{Data: dq, RowStride: a.depth, ColStride: 1},
			})
		}
	}
}
