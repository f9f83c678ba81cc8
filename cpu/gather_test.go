package cpu

import (
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// indices returns indices into a last axis of some size, and the shape with that
// axis. They reach past both of its ends by a margin.
func (f *fixture) indices(margin int) (index *view, size int, table []int) {
	shape, size := f.shape(1+f.IntN(3), 8000), 1+f.IntN(9)
	index = f.input(pick(f, dtype.I8, dtype.I32, dtype.I64), -size-margin, size-1+margin, shape...)
	shape[len(shape)-1] = size
	return index, size, shape
}

func TestGatherAnyLayout(t *testing.T) {
	fuzz(t, 200, func(f *fixture) {
		d := pick(f, dtype.I8, dtype.F16, dtype.F32, dtype.I64)
		index, size, shape := f.indices(0)
		table := f.input(d, -100, 100, shape...)
		want, values := index.values(), table.values()
		for i, at := range want {
			want[i] = values[i/index.Dim(-1)*size+(int(at)+size)%size]
		}
		f.expect(want, 0, &ir.Op{Kind: ir.Gather{}}, table, index, f.output(d, index.Shape()...))
	})
}

func TestScatterAnyLayout(t *testing.T) {
	fuzz(t, 200, func(f *fixture) {
		d, kind := pick(f, dtype.F32, dtype.I64), ir.Scatter{Add: f.IntN(2) == 0}
		index, size, shape := f.indices(1)
		src, table := f.input(d, -100, 100, index.Shape()...), f.output(d, shape...)
		for i := range table.Len() {
			table.set(i, 7)
		}
		want, values := table.values(), src.values()
		for i, at := range index.values() {
			switch to := i/index.Dim(-1)*size + (int(at)+size)%size; {
			case int(at) < -size || int(at) >= size:
			case kind.Add:
				want[to] += values[i]
			default:
				want[to] = values[i]
			}
		}
		f.expect(want, 0, &ir.Op{Kind: kind}, src, index, table)
	})
}
