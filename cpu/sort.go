package cpu

import (
	"math"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/vector"
)

// An entry is an element's position and a key whose unsigned order is the
// order wanted.
type entry struct {
	key   uint64
	index int32
}

func (e entry) before(other entry) bool {
	return e.key < other.key || e.key == other.key && e.index < other.index
}

const (
	// maxRanked is the longest row for which comparing every pair, with no branch
	// to mispredict, beats the other ways.
	maxRanked = 10

	// maxInsertion is the longest row that insertion sorts faster than a radix
	// sort can clear and sum its counters.
	maxInsertion = 48

	// selectRatio is how many times longer than the result a row must be for a
	// heap of the best so far to beat sorting all of it.
	selectRatio = 16

	// selectBlock is how many elements selection tries to rule out at once.
	// More are ruled out faster, but less often.
	selectBlock = 64
)

// A sorter orders rows of one dtype in one direction.
type sorter[T number] struct {
	keys  loop        // from values to entries' keys, ascending
	first func([]T) T // returns the value that sorts first, or NaN if there is one
	flip  uint64      // inverts a key's bits for a descending sort
}

func (numbers[T]) planSort(k *kernel) {
	kind := k.op.Kind.(ir.Sort)
	n, kept := k.operands[0].Dim(-1), k.operands[1].Dim(-1)
	s := sorter[T]{keys: keyLoop(dtype.Of[T]()), first: folderOf[T](ir.FoldMin).all}
	if kind.Descending {
		s.first, s.flip = folderOf[T](ir.FoldMax).all, math.MaxUint64>>(64-8*sizeOf[T]())
	}
	switch {
	case kind.Values:
		s.planValues(k, n)
	case kept*selectRatio <= n:
		best, candidate := reserve[entry](k, kept), reserve[entry](k, 1)
		k.planRows(plainCost, func(w *worker, rows *[maxGrids]unsafe.Pointer) {
			s.selectFirst(best.in(w), candidate.in(w), rows[0], n)
			storeIndices(elements[int32](rows[1], kept), best.in(w))
		})
	default:
		s.planPositions(k, n, kept)
	}
}

func (s *sorter[T]) planPositions(k *kernel, n, kept int) {
	if n <= maxRanked {
		k.planRows(scalarCost, func(_ *worker, rows *[maxGrids]unsafe.Pointer) {
			var ranks [maxRanked]uint8
			dst := elements[int32](rows[1], kept)
			for i, rank := range rankRow(&ranks, elements[T](rows[0], n), s.flip != 0) {
				if int(rank) < kept {
					dst[rank] = int32(i)
				}
			}
		})
		return
	}
	if network := vector.NewOrderer[T](n, s.flip != 0); network != nil {
		space := reserve[float64](k, network.Space())
		k.planRows(scalarCost, func(w *worker, rows *[maxGrids]unsafe.Pointer) {
			network.Order(elements[int32](rows[1], kept), elements[T](rows[0], n), space.in(w), w.err)
		})
		return
	}
	entries, spare := reserve[entry](k, n), reserve[entry](k, n)
	k.planRows(scalarCost, func(w *worker, rows *[maxGrids]unsafe.Pointer) {
		s.load(entries.in(w), rows[0], 0)
		storeIndices(elements[int32](rows[1], kept), s.sort(w, entries.in(w), spare.in(w)))
	})
}

func (s *sorter[T]) planValues(k *kernel, n int) {
	if n <= maxRanked {
		k.planRows(scalarCost, func(_ *worker, rows *[maxGrids]unsafe.Pointer) {
			var ranks [maxRanked]uint8
			src, dst := elements[T](rows[0], n), elements[T](rows[1], n)
			for i, rank := range rankRow(&ranks, src, false) {
				dst[rank] = src[i]
			}
		})
		return
	}
	if network := vector.NewSorter[T](n); network != nil {
		space := reserve[T](k, network.Space())
		k.planRows(scalarCost, func(w *worker, rows *[maxGrids]unsafe.Pointer) {
			network.Sort(elements[T](rows[1], n), elements[T](rows[0], n), space.in(w), w.err)
		})
		return
	}
	entries, spare := reserve[entry](k, n), reserve[entry](k, n)
	k.planRows(scalarCost, func(w *worker, rows *[maxGrids]unsafe.Pointer) {
		src, dst := elements[T](rows[0], n), elements[T](rows[1], n)
		s.load(entries.in(w), rows[0], 0)
		for i, e := range s.sort(w, entries.in(w), spare.in(w)) {
			dst[i] = src[e.index]
		}
	})
}

func storeIndices(dst []int32, entries []entry) {
	for i := range dst {
		dst[i] = entries[i].index
	}
}

