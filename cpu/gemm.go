package cpu

import (
	"runtime"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/kernels/gemm"
)

// A product is a batch of matrix products with an epilogue. The operands have
// the same merged batch axes, and then their own two.
type product struct {
	m, n, k  int
	a, b     operand
	epilogue *epilogue
	batches  []layout.Layout // the batch axes of a, b and the epilogue's operands

	// viaSums says that results replace the sums, which gemm then stores.
	viaSums bool
}

// planGemm multiplies the first two operands into the last. Those between are
// the epilogue's inputs.
func (k *kernel) planGemm(expr ir.Expr, operands []operand, algorithm string) {
	k.product = newProduct(expr, operands)
	switch ir.Wide(operands[0].DType) {
	case dtype.F32:
		planProduct[float32](k, algorithm)
	case dtype.F64:
		planProduct[float64](k, algorithm)
	case dtype.I64:
		planProduct[int64](k, algorithm)
	default:
		planProduct[int32](k, algorithm)
	}
}

func newProduct(expr ir.Expr, operands []operand) *product {
	operands = mergeBatch(operands)
	p := &product{a: operands[0], b: operands[1], epilogue: newEpilogue(expr, operands[2:])}
	p.m, p.n, p.k = p.a.Dim(-2), p.b.Dim(-1), p.a.Dim(-1)
	for i := range operands {
		p.batches = append(p.batches, operands[i].Axes(0, operands[i].Rank-2))
	}
	return p
}

// mergeBatch merges the batch axes, and folds the last of them into M where
// its entries share B, so that B is packed once and tiles stay whole.
func mergeBatch(operands []operand) []operand {
	rank := operands[0].Rank
	axes := axesOf(operands, 0, rank-1)
	axes[rank-2].strides[1] = 0 // B has K where the others have M
	axes = merged(axes)
	if axes[len(axes)-1].strides[1] != 0 {
		axes = append(axes, axis{size: 1})
	}
	batch, rows := axes[:len(axes)-1], axes[len(axes)-1]
	result := slices.Clone(operands)
	for i := range result {
		old, l := &operands[i], layout.Layout{Offset: operands[i].Offset}
		for a := range batch {
			l.Push(batch[a].size, batch[a].strides[i])
		}
		if i == 1 {
			l.Push(old.Dim(-2), old.Stride(-2))
		} else {
			l.Push(rows.size, rows.strides[i])
		}
		l.Push(old.Dim(-1), old.Stride(-1))
		result[i].Layout = l
	}
	return result
}

// finish runs the epilogue on a block of sums.
func (p *product) finish(w *worker, sums *grid, batch, row, col, rows, cols int) {
	var at [maxGrids]grid
	for i := range p.epilogue.operands {
		whole := p.epilogue.operands[i].matrix(w.launch)
		whole.position = p.batches[2+i].Position(batch)
		at[i] = whole.from(row, col)
	}
	if p.viaSums {
		at[len(p.epilogue.operands)-1] = *sums
	}
	p.epilogue.finish(w, sums, &at, rows, cols)
}

// A finisher is the gemm.Epilogue of a launch. Being one pointer, it becomes
// an interface without an allocation.
type finisher[T gemm.Number] struct{ *launch }

// Finish implements gemm.Epilogue.
func (f finisher[T]) Finish(t gemm.Tile[T]) {
	if w := f.worker(t.Worker); w != nil {
		sums := gridOf(t.Data, t.Stride)
		f.kernel.product.finish(w, &sums, t.Batch, t.Row, t.Col, t.Rows, t.Cols)
	}
}

func planProduct[T gemm.Number](k *kernel, algorithm string) {
	p := k.product
	if algorithm == ir.Naive || algorithm == ir.Tiled {
		planPlainProduct[T](k, p, algorithm == ir.Tiled)
		return
	}
	out := p.epilogue.output()
	if reducesInnerProducts && p.isInnerProducts() {
		planInnerProducts[T](k, p)
		return
	}
	p.viaSums = p.epilogue.canGatherSums(ir.Wide(p.a.DType))
	template := gemm.Product[T]{M: p.m, N: p.n, K: p.k, Alpha: 1, Blocking: blockingNamed(algorithm)}
	for a := range p.a.Rank - 2 {
		template.Batch = append(template.Batch, gemm.Axis{Size: p.a.Dims[a], A: p.a.Strides[a], B: p.b.Strides[a], C: out.Strides[a]})
	}
	packed := planPackedFactor[T](k, p)
	k.phases = append(k.phases, func(l *launch) error {
		job := template
		job.A, job.B, job.Workers = factor[T](l, &p.a), factor[T](l, &p.b), len(l.workers)
		if packed != nil {
			job.B = packed(l)
		}
		if p.viaSums {
			job.C = matrixOf[T](l, out)
		}
		if !p.viaSums || !p.epilogue.trivial {
			job.Epilogue = finisher[T]{l}
		}
		if err := gemm.Run(l.ctx, l.device.pool, job); err != nil {
			return err
		}
		return l.stopped()
	})
}

