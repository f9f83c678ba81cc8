package plan

import (
	"github.com/weftgpu/weft/internal/core/ir"
)

// pool covers the space [..., OH, OW, KH, KW]. A window that is too large for
// one thread or one binding is folded into the output in several dispatches.
func (b *builder) pool(kind ir.Pool) {
	b.needArithmetic(b.out[0].DType)
	views := []view{b.out[0], b.in[0]}
	lead := merge(0, views[0].Rank-2, views)
	out, in := views[0], views[1]
	sweepOf := func(x box) (s sweep, loops int) {
		loops = x.size[lead+2] * (x.size[lead+3] + 2)
		return b.sweep(out.Rank, 1, loops), loops
	}
	s := space{dims: append(out.rowsOf(out.Dim(-1)), kind.Size[:]...), demand: func(x box) demand {
		sweep, loops := sweepOf(x)
		part, _ := tapped(in, kind.Window, x)
		d := sweep.demand(x.size[:out.Rank], []view{x.of(out), part}, loops)
		d.loop = loops
		return d
	}}
	for _, x := range b.mustSplit(s) {
		d, k := s.demand(x), b.kernel("pool "+foldNames[kind.Fold], "pool")
		k.set("T", b.caps.typeOf(out.DType))
		k.set("FOLD", foldNames[kind.Fold])
		k.set("RESUME", x.start[lead+2]+x.start[lead+3] > 0)
		sweep, _ := sweepOf(x)
		sweep.declare(k, x.size[:out.Rank])
		k.param("out_height", x.size[lead])
		_, spans := tapped(in, kind.Window, x)
		for i, axis := range [...]string{"y", "x"} {
			k.param("origin_"+axis, spans[i].origin)
			k.param("size_"+axis, spans[i].size)
			k.param("stride_"+axis, kind.Stride[i])
			k.param("dilation_"+axis, kind.Dilation[i])
			k.param("taps_"+axis, x.size[lead+2+i])
		}
		coords := []coord{{"plane", lead}, {"y", 1}, {"x", 1}}
		k.output("out", d.views[0], 1, coords...)
		k.input("in", d.views[1], 1, coords...)
		k.run(d.groups, d.work)
	}
}

// A tapSpan is the stretch of one axis of the input that a box's taps fall on.
// It may be empty, and the first tap, at origin, may lie before it.
type tapSpan struct{ origin, size int }

// tapped cuts the input to what a box of a pool reads, or to a single element
// on an axis where that is nothing.
func tapped(in view, w ir.Window, x box) (view, [2]tapSpan) {
	var spans [2]tapSpan
	lead := in.Rank - 2
	in = box{x.start[:lead], x.size[:lead]}.of(in)
	for i := range spans {
		out, tap := lead+i, lead+2+i
		first := x.start[out]*w.Stride[i] + x.start[tap]*w.Dilation[i] - w.Pad[i]
		last := first + (x.size[out]-1)*w.Stride[i] + (x.size[tap]-1)*w.Dilation[i]
		from := max(0, min(first, in.Dims[out]-1))
		spans[i] = tapSpan{first - from, max(0, min(last+1, in.Dims[out])-from)}
		in = in.cut(out, from, max(spans[i].size, 1))
	}
	return in, spans
}
