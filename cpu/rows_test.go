package cpu

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// byRows joins what f makes of each row of x.
func byRows(x *view, f func(row []float64) []float64) (all []float64) {
	for row := range slices.Chunk(x.values(), x.Dim(-1)) {
		all = append(all, f(row)...)
	}
	return all
}

func plainSoftmax(row []float64) []float64 {
	peak := slices.Max(row)
	for i := range row {
		row[i] = math.Exp(row[i] - peak)
	}
	sum := sumOf(row)
	for i := range row {
		row[i] /= sum
	}
	return row
}

func TestSoftmaxAnyLayout(t *testing.T) {
	fuzz(t, 100, func(f *fixture) {
		d, shape := pick(f, dtype.F32, dtype.F64), f.shape(1+f.IntN(3), 20000)
		x := f.input(d, -5, 5, shape...)
		x.set(f.IntN(x.Len()), pick(f, 0, math.NaN(), math.Inf(1), math.Inf(-1)))
		f.expect(byRows(x, plainSoftmax), 1e-6, &ir.Op{Kind: ir.Softmax{}}, x, f.output(d, shape...))
	})
}

func TestNormWithALargeMean(t *testing.T) {
	fuzz(t, 100, func(f *fixture) {
		shape, center := f.shape(1+f.IntN(3), 20000), pick(f, 0, 10, 1000000)
		x := f.input(dtype.F32, center-5, center+5, shape...)
		want := byRows(x, func(row []float64) []float64 {
			mean := sumOf(row) / float64(len(row))
			for i := range row {
				row[i] -= mean
			}
			deviation := math.Sqrt(plainDot(row, row)/float64(len(row)) + 1e-5)
			for i := range row {
				row[i] /= deviation
			}
			return row
		})
		f.expect(want, 2e-6, &ir.Op{Kind: ir.Norm{Center: true, Eps: 1e-5}}, x, f.output(dtype.F32, shape...))
	})
}

func TestScanAnyLayout(t *testing.T) {
	fuzz(t, 100, func(f *fixture) {
		d, shape := pick(f, dtype.F32, dtype.F64, dtype.I64), f.shape(1+f.IntN(3), 20000)
		x := f.input(d, -5, 5, shape...)
		want := byRows(x, func(row []float64) []float64 {
			for i := 1; i < len(row); i++ {
				row[i] += row[i-1]
			}
			return row
		})
		f.expect(want, 0, &ir.Op{Kind: ir.Scan{}}, x, f.output(d, shape...))
	})
}

func TestSortIsStable(t *testing.T) {
	fuzz(t, 200, func(f *fixture) {
		d, shape := pick(f, dtype.F32, dtype.F64, dtype.I32, dtype.I64), f.shape(1+f.IntN(3), 5000)
		x, kind, last := f.input(d, -300, 300, shape...), ir.Sort{Descending: f.IntN(2) == 0}, len(shape)-1
		for _, special := range []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)} {
			if d.IsFloat() {
				x.set(f.IntN(x.Len()), special)
			}
		}
		shape[last] = min(shape[last], pick(f, 1, 5, 40, math.MaxInt))
		want := byRows(x, func(row []float64) []float64 {
			order := make([]float64, len(row))
			for i := range order {
				order[i] = float64(i)
			}
			slices.SortStableFunc(order, func(a, b float64) int {
				if kind.Descending {
					a, b = b, a
				}
				return cmp.Compare(-row[int(b)], -row[int(a)]) // Compare takes NaN for the least
			})
			return order[:shape[last]]
		})
		f.expect(want, 0, &ir.Op{Kind: kind}, x, f.output(dtype.I32, shape...))

		want = byRows(x, func(row []float64) []float64 {
			slices.SortFunc(row, func(a, b float64) int { return cmp.Compare(-b, -a) })
			return row
		})
		f.expect(want, 0, &ir.Op{Kind: ir.Sort{Values: true}}, x, f.output(d, x.Shape()...))
	})
}
