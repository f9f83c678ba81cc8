package gemm

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/fenced"
)

// A trial is a random product of small whole numbers, so that every way of
// computing it gives exactly the same answer.
type trial[T Number] struct {
	Product[T]
	result []T // the memory of C, even if the epilogue stores it
	want   []T
}

// An arena has fenced memory for A, B and C.
type arena [3][]byte

// mostElements bounds one matrix of a trial, over its whole batch.
const mostElements = 100_000

func newArena(t *testing.T) (a arena) {
	for i := range a {
		a[i] = fenced.Slice[byte](t, 16*8*mostElements)
	}
	return a
}

func oneOf[E any](r *rand.Rand, choices ...E) E { return choices[r.IntN(len(choices))] }

// randomSizes favours the thresholds between methods, within a bound on the work.
func randomSizes(r *rand.Rand) (m, n, k, outer, inner int) {
	size := func() int {
		return oneOf(r, 1, r.IntN(6), 1+r.IntN(20), 1+r.IntN(40), 1+r.IntN(150), 1+r.IntN(700), 1+r.IntN(5000), 1+r.IntN(20_000))
	}
	for {
		m, n, k, outer, inner = size(), size(), size(), oneOf(r, 1, 1, 1, 3), oneOf(r, 1, 1, 1, 2, 5)
		if entries := outer * inner; entries*max(m*k, k*n, m*n) <= mostElements && entries*m*n*k <= 1e6 {
			return m, n, k, outer, inner
		}
	}
}

// A placed matrix is a batch of matrices and where its elements lie.
type placed[T Number] struct {
	rows, cols   int
	layout       Matrix[byte]
	outer, inner int // strides
	entries      int // along the inner axis
	values       []T // one for each element of memory
}

func (p *placed[T]) index(entry, i, j int) int {
	return p.layout.From(i, j).Offset + entry/p.entries*p.outer + entry%p.entries*p.inner
}

// place lays out a batch with random strides, so that it starts and ends with
// its memory. Elements in the gaps are poison.
func place[T Number](r *rand.Rand, sizes [4]int, broadcast bool, draw func() T) *placed[T] {
	order := oneOf(r, []int{3, 2, 1, 0}, []int{3, 2, 1, 0}, []int{2, 3, 1, 0}, []int{2, 3, 1, 0}, r.Perm(4))
	odd := r.IntN(4) == 0
	var strides [4]int
	offset, reach, next := 0, 1, 1
	if odd {
		next = oneOf(r, 1, 2)
	}
	for _, axis := range order {
		strides[axis] = next
		extent := max(sizes[axis]-1, 0) * next
		switch choice := r.IntN(4); {
		case odd && choice == 0:
			strides[axis], offset = -next, offset+extent
		case broadcast && (odd || axis < 2) && choice == 1:
			strides[axis], extent = 0, 0
		}
		reach += extent
		next = reach + oneOf(r, 0, 0, 1)
	}
	p := &placed[T]{
		rows: sizes[2], cols: sizes[3], outer: strides[0], inner: strides[1], entries: sizes[1],
		layout: Matrix[byte]{Offset: offset, RowStride: strides[2], ColStride: strides[3]},
		values: slices.Repeat([]T{poison[T]()}, reach),
	}
	for entry := range sizes[0] * sizes[1] {
		for at := range p.rows * p.cols {
			p.values[p.index(entry, at/p.cols, at%p.cols)] = draw()
		}
	}
	return p
}

func isFloat[T Number]() bool { return T(1)/2 != 0 }

func poison[T Number]() T {
	if nan := math.NaN(); isFloat[T]() {
		return T(nan)
	}
	return 99
}

// store writes p's values into one end of memory, as d if that is not 0.
func (p *placed[T]) store(r *rand.Rand, memory []byte, d dtype.DType) {
	size := sizeOf[T]()
	if d != 0 {
		size = d.Size()
	}
	data := fenced.End(memory, size*len(p.values), r.IntN(3) > 0)
	p.layout.Data = data
	for i, v := range p.values {
		switch d {
		case 0:
			view[T](data)[i] = v
		case dtype.F16:
			view[dtype.Float16](data)[i] = dtype.NewFloat16(float64(v))
		case dtype.BF16:
			view[dtype.BFloat16](data)[i] = dtype.NewBFloat16(float64(v))
		case dtype.F8E4M3FN:
			data[i] = byte(dtype.NewFloat8E4M3FN(float64(v)))
		case dtype.F8E5M2:
			data[i] = byte(dtype.NewFloat8E5M2(float64(v)))
		default:
			data[i] = byte(int(v))
		}
	}
}

func (p *placed[T]) matrix() Matrix[T] {
	return Matrix[T]{view[T](p.layout.Data), p.layout.Offset, p.layout.RowStride, p.layout.ColStride}
}

