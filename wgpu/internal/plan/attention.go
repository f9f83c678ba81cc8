package plan

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

// An attention is an Attention op, or a part of one. Its views have the same
// batch axes, then two more.
type attention struct {
	ir.Attention
	q, k, v, mask, limit, out view

	// If the keys are cut into slices, out and stats receive each slice's part.
	// The slices are then their first axis, and a broadcast one of the inputs.
	stats  view
	sliced bool

	span     int // keys in a slice
	firstKey int // where k starts among the op's keys
	tiling   attentionTiling
}

func (b *builder) attention(kind ir.Attention) {
	t := newAttention(kind, b.in, b.out[0])
	if t.out.DType != dtype.F32 {
		b.fail(backend.ErrDecompose)
		return
	}
	a, err := t.choose(b.op.Algorithm, &b.caps)
	if err != nil {
		b.fail(err)
		return
	}
	t.tiling = a.attentionTiling
	t.span = b.spanFor(t, a.slices)
	switch count := intmath.CeilDiv(t.k.Dim(-2), max(t.span, 1)); {
	case t.span == 0 || count > maxLoop || count > 1 && t.out.Rank == layout.MaxRank:
		b.fail(backend.ErrDecompose)
	case count == 1:
		b.attend(t)
	default:
		b.attendInSlices(t, count)
	}
}

func newAttention(kind ir.Attention, in []view, out view) attention {
	views := append(slices.Clone(in), out)
	if kind.Limit {
		views[len(in)-1].Push(1, 0)
	}
	mergeEach([]int{out.Rank - 2}, views)
	t := attention{Attention: kind, q: views[0], k: views[1], v: views[2], out: views[len(in)]}
	t.mask, t.limit, t.stats = t.q, t.q, t.q // stand-ins, so that all views can be cut alike
	if kind.Mask {
		t.mask = views[3]
	}
	if kind.Limit {
		t.limit = views[len(in)-1]
	}
	return t
}

// spanFor returns how many keys each of some slices takes, or fewer if those would
// not fit a workgroup of the least dispatch. It returns 0 if none would. Slices
// start at multiples of four keys, as vectors do.
func (b *builder) spanFor(t attention, slices int) int {
	least := box{make([]int, t.q.Rank-1), ones(t.q.Rank - 1)}
	t = t.cut(least)
	keys := t.k.Dim(-2)
	t.span = min(intmath.RoundUp(intmath.CeilDiv(keys, slices), t.tiling.keys), keys)
	for {
		if part := t.keys(0, t.span); b.excess(part.demand()) == 0 {
			return t.span
		}
		if t.span <= 4 {
			return 0
		}
		t.span = intmath.RoundUp(intmath.CeilDiv(t.span, 2), 4)
	}
}

// keys returns the part of t with some of its keys.
func (t attention) keys(first, count int) attention {
	count = min(count, t.k.Dim(-2)-first)
	t.k, t.v, t.firstKey = t.k.cut(-2, first, count), t.v.cut(-2, first, count), t.firstKey+first
	if t.Mask {
		t.mask = t.mask.cut(-1, first, count)
	}
	return t
}

// cut returns the part of t in a box of its batch axes and queries.
func (t attention) cut(x box) attention {
	batch := box{x.start[:len(x.start)-1], x.size[:len(x.size)-1]}
	t.q, t.mask, t.limit, t.out, t.stats = x.of(t.q), x.of(t.mask), x.of(t.limit), x.of(t.out), x.of(t.stats)
	t.k, t.v = batch.of(t.k), batch.of(t.v)
	if t.sliced {
		return t.keys(x.start[0]*t.span, x.size[0]*t.span)
	}
	return t
}

// entries returns the number of batch entries, counted again for each slice.
func (t *attention) entries() int { return intmath.Product(t.out.Dims[:t.out.Rank-2]) }

// groups returns how many workgroups a tiling takes for each slice of t.
func (t *attention) groups(tiling *attentionTiling) int {
	width := t.v.Dim(-1)
	return t.entries() * intmath.CeilDiv(t.q.Dim(-2), tiling.queries) * intmath.CeilDiv(width, tiling.columns(width))
}

