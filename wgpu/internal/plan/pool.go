package plan

import (
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
)

// pool splits its work over the axes [..., OH, OW, KH, KW]. A window too large for
// one thread or one binding is folded into the output in several dispatches.
//
// Each window's taps are counted from the first that is not in the padding before
// the image, so KH and KW are at most the image's size, however large the window.
func (b *builder) pool(kind ir.Pool) {
	b.needArithmetic(b.out[0].DType)
	views := []view{b.out[0], b.in[0]}
	lead := merge(0, views[0].Rank-2, views)
	out, in := views[0], views[1]
	sweepOf := func(x box) (s sweep, loops int) {
		loops = x.size[lead+2] * (x.size[lead+3] + 2)
		return b.sweep(out.Rank, 1, loops), loops
	}
	dims := out.rowsOf(out.Dim(-1))
	for i, size := range kind.Size {
		dims = append(dims, min(size, intmath.CeilDiv(in.Dims[lead+i], kind.Dilation[i])))
	}
	s := space{dims: dims, demand: func(x box) demand {
		sweep, loops := sweepOf(x)
		part, _ := poolInput(in, kind.Window, x)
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
		_, spans := poolInput(in, kind.Window, x)
		for i, axis := range [...]string{"y", "x"} {
			k.param("origin_"+axis, spans[i].origin)
			k.param("padded_"+axis, spans[i].padded)
			k.param("from_"+axis, spans[i].from)
			k.param("window_"+axis, kind.Size[i])
			k.param("first_tap_"+axis, x.start[lead+2+i])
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
type tapSpan struct {
	from, size int // of the stretch, which may be empty
	origin     int // where the box's first window starts; negative in the padding
	padded     int // how many of its windows start in the padding
}

// poolInput cuts the input to what a box of a pool reads, or to a single element
// on an axis where that is nothing.
func poolInput(in view, w ir.Window, x box) (view, [2]tapSpan) {
	var spans [2]tapSpan
	lead := in.Rank - 2
	in = box{x.start[:lead], x.size[:lead]}.of(in)
	for i := range spans {
		out, tap := lead+i, lead+2+i
		stride, dilation, windows := w.Stride[i], w.Dilation[i], x.size[out]
		origin := x.start[out]*stride - w.Pad[i]
		padded := min(intmath.CeilDiv(max(-origin, 0), stride), windows)
		// The range of the windows' first taps. For one that starts in the padding,
		// that lies within a dilation of the image's edge.
		first, last := origin, origin+(windows-1)*stride
		if padded > 0 && windows == 1 {
			first = (origin%dilation + dilation) % dilation
			last = first
		} else if padded > 0 {
			first, last = 0, max(last, dilation-1)
		}
		first += x.start[tap] * dilation
		last += (x.start[tap] + x.size[tap] - 1) * dilation
		from := min(first, in.Dims[out]-1)
		spans[i] = tapSpan{from: from, size: max(0, min(last+1, in.Dims[out])-from), origin: origin, padded: padded}
		in = in.cut(out, from, max(spans[i].size, 1))
	}
	return in, spans
}
