package fourier

import (
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A grid is the lines of a step: so many groups, each of the same width.
type grid struct{ groups, width int }

// blocks returns how many blocks the lines fill. Only groups that are narrower than a
// block share one.
func (g grid) blocks(lanes int) int {
	if g.width < lanes {
		return intmath.CeilDiv(g.groups*g.width, lanes)
	}
	return g.groups * intmath.CeilDiv(g.width, lanes)
}

// A band is the consecutive lines of a grid that one block takes.
type band struct{ width, first, count int }

func (g grid) band(block, lanes int) band {
	if g.width < lanes {
		return band{g.width, block * lanes, min(lanes, g.groups*g.width-block*lanes)}
	}
	perGroup := intmath.CeilDiv(g.width, lanes)
	group, line := block/perGroup, block%perGroup*lanes
	return band{g.width, group*g.width + line, min(lanes, g.width-line)}
}

// strides say where a grid's lines lie in memory, in elements.
type strides struct {
	group, line, point int
	imaginary          int // from a real part to its imaginary part
}

func (s *strides) start(b band, lane int) int {
	return (b.first+lane)/b.width*s.group + (b.first+lane)%b.width*s.line
}

// A direction is a way in which vectors can move a band.
type direction uint8

const (
	scattered direction = iota
	rows
	columns
)

func (k *kernels[T]) directionOf(s *strides, b band) direction {
	switch {
	case k.loadRows == nil || b.count < simd.Lanes[T]() || b.width < b.count || s.imaginary != 1:
		return scattered
	case s.point == 2:
		return rows
	case s.line == 2:
		return columns
	default:
		return scattered
	}
}

// load puts n points of each of a band's lines into a block. Any other lanes become
// zeros, which are never slow to compute with.
func (k *kernels[T]) load(block, src []T, s *strides, b band, n int) {
	lanes, done := simd.Lanes[T](), 0
	_ = src[s.start(b, b.count-1)+(n-1)*s.point+s.imaginary]
	switch k.directionOf(s, b) {
	case rows:
		done = n - n%rowGrain[T]()
		k.loadRows(block, lanes, src[s.start(b, 0):], s.line, 2*done)
	case columns:
		done = n
		k.loadColumns(block, src[s.start(b, 0):], s.point, n)
	case scattered:
		if b.count < lanes {
			clear(block[:n*pointSize[T]()])
		}
	}
	for lane := 0; lane < b.count && done < n; lane++ {
		at := s.start(b, lane) + done*s.point
		for i := done*pointSize[T]() + lane; i < n*pointSize[T](); i, at = i+pointSize[T](), at+s.point {
			block[i], block[i+lanes] = src[at], src[at+s.imaginary]
		}
	}
}

// store is the reverse of load, for the points of an order, which it scales.
func (k *kernels[T]) store(dst []T, s *strides, b band, block []T, order []int32, scale T) {
	lanes, n, done := simd.Lanes[T](), len(order), 0
	_ = dst[s.start(b, b.count-1)+(n-1)*s.point+s.imaginary]
	switch k.directionOf(s, b) {
	case rows:
		done = n - n%rowGrain[T]()
		k.storeRows(dst[s.start(b, 0):], s.line, block, order[:done], scale)
	case columns:
		done = n
		k.storeColumns(dst[s.start(b, 0):], s.point, block, order, scale)
	case scattered:
	}
	for lane := 0; lane < b.count && done < n; lane++ {
		at := s.start(b, lane) + done*s.point
		for _, offset := range order[done:] {
			i := int(offset) + lane
			dst[at], dst[at+s.imaginary] = block[i]*scale, block[i+lanes]*scale
			at += s.point
		}
	}
}