func (t *attention) demand() demand {
	queries, depth, width := t.q.Dim(-2), t.q.Dim(-1), t.v.Dim(-1)
	return demand{
		views:  []view{t.q, t.k, t.v, t.mask, t.limit, t.out, t.stats},
		work:   int64(t.entries()*queries) * int64(t.span) * int64(depth+width) * t.tiling.work(),
		groups: t.groups(&t.tiling),
		loop:   t.tiling.loop(t.span, depth, width),
	}
}

// attendInSlices cuts the keys into slices, and joins their parts. It takes the
// queries in rounds where the parts would take more room than both the output
// and a split product's workspace.
func (b *builder) attendInSlices(t attention, count int) {
	queries := t.q.Dim(-2)
	output := t.out.Len() * dtype.F32.Size()
	rounds := intmath.CeilDiv(count*output, max(output, maxWorkspace))
	round := min(intmath.RoundUp(intmath.CeilDiv(queries, rounds), t.tiling.queries), queries)
	shape := append(slices.Clone(t.out.Dims[:t.out.Rank-2]), round, count)
	last := len(shape) - 1
	scratch := func(width int) view { // the slices lie side by side, so that a binding can show them all
		v := b.scratch(dtype.F32, append(shape[:last+1:last+1], width)...)
		slicesFirst(&v.Layout, last)
		return v
	}
	parts, stats := scratch(intmath.RoundUp(t.out.Dim(-1), 4)).cut(-1, 0, t.out.Dim(-1)), scratch(2)
	for first := 0; first < queries; first += round {
		n, s := min(round, queries-first), t
		s.q, s.mask, s.limit = t.q.cut(-2, first, n), t.mask.cut(-2, first, n), t.limit.cut(-2, first, n)
		for _, v := range [...]*view{&s.q, &s.k, &s.v, &s.mask, &s.limit} {
			v.Push(count, 0)
			slicesFirst(&v.Layout, v.Rank-1)
		}
		s.sliced, s.out, s.stats = true, parts.cut(-2, 0, n), stats.cut(-2, 0, n)
		b.attend(s)
		b.join(t.out.cut(-2, first, n), s.out, s.stats)
	}
}

// slicesFirst moves an axis to the front.
func slicesFirst(l *layout.Layout, axis int) {
	for a := axis; a > 0; a-- {
		*l, _ = l.Transpose(a, a-1)
	}
}

// overQueries covers the batch axes and queries of a view with boxes that fit a
// dispatch, or asks for the op to be decomposed.
func (b *builder) overQueries(v *view, tile int, demandOf func(box) demand) []box {
	s := space{dims: v.Dims[:v.Rank-1], grain: ones(v.Rank - 1), demand: demandOf}
	for _, s.grain[v.Rank-2] = range [...]int{tile, 1} {
		if boxes := b.split(s); boxes != nil {
			return boxes
		}
	}
	b.fail(backend.ErrDecompose)
	return nil
}

func (b *builder) attend(t attention) {
	demandOf := func(x box) demand { part := t.cut(x); return part.demand() }
	for _, x := range b.overQueries(&t.out, t.tiling.queries, demandOf) {
		part, need := t.cut(x), demandOf(x)
		var k *kernel
		if t.tiling.decodes() {
			k = b.decodeKernel(&part)
		} else {
			k = b.tiledKernel(&part)
		}
		k.blocks(dtype.F32, false)
		k.set("THREADS", t.tiling.threads)
		k.set("LIMIT", t.Limit)
		k.attentionJob(&part)
		k.run(need.groups, need.work)
	}
}

// decodeKernel starts a dispatch of shaders/attention_decode.wgsl.
func (b *builder) decodeKernel(t *attention) *kernel {
	k := b.kernel("attention "+t.tiling.name, "attention_decode")
	depth := t.q.Dim(-1)
	k.set("TEAMS", t.tiling.threads/8)
	k.set("WIDE", t.tiling.columns(t.v.Dim(-1))/32)
	stride, unroll := 32, min(intmath.CeilDiv(depth, 32), 4)
	if t.tiling.wholeKeys {
		stride = 4
	}
	if t.tiling.lean {
		unroll = 1
	}
	k.set("TURN", t.tiling.keys)
	k.set("WHOLE_KEYS", t.tiling.wholeKeys)
	k.set("STRIDE", stride)
	k.set("UNROLL", unroll)
	k.set("SIDES", t.tiling.sides())
	k.set("SLICED", t.sliced)
	k.factor("q", matrixFactor(t.q), depth%4 != 0)
	k.factor("k", matrixFactor(t.k), depth%4 != 0)
	k.factor("v", matrixFactor(transposed(t.v)), false) // the shader zeroes the values of hidden keys
	return k
}

