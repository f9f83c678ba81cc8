package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
)

// maxGroups keeps the index of any thread of a dispatch within 31 bits.
const maxGroups = 1 << 23

// A box is a range on each axis of an op's index space.
type box struct{ start, size []int }

// of cuts the leading axes of v to the box.
func (x box) of(v view) view {
	for a := range min(v.Rank, len(x.size)) {
		v = v.cut(a, x.start[a], x.size[a])
	}
	return v
}

// rowsOf cuts all but the last axis of v to the box.
func (x box) rowsOf(v view) view { return box{x.start[:v.Rank-1], x.size[:v.Rank-1]}.of(v) }

// ofAll cuts the leading axes of each view to the box.
func (x box) ofAll(views []view) []view {
	parts := make([]view, len(views))
	for i, v := range views {
		parts[i] = x.of(v)
	}
	return parts
}

// A demand is what one dispatch asks of the adapter.
type demand struct {
	views  []view
	work   int64
	groups int
	loop   int // iterations in one invocation
}

// A space is the index space of an op, to be covered by dispatches.
type space struct {
	dims []int

	// grain holds, for each axis, the number that a cut must be a multiple of,
	// or 0 if the axis must stay whole. If it is nil, any cut will do.
	grain []int

	demand func(box) demand
}

// rowGrain allows any cut between rows, and cuts of the last axis at multiples of n.
func rowGrain(rank, n int) []int { return append(ones(rank-1), n) }

// split covers a space with a grid of boxes, in row-major order, each of which
// fits one dispatch. It returns nil if there is no such grid.
func (b *builder) split(s space) []box {
	tile := slices.Clone(s.dims)
	for {
		boxes := s.grid(tile)
		i := slices.IndexFunc(boxes, func(x box) bool { return b.excess(s.demand(x)) > 0 })
		if i < 0 {
			return boxes
		}
		// Shrink the tile until the box at fault fits, then try the whole grid again.
		for x := boxes[i]; b.excess(s.demand(x)) > 0; {
			axis, size := b.bestCut(s, x)
			if axis < 0 {
				return nil
			}
			tile[axis], x.size[axis] = size, size
		}
	}
}

// mustSplit is split, and fails the plan if there is no grid.
func (b *builder) mustSplit(s space) []box {
	boxes := b.split(s)
	if boxes == nil {
		b.fail(fmt.Errorf("%s of these operands is %w: no part of it fits the adapter's limits",
			b.op.Kind.Name(), backend.ErrUnsupported))
	}
	return boxes
}

// bestCut returns the axis whose halving helps a box most, and its new size.
// An earlier axis wins unless a later one is clearly better.
func (b *builder) bestCut(s space, x box) (axis, size int) {
	const clearly = 0.1
	axis, least := -1, math.Inf(1)
	for a, whole := range x.size {
		grain := 1
		if s.grain != nil {
			grain = s.grain[a]
		}
		if grain == 0 || whole <= grain {
			continue
		}
		x.size[a] = intmath.RoundUp(intmath.CeilDiv(whole, 2), grain)
		if e := b.excess(s.demand(x)); e < least*(1-clearly) || e < least-clearly {
			axis, size, least = a, x.size[a], e
		}
		x.size[a] = whole
	}
	return axis, size
}

// excess adds up how many halvings a demand is from each limit. It is 0 if the
// demand fits.
func (b *builder) excess(d demand) float64 {
	over := func(have, limit int64) float64 {
		if have <= limit {
			return 0
		}
		return math.Log2(float64(have) / float64(limit))
	}
	side := int64(min(b.caps.MaxWorkgroups, 1<<8))
	sum := over(d.work, b.caps.MaxWork) + over(int64(d.groups), min(side*side*side, maxGroups))
	sum += over(int64(d.loop), maxLoop)
	for i := range d.views {
		if !d.views[i].Iota {
			sum += over(int64(b.window(&d.views[i]).Size), int64(b.caps.MaxBinding))
		}
	}
	return sum
}

// window returns the least binding that shows all of v in whole vectors.
func (b *builder) window(v *view) Binding {
	lo, hi := v.Span()
	lo, hi = (lo-v.beyond[0])*v.DType.Size(), (hi+v.beyond[1])*v.DType.Size()
	lo -= lo % max(b.caps.BindingAlign, 16)
	return Binding{Buffer: v.buffer, Offset: lo, Size: intmath.RoundUp(hi, 16) - lo}
}

// reach returns how many neighbours along an axis of each view fit one binding,
// wherever they start.
func (b *builder) reach(axis int, views ...view) int {
	n, room := math.MaxInt32, b.caps.MaxBinding&^15-max(b.caps.BindingAlign, 16)
	for i := range views {
		if v := &views[i]; !v.Iota && v.Stride(axis) != 0 {
			n = min(n, 1+room/v.DType.Size()/abs(v.Stride(axis)))
		}
	}
	return n
}

func (s space) grid(tile []int) []box {
	count := 1
	for a, d := range s.dims {
		count *= intmath.CeilDiv(d, tile[a])
	}
	boxes := make([]box, count)
	for i := range boxes {
		x := box{make([]int, len(tile)), make([]int, len(tile))}
		for a, rest := len(tile)-1, i; a >= 0; a-- {
			n := intmath.CeilDiv(s.dims[a], tile[a])
			x.start[a], rest = rest%n*tile[a], rest/n
			x.size[a] = min(tile[a], s.dims[a]-x.start[a])
		}
		boxes[i] = x
	}
	return boxes
}
