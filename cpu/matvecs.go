package cpu

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// maxMatrices is the most matrices in a MatVecs.
const maxMatrices = (ir.MaxOperands - 1) / 2

// A matVecTile is a way to cut the matrices of a MatVecs. Fewer rows make more
// tasks; fewer columns keep the vector in the first-level cache.
type matVecTile struct {
	name       string
	rows, cols int
}

var matVecTiles = []matVecTile{{"tiles-32x16384", 32, 16384}, {"tiles-128x4096", 128, 4096}, {"tiles-512x1024", 512, 1024}}

// fused is the algorithm that leaves the tiles to gemm, which fits them to the shapes.
const fused = "fused"

func matVecNames() []string {
	names := []string{fused}
	for _, t := range matVecTiles {
		names = append(names, t.name)
	}
	return names
}

// A matVec is one of the products of a MatVecs, as a row times a matrix.
type matVec[T simd.Float] struct{ x, matrix, out operand }

func (m *matVec[T]) product(l *launch) gemm.Product[T] {
	return gemm.Product[T]{
		M: 1, N: m.out.Dim(-1), K: m.x.Dim(-1), Alpha: 1,
		A: factor[T](l, &m.x), B: factor[T](l, &m.matrix), C: matrixOf[T](l, &m.out),
	}
}

// window returns the product of some rows and columns of the caller's matrix.
func (m *matVec[T]) window(row, rows, col, cols int) matVec[T] {
	part := *m
	part.x.Layout, part.out.Layout = m.x.Window(1, col, cols), m.out.Window(1, row, rows)
	part.matrix.Layout = m.matrix.Window(0, col, cols)
	part.matrix.Layout = part.matrix.Window(1, row, rows)
	return part
}

func (floats[T]) planMatVecs(k *kernel) {
	all := make([]matVec[T], len(k.operands)/2)
	for i := range all {
		all[i] = matVec[T]{asRow(k.operands[0]), transposed(k.operands[1+i]), asRow(k.operands[1+len(all)+i])}
	}
	switch k.algorithm {
	case ir.Naive:
		for _, m := range all {
			planPlainProduct[T](k, newProduct(ir.Expr{{Func: ir.Acc, DType: m.out.DType}}, []operand{m.x, m.matrix, m.out}), false)
		}
	case fused:
		k.phases = append(k.phases, func(l *launch) error {
			var products [maxMatrices]gemm.Product[T]
			for i := range all {
				products[i] = all[i].product(l)
			}
			return gemm.Run(l.ctx, l.device.pool, products[:len(all)]...)
		})
	default:
		planMatVecTiles(k, all, matVecTiles[slices.Index(matVecNames(), k.algorithm)-1])
	}
}

// planMatVecTiles deals the rows of all the matrices out in one parallel pass.
func planMatVecTiles[T simd.Float](k *kernel, all []matVec[T], tile matVecTile) {
	longest := 0
	for i := range all {
		longest = max(longest, all[i].out.Dim(-1))
	}
	bands, depth := intmath.CeilDiv(longest, tile.rows), all[0].x.Dim(-1)
	k.addPhase(len(all)*bands, tile.rows*depth, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			m, row := &all[i/bands], i%bands*tile.rows
			rows := min(tile.rows, m.out.Dim(-1)-row)
			for col := 0; col < depth && rows > 0; col += tile.cols {
				window := m.window(row, rows, col, min(tile.cols, depth-col))
				part := window.product(w.launch)
				part.Beta = T(min(col, 1))
				if !multiplyAlone(w, part) {
					return
				}
			}
		}
	})
}

// asRow returns a vector as a matrix of one row.
func asRow(o operand) operand {
	o.Layout, _ = o.Unsqueeze(0) // valid on any vector
	return o
}

func transposed(o operand) operand {
	o.Layout, _ = o.Transpose(-2, -1) // valid on any matrix
	return o
}
