package cpu

import (
	"math"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

func (numbers[T]) planScan(k *kernel) {
	n, scan := k.operands[0].Dim(-1), unary(runningSum[T, T])
	switch dt, isProduct := dtype.Of[T](), k.op.Kind.(ir.Scan).Product; {
	case isProduct && dt == dtype.F32:
		scan = unary(runningProduct[float32, float64])
	case isProduct:
		scan = unary(runningProduct[T, T])
	case dt == dtype.F32:
		scan = unary(runningSum[float32, float64])
	case dt == dtype.F64:
		scan = unary(compensatedRunningSum)
	}
	k.planRows(plainCost, func(_ *worker, rows *[maxGrids]unsafe.Pointer) { scan(rows[1], rows[0], nil, nil, n) })
}

// runningSum keeps its total in type Total, which may be the more precise.
func runningSum[T, Total number](dst, x []T) {
	total := Total(x[0])
	dst[0] = x[0]
	for i := 1; i < len(x); i++ {
		total += Total(x[i])
		dst[i] = T(total)
	}
}

func runningProduct[T, Total number](dst, x []T) {
	total := Total(1)
	for i, factor := range x {
		total *= Total(factor)
		dst[i] = T(total)
	}
}

// compensatedRunningSum carries along what each addition rounds away.
func compensatedRunningSum(dst, x []float64) {
	total, lost := x[0], 0.0
	dst[0] = total
	for i := 1; i < len(x); i++ {
		next := total + x[i]
		if math.Abs(next) <= math.MaxFloat64 {
			added := next - total
			lost += (total - (next - added)) + (x[i] - added)
		}
		total, dst[i] = next, next+lost
	}
}