func keyLoop(d dtype.DType) loop {
	switch d {
	case dtype.F32:
		return unary(floatKeys[uint32](1<<31, math.Float32bits(float32(math.Inf(1)))))
	case dtype.F64:
		return unary(floatKeys[uint64](1<<63, math.Float64bits(math.Inf(1))))
	case dtype.I32:
		return unary(integerKeys[uint32](1 << 31))
	case dtype.U32:
		return unary(integerKeys[uint32](0))
	default:
		return unary(integerKeys[uint64](1 << 63))
	}
}

// floatKeys turns sign and magnitude into an offset from the middle of the
// range, so that both zeros get one key. Every NaN gets the key after infinity's.
func floatKeys[T uint32 | uint64](sign, infinity T) func([]entry, []T) {
	return func(dst []entry, values []T) {
		for i, v := range values {
			magnitude, negative := v&^sign, -(v >> (8*unsafe.Sizeof(v) - 1))
			key := sign + (magnitude ^ negative - negative)
			if magnitude > infinity {
				key = sign + infinity + 1
			}
			dst[i].key = uint64(key)
		}
	}
}

func integerKeys[T uint32 | uint64](sign T) func([]entry, []T) {
	return func(dst []entry, values []T) {
		for i, v := range values {
			dst[i].key = uint64(v ^ sign)
		}
	}
}

// load fills dst with the entries of a row from a position on.
func (s *sorter[T]) load(dst []entry, row unsafe.Pointer, from int) {
	s.keys(unsafe.Pointer(&dst[0]), unsafe.Add(row, from*sizeOf[T]()), nil, nil, len(dst))
	for i := range dst {
		dst[i].key ^= s.flip
		dst[i].index = int32(from + i)
	}
}

// sort orders entries stably, and returns whichever slice then holds them.
func (s *sorter[T]) sort(w *worker, entries, spare []entry) []entry {
	if len(entries) <= maxInsertion {
		insertionSort(entries)
		return entries
	}
	for shift := 0; shift < 8*sizeOf[T]() && w.err() == nil; shift += 8 {
		if radixPass(spare, entries, uint(shift)) {
			entries, spare = spare, entries
		}
	}
	return entries
}

// rankRow returns for each value how many sort before it. The ranks start as zeros.
func rankRow[T number](ranks *[maxRanked]uint8, values []T, descending bool) []uint8 {
	result := ranks[:len(values)]
	for i, a := range values {
		rank := uint8(i) + result[i]
		for j := i + 1; j < len(values); j++ {
			low, high := values[j], a
			if descending {
				low, high = high, low
			}
			overtakes := 1 &^ (oneIf(low >= high) | oneIf(isNaN(low))) // NaN is the greatest
			rank += overtakes
			result[j] -= overtakes
		}
		result[i] = rank
	}
	return result
}

// oneIf compiles to no branch.
func oneIf(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

func insertionSort(entries []entry) {
	for i, e := range entries {
		for ; i > 0 && e.key < entries[i-1].key; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
}

// radixPass orders src into dst by the byte of each key at shift. It reports
// false, and moves nothing, if all keys share that byte.
func radixPass(dst, src []entry, shift uint) bool {
	var next [256]int32
	shift &= 63
	for _, e := range src {
		next[uint8(e.key>>shift)]++
	}
	if int(next[uint8(src[0].key>>shift)]) == len(src) {
		return false
	}
	start := int32(0)
	for digit, count := range next {
		next[digit] = start
		start += count
	}
	for _, e := range src {
		digit := uint8(e.key >> shift)
		dst[next[digit]] = e
		next[digit]++
	}
	return true
}

// selectFirst is top-k selection. It fills best with the first entries of a row of
// n, in order. It keeps them in a heap with the worst on top, which most entries
// fail to beat.
func (s *sorter[T]) selectFirst(best, candidate []entry, row unsafe.Pointer, n int) {
	values := elements[T](row, n)
	s.load(best, row, 0)
	for i := len(best)/2 - 1; i >= 0; i-- {
		siftDown(best, i)
	}
	worst := values[best[0].index]
	for from := len(best); from < n; from += selectBlock {
		block := values[from:min(from+selectBlock, n)]
		if s.rulesOut(s.first(block), worst) {
			continue
		}
		for i, v := range block {
			if s.rulesOut(v, worst) {
				continue
			}
			if s.load(candidate, row, from+i); candidate[0].key < best[0].key {
				best[0] = candidate[0]
				siftDown(best, 0)
				worst = values[best[0].index]
			}
		}
	}
	for end := len(best) - 1; end > 0; end-- {
		best[0], best[end] = best[end], best[0]
		siftDown(best[:end], 0)
	}
}

// rulesOut reports whether v is sure not to come before worst. It leaves NaN to the keys.
func (s *sorter[T]) rulesOut(v, worst T) bool {
	if s.flip == 0 {
		return v >= worst
	}
	return v <= worst
}

func siftDown(heap []entry, i int) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child].before(heap[child+1]) {
			child++
		}
		if !heap[i].before(heap[child]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}
