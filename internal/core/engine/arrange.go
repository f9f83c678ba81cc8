package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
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
	moved := map[*storage]bool{}
	for range 2 {
		tried := maps.Clone(moved)
		for i := range g.steps {
			for _, images := range g.steps[i].images() {
				if !tried[images.storage] {
					g.tryChannelsLast(images, arranger, tried, moved)
				}
			}
		}
	}
	g.limitConstants(arranger, 1, room)
}

// images returns the operands of s that might be stored channels-last for its sake.
func (s *step) images() []operand {
	if s.role() == ir.Body || len(s.in) == 0 {
		return nil
	}
	return slices.DeleteFunc([]operand{s.in[0], s.out[0]}, func(o operand) bool { return o.Rank < 3 || o.storage == nil || !o.whole() })
}

// tryChannelsLast stores images [..., C, H, W] as [..., H, W, C], along with all that maps link them to,
// if those are temporaries and every other step that touches them prefers that. It adds them to the sets.
func (g *graph) tryChannelsLast(images operand, arranger backend.Arranger, tried, moved map[*storage]bool) {
	group, ok := g.linkedByMaps(images.storage)
	for _, st := range group {
		ok, tried[st] = ok && !moved[st], true
	}
	if !ok {
		return
	}
	stored, changed := channelsLast(images.Layout), map[int]*step{}
	for _, st := range group {
		for _, i := range g.users(st) {
			if changed[i], ok = cmp.Or(changed[i], g.steps[i]).withLayout(st, stored); !ok {
				return
			}
		}
	}
	for _, s := range changed {
		if s.role() != ir.Body && !arranger.PrefersChannelsLast(s.op()) {
			return
		}
	}
	for i, s := range changed {
		g.steps[i] = s
	}
	for _, st := range group {
		moved[st] = true
	}
}

// users lists the steps that read or write st, once each.
func (g *graph) users(st *storage) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.writers[st], g.readers[st]))))
}

// linkedByMaps returns first, and the storages that maps pair with it element by element. A map is
// as quick in any order that all those share. It is not ok if one of them cannot be rearranged.
func (g *graph) linkedByMaps(first *storage) (group []*storage, ok bool) {
	group, seen := []*storage{first}, map[*storage]bool{first: true}
	for next := 0; next < len(group); next++ {
		st := group[next]
		if st.external() || st.placeholder.reinterpreted || g.results[st] != nil {
			return group, false
		}
		for _, i := range g.users(st) {
			if g.steps[i].role() != ir.Body {
				continue
			}
			for _, o := range slices.Concat(g.steps[i].in, g.steps[i].out) {
				switch {
				case o.IsBroadcast() && o.storage != st: // such as a bias
				case o.storage == nil || !o.whole():
					return group, false
				case !seen[o.storage]:
					group, seen[o.storage] = append(group, o.storage), true
				}
			}
		}
	}
	return group, true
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
