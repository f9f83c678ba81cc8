package fft

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Frames cuts the last axis of x into frames of some size that start hop apart, as
// [..., frames, size]. Samples that fill no frame are left out. It is PyTorch's unfold, as a
// copy, for a short-time transform that [ShortTime] does not cover, such as one with a
// learned window.
func Frames(s *ops.Scope, x *tensor.Tensor, size, hop int) *tensor.Tensor {
	return op(s, "fft.Frames", func() *tensor.Tensor { return s.Contiguous(frames(s, x, size, hop)) }, x)
}

// frames is Frames, whose result may be a view of x in which they overlap.
func frames(s *ops.Scope, x *tensor.Tensor, size, hop int) *tensor.Tensor {
	switch {
	case hasFailed(x):
		return x
	case size < 1 || hop < 1:
		return fail(argumentError("the frames' size is %d and their hop %d, and both must be at least 1", size, hop))
	case x.Rank() == 0 || x.Dim(-1) < size:
		return fail(layout.Errorf("a signal of shape %v is shorter than a frame of %d", x.Shape(), size))
	}
	length := x.Dim(-1)
	hop = min(hop, length)
	count := (length-size)/hop + 1
	if err := layout.Check(append(x.Shape()[:x.Rank()-1], count, size)); err != nil {
		return fail(err)
	}
	overlapping := func(_ *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
		l, step := layoutOf(x).Axes(0, x.Rank()-1), layoutOf(x).Stride(-1)
		l.Push(count, hop*step)
		l.Push(size, step)
		return public(core(x).As(l))
	}
	// The gradient of a view would be added through it, where the overlaps would race.
	return withAdjoint(s, x, overlapping, func(s *ops.Scope, g *tensor.Tensor) *tensor.Tensor {
		return resized(s, overlapAdd(s, s.Cast(g, ir.Wide(g.DType())), hop), g.Rank()-2, length)
	})
}

// overlapAdd returns the sum of frames [..., count, size] that are laid hop apart. It pads them
// so that a skewed view lines up the terms of each sum, in at most three times their memory.
func overlapAdd(s *ops.Scope, x *tensor.Tensor, hop int) *tensor.Tensor {
	if hasFailed(x) {
		return x
	}
	batch, count, size := x.Shape()[:x.Rank()-2], x.Dim(-2), x.Dim(-1)
	signals, length, overlap := intmath.Product(batch), (count-1)*hop+size, intmath.CeilDiv(size, hop)
	x = reshaped(s, x, signals, count, size)
	var skewed layout.Layout
	if count <= overlap { // a term from each frame
		x = s.Pad(x, 0, [2]int{0, count * hop})
		skewed.Push(signals, count*(length+hop))
		skewed.Push(count, length)
		skewed.Push(length, 1)
	} else { // a term from each hop of a frame
		width := overlap * hop
		x = s.Pad(x, 0, [2]int{overlap - 1, overlap - 1}, [2]int{0, width - size})
		skewed.Offset = width - hop
		skewed.Push(signals, (count+2*overlap-2)*width)
		skewed.Push(overlap, width-hop)
		skewed.Push(count+overlap-1, width)
		skewed.Push(hop, 1)
	}
	sums := s.Flatten(s.Sum(public(core(x).As(skewed)), 1), 1, -1)
	return s.Reshape(sums.Narrow(1, 0, length), append(slices.Clip(batch), length)...)
}