// multiplyAlone runs a product on a worker's own thread, and reports whether it
// finished. If it did not, the launch fails.
func multiplyAlone[T gemm.Number](w *worker, p gemm.Product[T]) bool {
	err := gemm.Run(w.ctx, nil, p)
	if err != nil {
		w.fail(err)
	}
	return err == nil
}

// reducesInnerProducts is false under WebAssembly, where linking the reductions would
// add over 100 KB to the download of a program that only multiplies.
const reducesInnerProducts = runtime.GOARCH != "wasm"

// isInnerProducts reports whether p is a batch of rows by columns, with nothing to
// convert, that are too short or too scattered for gemm's vector kernels.
func (p *product) isInnerProducts() bool {
	d, areRuns := p.epilogue.output().DType, p.k >= minDirectRow && p.a.Stride(-1) == 1 && p.b.Stride(-2) == 1
	return p.m == 1 && p.n == 1 && p.batches[0].Len() > 1 && !areRuns && p.epilogue.trivial && p.a.DType == d && p.b.DType == d
}

// planInnerProducts plans such a batch as one reduction, which spares each entry the
// set-up of a product.
func planInnerProducts[T gemm.Number](k *kernel, p *product) {
	a, b, out := p.a, p.b, *p.epilogue.output()
	a.Layout, b.Layout, out.Layout = p.batches[0], p.batches[1], p.batches[len(p.batches)-1]
	a.Push(p.k, p.a.Stride(-1))
	b.Push(p.k, p.b.Stride(-2))
	d := out.DType
	terms := ir.Expr{{Func: ir.Input, DType: d}, {Func: ir.Input, DType: d, Args: [3]uint8{1}}, {Func: ir.Mul, DType: d, Args: [3]uint8{0, 1}}}
	folderOf[T](ir.FoldSum).plan(k, ir.Reduce{Fold: ir.FoldSum, Axes: 1}, terms, []operand{a, b, out})
}

// A constant B is packed once if it meets so many rows that vector kernels would not
// read it in place, and has so many elements that packing it each time would show.
const (
	minPackedRows     = 5
	minPackedElements = 32 << 10
)

// planPackedFactor returns how a launch finds a product's B in panels, or nil if those
// would not pay. Narrow weights are never widened to T, since whoever chose them wants
// to save memory.
func planPackedFactor[T gemm.Number](k *kernel, p *product) func(*launch) gemm.Operand[T] {
	b := &p.b
	isShared := !slices.ContainsFunc(b.Strides[:b.Rank-2], func(stride int) bool { return stride != 0 })
	isLarge := p.m >= minPackedRows && p.n >= gemm.PanelWidth[T]() && p.n*p.k >= minPackedElements
	switch {
	case !b.Constant || !isShared || !isLarge:
		return nil
	case p.a.DType == dtype.I8 && b.DType == dtype.I8 && gemm.HasBytePanelKernel():
		return any(planBytePacking(k, b)).(func(*launch) gemm.Operand[T])
	case b.DType != dtype.Of[T]() || !gemm.HasPanelKernel[T]():
		return nil
	}
	packed := planPacking(k, "rows", 1, p.k, p.n, func(w *worker, panel gemm.Panels[T], _, col, cols int) {
		panel.Pack(matrixOf[T](w.launch, b).From(0, col), p.k, cols)
	})
	return func(l *launch) gemm.Operand[T] { return gemm.Packed(packed.matrix(l, 0)) }
}

// matrixOf returns the last two axes of an operand, in a buffer seen as of T.
func matrixOf[T any](l *launch, o *operand) gemm.Matrix[T] {
	return gemm.Matrix[T]{Data: whole[T](l, o), Offset: o.Offset, RowStride: o.Stride(-2), ColStride: o.Stride(-1)}
}

func factor[T gemm.Number](l *launch, o *operand) gemm.Operand[T] {
	return gemm.Stored[T](o.DType, matrixOf[byte](l, o))
}
