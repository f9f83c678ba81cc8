package operator

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
)

func attentionRows() map[string]row {
	return map[string]row{"Attention": {since: 23, in: arity{3, 7}, out: 4, build: buildAttention}}
}

// The inputs of Attention after the queries, keys and values.
const (
	attentionMask = iota + 3
	pastKeys
	pastValues
	keyLengths
)

// An attention is the attributes of Attention.
type attention struct {
	queryHeads, keyHeads int
	scale                *float64
	softcap              float64
	causal               bool
	left, right          int // how far a query sees, or -1 for no bound
	inDouble             bool
	padsMask             bool // whether even a mask of one key is padded, and not broadcast
	reportedStage        int  // of the scores, for the fourth output
}

func buildAttention(n *node) function {
	a := attention{
		queryHeads: n.positive("q_num_heads", 0), keyHeads: n.positive("kv_num_heads", 0),
		softcap: n.float("softcap", 0), causal: n.flag("is_causal"),
		left: n.int("left_window_size", -1), right: n.int("right_window_size", -1),
		padsMask: n.opset >= 24, inDouble: n.dtype("softmax_precision", 0) == dtype.F64, reportedStage: n.int("qk_matmul_output_mode", 0),
	}
	if n.has("scale") {
		a.scale = new(n.float("scale", 0))
	}
	if a.reportedStage < 0 || a.reportedStage > 3 {
		n.lacks("qk_matmul_output_mode %d", a.reportedStage)
	}
	if min(a.left, a.right) < -1 || n.hasInput(pastKeys) != n.hasInput(pastValues) || n.hasInput(pastKeys) && n.hasInput(keyLengths) {
		n.malformed("its windows or its caches contradict each other")
	}
	return a.run
}

// splitHeads returns x [B, L, heads·D] as [B, heads, L, D]. An x of four axes is that already.
func (c *call) splitHeads(x *Tensor, heads int) *Tensor {
	if x.Rank() == 4 {
		need(heads == 0 || heads == x.Dim(1), "shape %v does not have %d heads", x.Shape(), heads)
		return x
	}
	need(x.Rank() == 3 && heads > 0 && x.Dim(2)%heads == 0, "shape %v does not split into %d heads", x.Shape(), heads)
	return c.reshape(x, x.Dim(0), x.Dim(1), heads, x.Dim(2)/heads).Transpose(1, 2)
}

// joinHeads undoes splitHeads.
func (c *call) joinHeads(x *Tensor) *Tensor {
	return c.reshape(valid(x).Transpose(1, 2), x.Dim(0), x.Dim(2), x.Dim(1)*x.Dim(3))
}

func (a *attention) run(c *call) *Tensor {
	q, k, v := c.splitHeads(c.in(0), a.queryHeads), c.splitHeads(c.in(1), a.keyHeads), c.splitHeads(c.in(2), a.keyHeads)
	past := 0
	if c.has(pastKeys) {
		past = c.in(pastKeys).Dim(2)
		k, v = valid(c.Concat(2, c.in(pastKeys), k)), c.Concat(2, c.in(pastValues), v)
	}
	c.set(1, k)
	c.set(2, v)
	queries, keys := q.Dim(2), k.Dim(2)
	opts := ops.AttentionOptions{Scale: a.scale, Mask: a.givenMask(c, keys)}
	first := c.Scalar(float64(past)) // the position of the first query among the keys
	if c.has(keyLengths) {
		opts.KeyLength = c.lengths(keyLengths, keys)
		first = c.plus(c.reshape(opts.KeyLength, q.Dim(0), 1, 1, 1), -float64(queries))
	}
	inSteps := a.softcap > 0 || c.wants(3) || a.inDouble && c.hasFeature("f64")
	// Package ops aligns the last query with the last valid key.
	opts.Causal = a.causal && !inSteps && (c.has(keyLengths) || past+queries == keys)
	ahead := c.Sub(c.positions(keys), c.Add(c.positions(queries, 1), first))
	if a.causal && !opts.Causal {
		opts.Mask = c.hide(opts.Mask, c.LessEqual(ahead, c.Scalar(0)))
	}
	if a.left >= 0 {
		opts.Mask = c.hide(opts.Mask, c.GreaterEqual(ahead, c.Scalar(-float64(min(a.left, maxExtent)))))
	}
	if a.right >= 0 {
		opts.Mask = c.hide(opts.Mask, c.LessEqual(ahead, c.Scalar(float64(min(a.right, maxExtent)))))
	}
	var y *Tensor
	if inSteps {
		y = a.inSteps(c, q, k, v, opts)
	} else {
		y = c.Attention(q, k, v, opts)
	}
	if len(c.value(0).Shape()) == 3 {
		return c.joinHeads(y)
	}
	return y
}

