package gemm

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
)

func packBytes(b Matrix[int8], rows, cols int) BytePanels {
	p := NewBytePanels(slices.Repeat([]int32{poison[int32]()}, BytePanelsLen(rows, cols)), rows, cols)
	p.Choose(b)
	for col := 0; col < cols; col += PanelWidth[int32]() {
		p.Pack(b, col)
	}
	return p
}

func needBytePanels(t *testing.T) {
	if !HasBytePanelKernel() {
		t.Skip("these kernels do not pack I8 ahead")
	}
}

// checkBytePanels multiplies a by b in panels, and returns how many rows shared an element.
func checkBytePanels(t *testing.T, r *rand.Rand, a, b *placed[int32]) (group int) {
	t.Helper()
	m, n, k := a.rows, b.cols, a.cols
	for _, p := range []*placed[int32]{a, b} {
		p.store(r, make([]byte, len(p.values)), dtype.I8)
	}
	packed := packBytes(Matrix[int8]{view[int8](b.layout.Data), b.layout.Offset, b.layout.RowStride, b.layout.ColStride}, k, n).Operand()
	c := Matrix[int32]{Data: slices.Repeat([]int32{poison[int32]()}, m*n), RowStride: n, ColStride: 1}
	if r.IntN(4) == 0 { // so that the sums are made in scratch memory
		c.RowStride, c.ColStride = 1, m
	}
	product := Product[int32]{M: m, N: n, K: k, A: Stored[int32](dtype.I8, a.layout), B: packed, C: c, Alpha: 1, Blocking: oneOf(r, nil, &tinyBlocks)}
	if err := Run(t.Context(), oneOf(r, pools...), product); err != nil {
		t.Fatal(err)
	}
	for at := range m * n {
		i, j := at/n, at%n
		if got, want := c.Data[c.From(i, j).Offset], dot(a, b, 0, i, j); got != want {
			t.Fatalf("%d×%d×%d in groups of %d: element (%d, %d) is %d, want %d", m, n, k, packed.group, i, j, got, want)
		}
	}
	return packed.group
}

func TestBytePanels(t *testing.T) {
	needBytePanels(t)
	trials := 600
	if testing.Short() {
		trials /= 8
	}
	for seed := range trials {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		m, n, k, _, _ := randomSizes(r)
		upTo := func(limit int32) func() int32 {
			return func() int32 { return min(oneOf(r, -limit, limit, r.Int32N(2*limit)-limit), 127) }
		}
		checkBytePanels(t, r, place(r, [4]int{1, 1, m, k}, true, upTo(128)), place(r, [4]int{1, 1, k, n}, true, upTo(oneOf[int32](r, 64, 128))))
	}
}

// One pair of weights, the very last, decides whether quads could saturate.
func TestQuadsNeverSaturate(t *testing.T) {
	needBytePanels(t)
	const m, n, k = 7, 21, 8
	r := rand.New(rand.NewPCG(1, 2))
	for weights, fits := range map[[2]int32]bool{
		{64, 64}: true, {-64, -64}: true, {127, 1}: true, {-128, 0}: true, {127, -128}: true,
		{64, 65}: false, {-65, -64}: false, {127, 127}: false, {-128, -128}: false,
	} {
		for _, extreme := range []int32{-128, 127} {
			a := place(r, [4]int{1, 1, m, k}, false, func() int32 { return extreme })
			b := place(r, [4]int{1, 1, k, n}, false, func() int32 { return 1 })
			b.values[b.index(0, k-2, n-1)], b.values[b.index(0, k-1, n-1)] = weights[0], weights[1]
			if group := checkBytePanels(t, r, a, b); (group == quad) != (hasQuads && (fits || !quadsSaturate)) {
				t.Errorf("the weights %v went in groups of %d", weights, group)
			}
		}
	}
}
