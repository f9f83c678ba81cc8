package operator

// This file holds the operators that language models use around attention, or in its place.

import (
	"cmp"
	"math"
	"slices"

	"github.com/weftgpu/weft/ops"
)

func transformerRows() map[string]row {
	return map[string]row{
		"CausalConvWithState": {since: 27, in: arity{2, 4}, out: 2, build: causalConv},
		"LinearAttention":     {since: 27, in: arity{3, 6}, out: 3, build: buildLinearAttention},
		"RotaryEmbedding":     {since: 23, in: arity{3, 4}, traits: widens, build: rotaryEmbedding},
		"TensorScatter":       {since: 24, in: arity{2, 3}, build: tensorScatter},
	}
}

func rotaryEmbedding(n *node) function {
	heads, features, interleaved := n.int("num_heads", 0), n.int("rotary_embedding_dim", 0), n.flag("interleaved")
	return func(c *call) *Tensor {
		x := c.in(0)
		isPacked := x.Rank() != 4
		if isPacked {
			x = c.splitHeads(x, heads)
		}
		half := cmp.Or(features, x.Dim(3)) / 2
		table := func(i int) *Tensor {
			t := c.in(i)
			if c.has(3) {
				t = valid(c.IndexSelect(t, 0, c.raw(3)))
			}
			need(t.Rank() == 3 && t.Dim(2) == half, "the angles have shape %v in place of [batch length %d]", t.Shape(), half)
			return t.Unsqueeze(1)
		}
		cos, sin := table(1), table(2)
		a, b, pairAxis := x.Narrow(3, 0, half), x.Narrow(3, half, half), 3
		if interleaved {
			a, b, pairAxis = x.Slice(3, 0, 2*half, 2), x.Slice(3, 1, 2*half, 2), 4
		}
		pairs := c.Stack(pairAxis, c.Sub(c.Mul(a, cos), c.Mul(b, sin)), c.Add(c.Mul(a, sin), c.Mul(b, cos)))
		y := c.reshape(pairs, shapeWith(x.Shape(), 3, 2*half)...)
		if rest := x.Dim(3) - 2*half; rest > 0 {
			y = c.Concat(3, y, x.Narrow(3, 2*half, rest))
		}
		if isPacked {
			return c.joinHeads(y)
		}
		return y
	}
}

func tensorScatter(n *node) function {
	axis, circular := n.int("axis", -2), n.oneOf("mode", "linear", "circular") == "circular"
	return func(c *call) *Tensor {
		cache, update := c.in(0), c.in(1)
		axis, rank := axisOf(axis, cache.Rank()), cache.Rank()
		room, count := cache.Dim(axis), update.Dim(axis)
		need(axis > 0 && count <= room && slices.Equal(update.Shape(), shapeWith(cache.Shape(), axis, count)),
			"an update of shape %v does not fit axis %d of a cache of shape %v", update.Shape(), axis, cache.Shape())
		at, perBatch := c.positions(alongAxis(count, axis, rank)...), alongAxis(cache.Dim(0), 0, rank)
		if c.has(2) && circular {
			at = c.Mod(c.Add(at, c.Mod(c.reshape(c.toInt32(c.raw(2)), perBatch...), c.Scalar(float64(room)))), c.Scalar(float64(room)))
		} else if c.has(2) {
			at = c.Add(at, c.reshape(c.lengths(2, room-count), perBatch...))
		}
		return c.Scatter(cache, axis, at, update)
	}
}

func causalConv(n *node) function {
	dilation := n.positive("dilation", 1)
	activation := choose(n, "activation", "none", map[string]ops.Activation{"none": ops.NoActivation, "silu": ops.SiLU, "swish": ops.SiLU})
	return func(c *call) *Tensor {
		x, filters := c.ranked(0, 3, 3), c.ranked(1, 3, 3)
		history := (filters.Dim(2) - 1) * dilation
		past := c.state(3, x.DType(), x.Dim(0), x.Dim(1), history)
		samples := c.Concat(2, past, x)
		if c.set(1, samples.Narrow(2, x.Dim(2), history)); x.Len() == 0 {
			return x
		}
		return c.Conv1D(samples, filters, ops.Conv1DOptions{Dilation: dilation, Groups: x.Dim(1), Bias: c.optional(2), Activation: activation})
	}
}

// The inputs of LinearAttention after the queries, keys and values.
const (
	pastState = iota + 3
	logDecay
	updateRate
)

// buildLinearAttention runs the recurrence a token at a time.
func buildLinearAttention(n *node) function {
	n.require("q_num_heads", "kv_num_heads")
	n.hint("chunk_size")
	queryHeads, keyHeads, scale := n.positive("q_num_heads", 1), n.positive("kv_num_heads", 1), n.float("scale", 0)
	stateHeads := cmp.Or(n.int("v_num_heads", 0), keyHeads)
	rule := n.oneOf("update_rule", "gated_delta", "gated", "delta", "linear")
	gated, delta := rule == "gated" || rule == "gated_delta", rule == "delta" || rule == "gated_delta"
	if gated != n.hasInput(logDecay) || delta != n.hasInput(updateRate) {
		n.malformed("its decay and beta do not suit the rule %q", rule)
	}
	if n.err == nil && (stateHeads < 1 || stateHeads%keyHeads != 0 || queryHeads%keyHeads != 0 || stateHeads != keyHeads && queryHeads != keyHeads) {
		n.malformed("its numbers of heads do not fit each other")
	}
	return func(c *call) *Tensor {
		heads := func(i, count int) *Tensor { return c.splitHeads(c.wide(c.ranked(i, 3, 3)), count) }
		outputHeads := max(queryHeads, stateHeads)
		q := valid(c.RepeatInterleave(heads(0, queryHeads), 1, outputHeads/queryHeads))
		k, v := valid(c.RepeatInterleave(heads(1, keyHeads), 1, stateHeads/keyHeads)), heads(2, stateHeads)
		batch, length := q.Dim(0), q.Dim(2)
		need(k.Dim(2) == length && v.Dim(2) == length, "the queries, keys and values differ in length")
		q = c.reshape(q, batch, stateHeads, outputHeads/stateHeads, length, q.Dim(3))
		initial := c.state(pastState, c.dtype(0), batch, stateHeads, k.Dim(3), v.Dim(3))
		var decay, rate *Tensor
		if gated {
			decay = c.Exp(heads(logDecay, stateHeads))
		}
		if delta {
			rate = heads(updateRate, c.in(updateRate).Dim(2))
		}
		state := c.wide(initial)
		var outputs, states []*Tensor
		for t := range length {
			key, update := k.Narrow(2, t, 1), v.Narrow(2, t, 1)
			if gated {
				state = c.Mul(state, decay.Narrow(2, t, 1).T())
			}
			if delta {
				update = c.Mul(rate.Narrow(2, t, 1), c.Sub(update, c.MatMul(key, state)))
			}
			state = valid(c.Add(state, c.Mul(key.T(), update)))
			outputs, states = append(outputs, c.MatMul(q.Select(3, t), state)), append(states, state)
		}
		if c.set(1, c.as(state, initial.DType())); c.wants(2) {
			c.set(2, c.as(c.stack(1, states, state.DType(), state.Shape()), initial.DType()))
		}
		y := c.stack(1, outputs, state.DType(), []int{batch, stateHeads, outputHeads / stateHeads, v.Dim(3)})
		y = c.times(c.reshape(y, batch, length, outputHeads*v.Dim(3)), cmp.Or(scale, 1/math.Sqrt(float64(k.Dim(3)))))
		return c.as(y, c.dtype(0))
	}
}
