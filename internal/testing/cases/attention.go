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

	keyType, valueType dtype.DType

	heads, keyHeads   int
	queries, keys     int
	depth, valueDepth int

	scale   *float64
	causal  bool
	mask    dtype.DType
	lengths []float64 // of the valid keys: one for all, or one for each of the two batch entries

	// spoiled puts NaN and infinities in some keys and values, which the mask or
	// the causal limit hides from some of the queries.
	spoiled bool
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
	{name: "f16 cache", keyType: dtype.F16, valueType: dtype.F16, queries: 1, keys: 300, depth: 64, valueDepth: 64, lengths: []float64{131}},
	{name: "bf16 cache", keyType: dtype.BF16, valueType: dtype.BF16, causal: true, depth: 7, valueDepth: 13, layout: offset},
	{name: "mixed cache", keyType: dtype.F8E4M3FN, valueType: dtype.F16, queries: 2, layout: transposed},
	{name: "NaN behind causal", spoiled: true, causal: true, queries: 67, keys: 67},
	{name: "NaN behind causal, decoding", spoiled: true, causal: true, queries: 4, keys: 301},
	{name: "NaN behind bool mask", spoiled: true, mask: dtype.Bool},
	{name: "NaN behind additive mask", spoiled: true, mask: dtype.F32},
	{name: "NaN behind mask, decoding", spoiled: true, mask: dtype.F32, valueType: dtype.F16, heads: 6, queries: 1, keys: 300},
	{name: "NaN behind mask, f64", spoiled: true, dt: dtype.F64, mask: dtype.F64, causal: true},
}

func attentionCases(t *table) {
	for _, a := range attentions {
		t.add(name("Attention", a.name), a.complete().run)
	}
}

func (a attention) complete() attention {
	a.dt, a.layout = cmp.Or(a.dt, dtype.F32), cmp.Or(a.layout, dense)
	a.keyType, a.valueType = cmp.Or(a.keyType, a.dt), cmp.Or(a.valueType, a.dt)
	a.heads, a.keyHeads = cmp.Or(a.heads, 2), cmp.Or(a.keyHeads, 2)
	a.queries, a.keys = cmp.Or(a.queries, 19), cmp.Or(a.keys, 37)
	a.depth, a.valueDepth = cmp.Or(a.depth, 16), cmp.Or(a.valueDepth, 16)
	return a
}

func (a attention) run(c *check) {
	q := c.random(a.layout, a.dt, 2, a.heads, a.queries, a.depth)
	k := a.cache(c, a.keyType, a.depth, map[int]float64{a.keys - 1: nan})
	v := a.cache(c, a.valueType, a.valueDepth, map[int]float64{a.keys - 3: inf, a.keys - 2: nan, a.keys - 1: -inf})
	mask, lengths := a.makeMask(c), operand{}
	if len(a.lengths) > 0 {
		lengths = c.input(dense, reference.New(dtype.I32, []int{2}[:len(a.lengths)-1], a.lengths...))
	}
	scale := cmp.Or(a.scale, new(1/math.Sqrt(float64(a.depth))))
	c.want(reference.Attention{Scale: *scale, Causal: a.causal, Mask: mask.ref, KeyLength: lengths.ref}.Of(q.ref, k.ref, v.ref)).
		from(c.s.Attention(q.dev, k.dev, v.dev, ops.AttentionOptions{Scale: a.scale, Causal: a.causal, Mask: mask.dev, KeyLength: lengths.dev}))
}

// cache returns keys or values, with NaN where they are not valid. In a spoiled
// call, every third feature of the keys in spoilers takes the value given there.
func (a attention) cache(c *check, dt dtype.DType, depth int, spoilers map[int]float64) operand {
	x := c.ordinary(dt, 2, a.keyHeads, a.keys, depth)
	return c.input(a.layout, reference.Generate(dt, x.Shape, func(at []int) float64 {
		if len(a.lengths) > 0 && float64(at[2]) >= a.lengths[at[0]%len(a.lengths)] {
			return nan
		}
		if v, ok := spoilers[at[2]]; ok && a.spoiled && (at[2]+at[3])%3 == 0 {
			return v
		}
		return x.At(at...)
	}))
}

// makeMask hides every key from query 1, and all but the last from query 2.
// In a spoiled call it hides the last three keys from all but a few queries.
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
		if a.spoiled && at[3] >= a.keys-3 && (at[0] == 0 || (at[2]+at[3])%5 != 0) {
			return hidden
		}
		return x.At(at...)
	}))
}