// givenMask returns the mask among the inputs, or nil. The keys that it is too short for are hidden.
func (a *attention) givenMask(c *call, keys int) *Tensor {
	if !c.has(attentionMask) {
		return nil
	}
	mask, hidden := c.ranked(attentionMask, 0, 4), 0.0
	if mask.DType().IsInteger() {
		mask = c.Cast(mask, c.dtype(0))
	}
	if mask.DType().IsFloat() {
		hidden = math.Inf(-1)
	}
	if missing := keys - mask.Dim(-1); missing > 0 && mask.Rank() > 0 && (a.padsMask || mask.Dim(-1) > 1) {
		return c.Pad(mask, hidden, [2]int{0, missing})
	}
	return mask
}

// hide returns a mask, which may be nil, that also hides the keys that are not visible.
func (c *call) hide(mask, visible *Tensor) *Tensor {
	switch {
	case mask == nil:
		return visible
	case mask.DType() == dtype.Bool:
		return c.And(mask, visible)
	default:
		return c.Where(visible, mask, c.Scalar(math.Inf(-1)))
	}
}

// inSteps computes attention with its scores in memory, where they can be capped and reported.
func (a *attention) inSteps(c *call, q, k, v *Tensor, opts ops.AttentionOptions) *Tensor {
	dt, sharing := q.DType(), q.Dim(1)/max(k.Dim(1), 1)
	need(sharing*k.Dim(1) == q.Dim(1), "%d heads of keys cannot serve %d of queries", k.Dim(1), q.Dim(1))
	q, k, v = c.wide(q), c.wide(c.RepeatInterleave(k, 1, sharing)), c.wide(c.RepeatInterleave(v, 1, sharing))
	scale := 1 / math.Sqrt(float64(q.Dim(3)))
	if a.scale != nil {
		scale = *a.scale
	}
	stage := 0
	reached := func(scores *Tensor) *Tensor {
		if stage == a.reportedStage {
			c.set(3, c.as(scores, dt))
		}
		stage++
		return valid(scores)
	}
	scores := reached(c.times(c.MatMul(q, k.T()), scale))
	if a.softcap > 0 {
		scores = c.times(c.Tanh(c.Div(scores, c.Scalar(a.softcap))), a.softcap)
	}
	scores = reached(scores)
	mask := opts.Mask
	if opts.KeyLength != nil {
		mask = c.hide(mask, c.Less(c.positions(k.Dim(2)), c.reshape(opts.KeyLength, q.Dim(0), 1, 1, 1)))
	}
	if mask != nil && mask.DType() == dtype.Bool {
		scores = c.hide(scores, mask)
	} else if mask != nil {
		scores = c.Add(scores, c.as(mask, scores.DType()))
	}
	if scores = reached(scores); a.inDouble && c.hasFeature("f64") {
		scores = c.as(scores, dtype.F64)
	}
	seesNone := c.All(c.Equal(scores, c.Scalar(math.Inf(-1))), -1, ops.KeepDims)
	weights := reached(c.Where(seesNone, c.Scalar(0), c.Softmax(scores, -1)))
	return c.as(c.MatMul(c.as(weights, v.DType()), v), dt)
}
