package cases

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/testing/cases/reference"
)

// A layout is a way to lay an operand out in its buffer.
type layout string

const (
	dense        layout = "dense"         // row-major, at an offset that suits vector loads
	bare         layout = "bare"          // row-major, filling its buffer
	offset       layout = "offset"        // row-major, at an odd offset, so narrow types start inside a word
	padded       layout = "padded"        // aligned rows with gaps between them: a leading dimension
	transposed   layout = "transposed"    // the last two axes swapped
	channelsLast layout = "channels last" // axis 1 innermost, as in NHWC
	strided      layout = "strided"       // every second element on each axis
	reversed     layout = "reversed"      // every stride negative
	broadcast    layout = "broadcast"     // one axis of stride 0, so for inputs only
	anyhow       layout = "anyhow"        // one of the writable layouts, picked by the case's seed
)

var (
	writableLayouts = []layout{dense, bare, offset, padded, transposed, channelsLast, strided, reversed}
	layouts         = append(slices.Clone(writableLayouts), broadcast)
)

// guard is how many elements lie before and after an operand. It is wider than
// any vector, and keeps a byte-sized operand as aligned as a buffer is.
const guard = 16

// A viewable is a tensor or a reference array.
type viewable[T any] interface {
	View(shape ...int) T
	Permute(axes ...int) T
	Transpose(a, b int) T
	Narrow(axis, start, length int) T
	Slice(axis, start, stop, step int) T
	Select(axis, i int) T
	Squeeze(axes ...int) T
	Unsqueeze(axes ...int) T
	BroadcastTo(shape ...int) T
}

// A placement is a layout worked out for one shape.
type placement struct {
	shape  []int
	stored []int // the shape in memory, gaps included
	order  []int // which axis of stored each axis of shape is
	step   int
	margin int
}

func (l layout) place(shape []int) placement {
	rank := len(shape)
	p := placement{shape: shape, stored: make([]int, rank), order: make([]int, rank), step: 1, margin: guard}
	for axis := range p.order {
		p.order[axis] = axis
	}
	switch {
	case l == bare:
		p.margin = 0
	case l == offset:
		p.margin = guard + 1
	case l == strided:
		p.step = 2
	case l == reversed:
		p.step = -1
	case l == transposed && rank >= 2:
		p.order[rank-2], p.order[rank-1] = rank-1, rank-2
	case l == channelsLast && rank >= 2:
		p.order = slices.Insert(p.order[:rank-1], 1, rank-1)
	}
	for axis, size := range shape {
		p.stored[p.order[axis]] = size + max(size-1, 0)*max(p.step-1, 0)
	}
	if l == padded && rank > 0 {
		p.stored[rank-1] = (p.stored[rank-1] + 4) / 4 * 4
	}
	return p
}

func (p placement) length() int { return reference.Count(p.stored) + 2*p.margin }

// arrange returns the operand's view of a flat buffer.
func arrange[T viewable[T]](flat T, p placement) T {
	x := flat.Narrow(0, p.margin, reference.Count(p.stored)).View(p.stored...).Permute(p.order...)
	for axis, size := range p.shape {
		switch {
		case p.step < 0:
			x = x.Slice(axis, math.MaxInt, math.MinInt, p.step)
		case p.step > 1:
			x = x.Slice(axis, 0, math.MaxInt, p.step)
		case p.stored[p.order[axis]] != size:
			x = x.Narrow(axis, 0, size)
		}
	}
	return x
}
