// Package layout maps the indices of a tensor to positions in its storage.
//
// A Layout is a small comparable value, and every function here is pure.
// Positions count elements, never bytes. Functions that return an error take
// users' arguments, negative axes included; the others trust their caller.
package layout

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// MaxRank is the most axes that a tensor can have.
const MaxRank = 8

// maxElements keeps the size in bytes of any tensor within an int.
const maxElements = math.MaxInt / 16

// ErrShape is the cause of every error of this package.
var ErrShape = errors.New("invalid shape or axis")

type shapeError string

func (e shapeError) Error() string { return string(e) }
func (shapeError) Unwrap() error   { return ErrShape }

// Errorf returns an error with the given text that matches ErrShape.
func Errorf(format string, args ...any) error { return shapeError(fmt.Sprintf(format, args...)) }

// A Layout puts the element at index i at Offset + Σ i[a]·Strides[a].
// A stride is 0 on a broadcast axis and negative on a reversed one. Entries
// past Rank are zero, so equal layouts compare equal.
type Layout struct {
	Rank    int
	Dims    [MaxRank]int
	Strides [MaxRank]int
	Offset  int
}

// Check reports why no tensor can have the given shape, if that is so.
func Check(shape []int) error {
	if len(shape) > MaxRank {
		return Errorf("rank %d is above the limit of %d", len(shape), MaxRank)
	}
	n := 1
	for _, d := range shape {
		switch {
		case d < 0:
			return Errorf("negative size in shape %v", slices.Clone(shape))
		case d > 1 && n > maxElements/d:
			return Errorf("shape %v has too many elements", slices.Clone(shape))
		}
		n *= max(d, 1)
	}
	return nil
}

// Dense returns the row-major layout of a shape that passed Check.
func Dense(shape ...int) Layout {
	var l Layout
	l.SetDense(shape)
	return l
}

// SetDense makes a zero layout Dense of a shape. It spares the busiest paths the
// copying of a whole layout.
func (l *Layout) SetDense(shape []int) {
	l.Rank = len(shape)
	stride := 1
	for a := len(shape) - 1; a >= 0; a-- {
		l.Dims[a], l.Strides[a] = shape[a], stride
		stride *= max(shape[a], 1)
	}
}

// Shape returns the sizes of the axes. The slice shares l's memory.
func (l *Layout) Shape() []int { return l.Dims[:l.Rank] }

// Dim returns the size of an axis, which counts from the end if negative.
func (l *Layout) Dim(axis int) int { return l.Dims[l.wrap(axis)] }

// Stride returns the stride of an axis, which counts from the end if negative.
func (l *Layout) Stride(axis int) int { return l.Strides[l.wrap(axis)] }

func (l *Layout) wrap(axis int) int {
	if axis < 0 {
		return axis + l.Rank
	}
	return axis
}

// Len returns the number of elements.
func (l *Layout) Len() int {
	n := 1
	for _, d := range l.Shape() {
		n *= d
	}
	return n
}

// IsDense reports whether the elements lie in row-major order with no gaps,
// at any offset.
func (l *Layout) IsDense() bool {
	stride := 1
	for a := l.Rank - 1; a >= 0; a-- {
		if l.Dims[a] != 1 && l.Strides[a] != stride {
			return false
		}
		stride *= l.Dims[a]
	}
	return true
}

// IsBroadcast reports whether several indices share one position.
func (l *Layout) IsBroadcast() bool {
	for a, d := range l.Shape() {
		if d > 1 && l.Strides[a] == 0 {
			return true
		}
	}
	return false
}

// Span returns the half-open range of positions that a non-empty l reaches.
func (l *Layout) Span() (lo, hi int) {
	lo, hi = l.Offset, l.Offset+1
	for a, d := range l.Shape() {
		reach := (d - 1) * l.Strides[a]
		lo += min(reach, 0)
		hi += max(reach, 0)
	}
	return lo, hi
}

// Position returns where the i'th element in row-major order lies.
func (l *Layout) Position(i int) int {
	p := l.Offset
	for a := l.Rank - 1; a >= 0; a-- {
		p += i % l.Dims[a] * l.Strides[a]
		i /= l.Dims[a]
	}
	return p
}

// Push appends an axis.
func (l *Layout) Push(dim, stride int) {
	l.Dims[l.Rank], l.Strides[l.Rank] = dim, stride
	l.Rank++
}

// Axes returns the layout of the axes in [from, to), at l's offset.
func (l *Layout) Axes(from, to int) Layout {
	part := Layout{Offset: l.Offset}
	for a := from; a < to; a++ {
		part.Push(l.Dims[a], l.Strides[a])
	}
	return part
}

// Window returns l with an axis cut to [start, start+length).
func (l *Layout) Window(axis, start, length int) Layout {
	w := *l
	axis = l.wrap(axis)
	w.Offset += start * l.Strides[axis]
	w.Dims[axis] = length
	return w
}

// Axis checks an axis against a rank and returns it counted from the front.
func Axis(axis, rank int) (int, error) {
	if axis < -rank || axis >= rank {
		return 0, Errorf("axis %d is out of range for rank %d", axis, rank)
	}
	if axis < 0 {
		axis += rank
	}
	return axis, nil
}

// An AxisSet marks some of a layout's axes.
type AxisSet [MaxRank]bool

// SetOf checks a list of distinct axes against a rank.
func SetOf(axes []int, rank int) (AxisSet, error) {
	var set AxisSet
	for _, axis := range axes {
		a, err := Axis(axis, rank)
		if err != nil {
			return set, err
		}
		if set[a] {
			return set, Errorf("axis %d is given twice", a)
		}
		set[a] = true
	}
	return set, nil
}
