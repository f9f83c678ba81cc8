package fourier

import (
	"math/bits"

	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A sweep takes all the lines of a grid through blocks, on their way to Dst.
type sweep[T simd.Float] struct {
	grid
	src      func(m Memory[T]) []T
	from, to strides

	points    int // that are loaded
	transform func(b band, block, spare []T)
	spare     int     // elements that the transform needs
	order     []int32 // of the points that are stored
	scale     T
}

// addSweep adds a step that has an item for each block.
func (plan *Plan[T]) addSweep(s *sweep[T]) {
	k, lanes := kernelsOf[T](), simd.Lanes[T]()
	size := (s.points + 1) * pointSize[T]() // a real signal's spectrum has one more
	plan.Local = max(plan.Local, size+s.spare)
	plan.Steps = append(plan.Steps, Step[T]{Items: s.blocks(lanes), Cost: size * bits.Len(uint(s.points)), Run: func(m Memory[T], item int) {
		b, block := s.band(item, lanes), m.Local[:size]
		k.load(block, s.src(m), &s.from, b, s.points)
		s.transform(b, block, m.Local[size:][:s.spare])
		k.store(m.Dst, &s.to, b, block, s.order, s.scale)
	}})
}

// The parts of memory that a sweep may read.

func fromSrc[T simd.Float](m Memory[T]) []T     { return m.Src }
func fromDst[T simd.Float](m Memory[T]) []T     { return m.Dst }
func fromScratch[T simd.Float](m Memory[T]) []T { return m.Scratch }
