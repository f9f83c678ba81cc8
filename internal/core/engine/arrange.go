package engine

import (
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/layout"
)

// arrange fits optimised steps to a backend that has preferences about memory.
func (d *Device) arrange(steps []*step, results []result) {
	arranger, ok := d.backend.(backend.Arranger)
	if !ok {
		return
	}
	g := newGraph(steps, results)
	g.index()
	room := d.roomToPack()
	g.markConstants()
	g.limitConstants(arranger, 0, room) // some are packed only once their images are channels-last
	// A 1×1 convolution that adds a residual has its preference only once its own input, which
	// comes after that residual, is channels-last. So there are two passes.
	for range 2 {
		for i := range g.steps {
			g.tryChannelsLast(i, arranger)
		}
	}
	g.limitConstants(arranger, 1, room)
}

// tryChannelsLast stores the output of step i, images [..., C, H, W], as
// [..., H, W, C], if it is a temporary and every step that touches it prefers that.
func (g *graph) tryChannelsLast(i int, arranger backend.Arranger) {
	out := g.steps[i].out[0]
	if out.Rank < 3 || !g.defines(g.steps[i]) || !out.IsDense() || g.results[out.storage] != nil {
		return
	}
	stored, changed := channelsLast(out.Layout), map[int]*step{}
	for _, j := range append([]int{i}, g.readers[out.storage]...) {
		s, ok := g.steps[j].withLayout(out.storage, stored)
		if !ok || !arranger.PrefersChannelsLast(s.op()) {
			return
		}
		changed[j] = s
	}
	for j, s := range changed {
		g.steps[j] = s
	}
}

// channelsLast returns the layout of the same shape as a dense one in which the
// third axis from the end is the fastest.
func channelsLast(l layout.Layout) layout.Layout {
	c, y, x := l.Rank-3, l.Rank-2, l.Rank-1
	l.Strides[c], l.Strides[y], l.Strides[x] = 1, l.Dims[x]*l.Dims[c], l.Dims[c]
	return l
}

// withLayout returns a copy of s for a storage whose elements have moved from
// row-major order to a layout, and whether its views can follow them.
func (s *step) withLayout(st *storage, stored layout.Layout) (*step, bool) {
	if s.requires != nil && s.checked.storage == st {
		return nil, false
	}
	moved := new(step).assign(s)
	for _, operands := range [...][]operand{moved.in, moved.out} {
		for i := range operands {
			if o, view := &operands[i], stored; o.storage == st {
				if !layout.Compose(&o.Layout, &view) {
					return nil, false
				}
				o.Layout = view
			}
		}
	}
	return moved, true
}
