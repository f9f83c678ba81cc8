package cases

import (
	"cmp"
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
)

// An attention describes one call. Its zero fields take the values in complete.
type attention struct {
	name   string
	dt     dtype.DType
	layout layout

	heads, keyHeads   int
	queries, keys     int
	depth, valueDepth int

	scale   *float64
	causal  bool
	mask    dtype.DType
	lengths []float64 // of the valid keys: one for all, or one for each of the two batch entries
}

var attentions = []attention{
	{name: "f32"},
	{name: "f64", dt: dtype.F64, causal: true},
	{name: "f16", dt: dtype.F16, mask: dtype.F16},
	{name: "bf16", dt: dtype.BF16, causal: true},
	{name: "causal", causal: true, queries: 67, keys: 67},
	{name: "causal with a past", causal: true, queries: 5, keys: 70},
	{name: "causal with too few keys", causal: true, queries: 21, keys: 9},
	{name: "bool mask", mask: dtype.Bool},
	{name: "additive mask", mask: dtype.F32},
	{name: "every kind of mask", mask: dtype.Bool, causal: true, lengths: []float64{30, 11}},
	{name: "grouped heads", heads: 6, keyHeads: 2},
	{name: "one key head", heads: 3, keyHeads: 1, causal: true},
	{name: "heads inside positions", layout: channelsLast},
	{name: "odd depths", depth: 7, valueDepth: 13, layout: offset},
	{name: "deep heads", depth: 128, valueDepth: 128, queries: 5},
	{name: "transposed", layout: transposed},
	{name: "reversed", layout: reversed},
	{name: "padded", layout: padded},
	{name: "zero scale", scale: new(0.0)},
	{name: "negative scale", scale: new(-0.5), causal: true},
	{name: "sharp", scale: new(30.0)},
	{name: "padded batch", lengths: []float64{37, 1}},
	{name: "no valid keys", lengths: []float64{0, 20}},
	{name: "decoding", queries: 1, keys: 300, depth: 64, valueDepth: 64, causal: true, lengths: []float64{131}},
	{name: "many keys", heads: 1, keyHeads: 1, queries: 2, keys: 5003},
	{name: "one key", keys: 1},
}

func attentionCases(t *table) {
	for _, a := range attentions {
		t.add(name("Attention", a.name), a.complete().run)
	}
}

func (a attention) complete() attention {
	a.dt, a.layout = cmp.Or(a.dt, dtype.F32), cmp.Or(a.layout, dense)
	a.heads, a.keyHeads = cmp.Or(a.heads, 2), cmp.Or(a.keyHeads, 2)
	a.queries, a.keys = cmp.Or(a.queries, 19), cmp.Or(a.keys, 37)
	a.depth, a.valueDepth = cmp.Or(a.depth, 16), cmp.Or(a.valueDepth, 16)
	return a
}

func (a attention) run(c *check) {
	q := c.random(a.layout, a.dt, 2, a.heads, a.queries, a.depth)
	k, v := a.cache(c, a.depth), a.cache(c, a.valueDepth)
	mask, lengths := a.makeMask(c), operand{}
	if len(a.lengths) > 0 {
		lengths = c.input(dense, reference.New(dtype.I32, []int{2}[:len(a.lengths)-1], a.lengths...))
	}
	scale := cmp.Or(a.scale, new(1/math.Sqrt(float64(a.depth))))
	c.want(reference.Attention{Scale: *scale, Causal: a.causal, Mask: mask.ref, KeyLength: lengths.ref}.Of(q.ref, k.ref, v.ref)).
		from(c.s.Attention(q.dev, k.dev, v.dev, ops.AttentionOptions{Scale: a.scale, Causal: a.causal, Mask: mask.dev, KeyLength: lengths.dev}))
}

// cache returns keys or values, with NaN where they are not valid.
func (a attention) cache(c *check, depth int) operand {
	x := c.ordinary(a.dt, 2, a.keyHeads, a.keys, depth)
	return c.input(a.layout, reference.Generate(a.dt, x.Shape, func(at []int) float64 {
		if len(a.lengths) > 0 && float64(at[2]) >= a.lengths[at[0]%len(a.lengths)] {
			return nan
		}
		return x.At(at...)
	}))
}

// makeMask hides every key from query 1, and all but the last from query 2.
func (a attention) makeMask(c *check) operand {
	if a.mask == 0 {
		return operand{}
	}
	hidden := -inf
	if a.mask == dtype.Bool {
		hidden = 0
	}
	x := c.ordinary(a.mask, 2, 1, a.queries, a.keys)
	return c.input(anyhow, reference.Generate(a.mask, x.Shape, func(at []int) float64 {
		if at[2] == 1 || at[2] == 2 && at[3] < a.keys-1 || c.rng.IntN(8) == 0 {
			return hidden
		}
		return x.At(at...)
	}))
}