func randomOperand[T Number](r *rand.Rand, memory []byte, sizes [4]int, narrow []dtype.DType) (*placed[T], Operand[T]) {
	var d dtype.DType
	if len(narrow) > 0 && r.IntN(3) > 0 {
		d = oneOf(r, narrow...)
	}
	least, count := -4, 9
	switch d {
	case dtype.I8:
		least, count = -128, 256
	case dtype.U8:
		least, count = 0, 256
	}
	p := place(r, sizes, true, func() T { return T(least + r.IntN(count)) })
	p.store(r, memory, d)
	if d != 0 {
		return p, Stored[T](d, p.layout)
	}
	return p, Dense(p.matrix())
}

var tinyBlocks = Blocking{Depth: 56, Block: 7 * 192}

func newTrial[T Number](r *rand.Rand, memory arena, narrow []dtype.DType) *trial[T] {
	m, n, k, outer, inner := randomSizes(r)
	t := &trial[T]{Product: Product[T]{
		M: m, N: n, K: k, Alpha: oneOf[T](r, 1, 1, -2), Beta: oneOf[T](r, 0, 0, 1, 3),
		Blocking: oneOf(r, nil, nil, &tinyBlocks, &Blockings[r.IntN(len(Blockings))]),
	}}
	var a, b *placed[T]
	a, t.A = randomOperand[T](r, memory[0], [4]int{outer, inner, m, k}, narrow)
	b, t.B = randomOperand[T](r, memory[1], [4]int{outer, inner, k, n}, narrow)
	if outer*inner == 1 && t.B.narrow == 0 && HasPanelKernel[T]() && r.IntN(3) == 0 {
		panels := NewPanels(slices.Repeat([]T{poison[T]()}, PanelsLen[T](k, n)), k)
		panels.Pack(t.B.m, k, n)
		t.B = Packed(panels)
	}
	c := place(r, [4]int{outer, inner, m, n}, false, func() T {
		if t.Beta == 0 {
			return poison[T]()
		}
		return T(r.IntN(9))
	})
	c.store(r, memory[2], 0)
	t.C, t.result, t.want = c.matrix(), c.matrix().Data, c.values
	if outer*inner > 1 {
		t.Batch = []Axis{{outer, a.outer, b.outer, c.outer}, {inner, a.inner, b.inner, c.inner}}
	}
	finish := t.randomEpilogue(r, c)
	for entry := range outer * inner {
		for at := range m * n {
			i, j := at/n, at%n
			sum := dot(a, b, entry, i, j) * t.Alpha
			if t.Beta != 0 {
				sum += t.Beta * t.want[c.index(entry, i, j)]
			}
			t.want[c.index(entry, i, j)] = finish(sum, entry, i, j)
		}
	}
	return t
}

func dot[T Number](a, b *placed[T], entry, i, j int) (sum T) {
	x, y := a.index(entry, i, 0), b.index(entry, 0, j)
	for range a.cols {
		sum += a.values[x] * b.values[y]
		x, y = x+a.layout.ColStride, y+b.layout.RowStride
	}
	return sum
}

// randomEpilogue may set one, and returns what it does to an element. It shows
// if an element is finished twice, too early, or under the wrong coordinates.
func (t *trial[T]) randomEpilogue(r *rand.Rand, c *placed[T]) func(v T, entry, i, j int) T {
	if r.IntN(2) == 0 {
		return func(v T, _, _, _ int) T { return v }
	}
	finish := func(v T, entry, i, j int) T { return max(v, -v) + T(entry+3*i+7*j) }
	stores := t.Beta == 0 && r.IntN(2) == 0
	if stores {
		t.C.Data = nil
	}
	t.Epilogue = epilogueFunc[T](func(tile Tile[T]) {
		for at := range tile.Rows * tile.Cols {
			i, j := at/tile.Cols, at%tile.Cols
			v := &tile.Data[i*tile.Stride+j]
			if *v = finish(*v, tile.Batch, tile.Row+i, tile.Col+j); stores {
				t.result[c.index(tile.Batch, tile.Row+i, tile.Col+j)] = *v
			}
		}
	})
	return finish
}

func (t *trial[T]) check() error {
	for i, want := range t.want {
		if got := t.result[i]; got != want && !(math.IsNaN(float64(got)) && math.IsNaN(float64(want))) {
			return fmt.Errorf("element %d of C's memory is %v, want %v", i, got, want)
		}
	}
	return nil
}

func (t *trial[T]) String() string {
	p := plan[T]{Product: t.Product}
	p.choose()
	return fmt.Sprintf("%d×%d×%d, batch %v, method %d, flipped %v, %d slices", t.M, t.N, t.K, t.Batch, p.method, p.flipped, p.slices)
}
