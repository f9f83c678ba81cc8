package cpu

import (
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/gemm"
)

// PackedSize implements backend.Arranger.
func (d *device) PackedSize(op *ir.Op) int {
	if k, err := d.prepare(op); err == nil && k.packedForm != "" {
		return k.Scratch()[0]
	}
	return 0
}

// PrefersChannelsLast implements backend.Arranger.
func (*device) PrefersChannelsLast(op *ir.Op) bool {
	switch kind := op.Kind.(type) {
	case ir.Conv:
		name, _ := choose(op, convNames(op, kind))
		return name == channelsLast || name == winograd
	case ir.Pool:
		return hasDensePixels(&op.In[0])
	default:
		return false
	}
}

// PackedForm implements backend.Packer.
func (k *kernel) PackedForm() string { return k.packedForm }

// packedWeights are a batch of matrices in panels, made from an op's second input.
type packedWeights[T gemm.Number] struct {
	memory     operand
	rows, cols int
}

func (p *packedWeights[T]) matrix(l *launch, entry int) gemm.Panels[T] {
	size := p.memory.Dim(-1)
	return gemm.NewPanels(whole[T](l, &p.memory)[entry*size:][:size], p.rows)
}

// planPacking adds the phase that packs the weights, unless a launch finds that done.
// It comes before any other use of scratch memory. The order names what pack does,
// which is to fill one panel with some columns of one matrix.
func planPacking[T gemm.Number](k *kernel, order string, entries, rows, cols int, pack func(w *worker, panel gemm.Panels[T], entry, col, cols int)) *packedWeights[T] {
	p := &packedWeights[T]{k.temporary(dtype.Of[T](), entries, gemm.PanelsLen[T](rows, cols)), rows, cols}
	width := gemm.PanelWidth[T]()
	panels := intmath.CeilDiv(cols, width)
	k.addPackingPhase(order, entries*panels, rows*width*plainCost, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			entry, col := i/panels, i%panels*width
			pack(w, p.matrix(w.launch, entry).From(0, col), entry, col, min(width, cols-col))
		}
	})
	return p
}

// planBytePacking is planPacking for a product's I8 B. It returns how a launch finds the result.
func planBytePacking(k *kernel, b *operand) func(*launch) gemm.Operand[int32] {
	const order = "bytes"
	rows, cols, width := b.Dim(-2), b.Dim(-1), gemm.PanelWidth[int32]()
	memory := k.temporary(dtype.I32, gemm.BytePanelsLen(rows, cols))
	panels := func(l *launch) gemm.BytePanels { return gemm.NewBytePanels(whole[int32](l, &memory), rows, cols) }
	k.addPackingPhase(order, 1, rows*cols, func(w *worker, _, _ int) { panels(w.launch).Choose(matrixOf[int8](w.launch, b)) })
	k.addPackingPhase(order, intmath.CeilDiv(cols, width), rows*width*plainCost, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			panels(w.launch).Pack(matrixOf[int8](w.launch, b), i*width)
		}
	})
	return func(l *launch) gemm.Operand[int32] { return panels(l).Operand() }
}

// addPackingPhase is addPhase for work that a launch leaves out if it has the packed weights already.
func (k *kernel) addPackingPhase(order string, count, cost int, body func(w *worker, from, to int)) {
	if weights := k.op.In[1]; weights.Constant {
		shape, strides := weights.Shape(), weights.Strides[:weights.Rank]
		if p := k.product; p != nil { // its batch shares one matrix, and so do batches of other sizes
			shape, strides = []int{p.k, p.n}, []int{p.b.Stride(-2), p.b.Stride(-1)}
		}
		k.packedForm = fmt.Sprint(order, weights.DType, shape, strides, weights.Offset)
	}
	k.addPhase(count, cost, body)
	last := &k.phases[len(k.phases)-1]
	run := *last
	*last = func(l *launch) error {
		if l.packed {
			return nil
		}
		return run(l)
	}
}
