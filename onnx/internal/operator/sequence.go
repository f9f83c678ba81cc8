package operator

// This file holds the operators on sequences and optionals. An optional is the value that it holds, or the zero Value.

import (
	"slices"

	"github.com/weftgpu/weft/tensor"
)

func sequenceRows() map[string]row {
	eager := func(since int, in arity, build func(*node) function) row {
		return row{since: since, in: in, traits: Eager, build: build}
	}
	return map[string]row{
		"ConcatFromSequence": eager(11, arity{1, 1}, concatFromSequence),
		"SequenceAt":         eager(11, arity{2, 2}, plain(sequenceAt)),
		"SequenceConstruct":  eager(11, arity{1, many}, plain(func(c *call) *Tensor { return c.giveSequence(c.all()) })),
		"SequenceEmpty":      eager(11, arity{}, sequenceEmpty),
		"SequenceErase":      eager(11, arity{1, 2}, plain(sequenceErase)),
		"SequenceInsert":     eager(11, arity{2, 3}, plain(sequenceInsert)),
		"SequenceLength":     eager(11, arity{1, 1}, plain(func(c *call) *Tensor { return c.give(int64s([]int{len(c.sequence(0))})) })),
		"SequenceMap":        {since: 17, in: arity{1, many}, out: many, traits: Eager, build: sequenceMap},
		"SplitToSequence":    eager(11, arity{1, 2}, splitToSequence),

		"Optional":           eager(15, arity{0, 1}, optional),
		"OptionalGetElement": eager(15, arity{1, 1}, plain(optionalGetElement)),
		"OptionalHasElement": eager(15, arity{0, 1}, plain(func(c *call) *Tensor { return c.give(arrayOf([]bool{c.has(0)})) })),
	}
}

// sequence returns the tensors of an input, in a list that the caller may change.
func (c *call) sequence(i int) []*Tensor {
	if !c.has(i) || c.inputs[i].Sequence == nil {
		refuse(tensor.ErrArgument, "input %d must be a sequence", i)
	}
	return slices.Clone(c.inputs[i].Sequence.Tensors)
}

func (c *call) giveSequence(list []*Tensor) *Tensor { return c.give(Value{Sequence: &Sequence{list}}) }

// place returns the i'th input as a position in a sequence of some length. It may be at most last, which is the default.
func (c *call) place(i, length, last int) int {
	at := c.int(i, last)
	if at < -length || at > last || last < 0 {
		refuse(tensor.ErrIndex, "position %d is out of range for a sequence of %d", at, length)
	}
	return clampBound(at, length, 0, last)
}

func sequenceEmpty(n *node) function {
	n.dtype("dtype", 0) // its tensors will say
	return func(c *call) *Tensor { return c.giveSequence(nil) }
}

func sequenceAt(c *call) *Tensor {
	list := c.sequence(0)
	return list[c.place(1, len(list), len(list)-1)]
}

func sequenceErase(c *call) *Tensor {
	list := c.sequence(0)
	at := c.place(1, len(list), len(list)-1)
	return c.giveSequence(slices.Delete(list, at, at+1))
}

func sequenceInsert(c *call) *Tensor {
	list := c.sequence(0)
	return c.giveSequence(slices.Insert(list, c.place(2, len(list), len(list)), c.in(1)))
}

func concatFromSequence(n *node) function {
	n.require("axis")
	axis, stacks := n.int("axis", 0), n.flag("new_axis")
	return func(c *call) *Tensor {
		if stacks {
			return c.Stack(axis, c.sequence(0)...)
		}
		return c.Concat(axis, c.sequence(0)...)
	}
}

func splitToSequence(n *node) function {
	axis, keep := n.int("axis", 0), n.flagOn("keepdims")
	return func(c *call) *Tensor {
		const longest = 1 << 20
		x, sizes := c.in(0), c.ints(1)
		length := x.Dim(axisOf(axis, x.Rank()))
		if !c.has(1) || len(c.value(1).Shape()) == 0 {
			size := c.int(1, 1)
			need(size > 0 && length/size <= longest, "parts of size %d make no sequence of at most %d", size, longest)
			if sizes = slices.Repeat([]int{size}, length/size); length%size > 0 {
				sizes = append(sizes, length%size)
			}
		}
		parts := cut(x, axis, sizes)
		if !c.has(1) && !keep {
			parts = mapped(parts, func(part *Tensor) *Tensor { return part.Squeeze(axis) })
		}
		return c.giveSequence(parts)
	}
}

func sequenceMap(n *node) function {
	n.needSignature(n.graph("body"), len(n.Inputs), len(n.Outputs))
	return func(c *call) *Tensor {
		length, lists := len(c.sequence(0)), make([][]*Tensor, len(c.outputs))
		for at := range length {
			outputs := c.runBody(0, c.Scope, mapped(c.inputs, func(v Value) Value {
				if v.Sequence == nil {
					return v
				}
				need(len(v.Sequence.Tensors) == length, "the sequences differ in length")
				return tensorValue(v.Sequence.Tensors[at])
			})...)
			for i := range lists {
				lists[i] = append(lists[i], c.upload(outputs[i]))
			}
		}
		for i, list := range lists {
			c.outputs[i] = Value{Sequence: &Sequence{list}}
		}
		return nil
	}
}

func optional(n *node) function {
	n.hint("type") // which an empty optional has no use for
	return func(c *call) *Tensor {
		copy(c.outputs, c.inputs)
		return nil
	}
}

func optionalGetElement(c *call) *Tensor {
	if !c.has(0) {
		refuse(tensor.ErrArgument, "the optional is empty")
	}
	return c.give(c.inputs[0])
}