// tiledKernel starts a dispatch of shaders/attention_tiled.wgsl.
func (b *builder) tiledKernel(t *attention) *kernel {
	k := b.kernel("attention "+t.tiling.name, "attention_tiled")
	s, hides := t.tiling.staging(), t.Mask || t.Limit
	k.set("ACROSS", s.across)
	k.set("HIGH", s.high)
	k.set("SLABS", t.tiling.columns(t.v.Dim(-1))/t.tiling.keys)
	k.set("HIDES", hides)
	alongDepth := stagedOptions{tail: t.q.Dim(-1)%s.stage != 0}
	k.stagedFactor("q", matrixFactor(t.q), s.right(), alongDepth)
	k.stagedFactor("k", matrixFactor(t.k), s.left(), alongDepth)
	k.stagedFactor("v", matrixFactor(transposed(t.v)), s.left(), stagedOptions{tail: true, finite: hides})
	k.stagedProduct(s, dtype.F32, true, true)
	return k
}

// attentionJob gives the shader shaders/attention_job.wgsl.
func (k *kernel) attentionJob(t *attention) {
	batches := t.entries()
	if t.sliced {
		batches /= t.out.Dims[0]
	}
	k.param("entries", t.entries())
	k.param("batches", batches)
	k.param("rows", t.q.Dim(-2))
	k.param("depth", t.q.Dim(-1))
	k.param("keys", t.k.Dim(-2))
	k.param("span", t.span)
	k.floatParam("scale", t.Scale)
	k.sink("d", matrixSink(t.out), k.param("cols", t.v.Dim(-1)))

	vars := wgsl.Vars{{Name: "MASK", Value: "none"}}
	vars.Set("QUERIES", t.tiling.queries)
	vars.Set("COLUMNS", t.tiling.columns(t.v.Dim(-1)))
	vars.Set("LIMIT", t.Limit)
	vars.Set("SLICED", t.sliced)
	coords := matrixCoords(&t.out)
	if t.Mask {
		vars.Set("MASK", t.mask.DType.String())
		k.input("mask", t.mask, 4, coords...)
	}
	if t.Limit {
		k.param("first_key", t.firstKey)
		k.input("limit", t.limit, 1, coords[:2]...)
	}
	if t.sliced {
		k.output("stats", t.stats, 1, coords...)
	}
	k.include("attention_job", vars)
}

func matrixCoords(v *view) []coord { return []coord{{"entry", v.Rank - 2}, {"y", 1}, {"x", 1}} }

// join sets out to the whole of the parts that lie along their first axis.
func (b *builder) join(out, parts, stats view) {
	threads, count := b.threads(), parts.Dims[0]
	demandOf := func(x box) demand {
		all := box{append([]int{0}, x.start...), append([]int{count}, x.size...)}
		quads := intmath.Product(x.size) * intmath.CeilDiv(out.Dim(-1), 4)
		return demand{[]view{x.of(out), all.of(parts), all.of(stats)}, int64(quads) * int64(count) * 64, intmath.CeilDiv(quads, threads), count}
	}
	for _, x := range b.overQueries(&out, 1, demandOf) {
		need := demandOf(x)
		whole := need.views[0]
		k := b.kernel("attention join", "attention_join")
		k.blocks(dtype.F32, false)
		k.set("THREADS", threads)
		k.input("partial", need.views[1], 4, matrixCoords(&parts)...)
		k.input("stats", need.views[2], 1, matrixCoords(&parts)...)
		k.sink("d", matrixSink(whole), "params.cols")
		k.tiles(&quadDesign, intmath.Product(x.size)/whole.Dim(-2), whole.Dim(-2), whole.Dim(-1), count, 1)
		k.run(need.groups, need.work)
	}
}
