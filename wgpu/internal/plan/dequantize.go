package plan

import (
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/quant"
)

// dequantize sweeps its output. With indices, the matrix's rows are a third axis of the
// space, so a matrix larger than a binding takes a dispatch for each window.
func (b *builder) dequantize(kind ir.Dequantize) {
	const cost = 8 // of an element, as against a plain copy
	out, indexed := b.out[0].bits(), len(b.in) > 1
	matrix := quantizedMatrix{quant.Planes{Format: kind.Format, Columns: out.Dim(1)}, b.in[0]}
	dims, source := []int{out.Dim(0), out.Dim(1)}, 0 // the axis that counts the matrix's rows
	if indexed {
		dims, source = append(dims, kind.Rows), 2
	}
	sweep := b.sweep(2, 4, 0)
	demandOf := func(x box) demand {
		views := []view{x.of(out), matrix.wordsOf(x.start[source], x.size[source])}
		return sweep.demand(x.size[:2], append(views, x.ofAll(b.in[1:])...), cost)
	}
	for _, x := range b.mustSplit(space{dims, []int{1, 4, 1}, demandOf}) {
		d, k := demandOf(x), b.kernel(kind.Name(), "quantized/dequantize")
		k.source.vars = matrix.formatVars()
		k.set("INDEXED", indexed)
		k.param("first", x.start[source])
		k.param("entries", x.size[source])
		coords := sweep.declare(k, x.size[:2])
		k.output("out", d.views[0], 4, coords...)
		matrix.bindWords(k, d.views[1], x.start[1], 1)
		if indexed {
			k.input("index", d.views[2], 1, coords[0])
		}
		k.run(d.groups, d.work)
	}
}
