package engine

import (
	"weak"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
)

// packedShare bounds the weights that one recording has packed, as a share of the
// memory that there is. A large model thus does not take twice its memory.
const packedShare = 16

// roomToPack returns how many bytes of packed weights a new recording may have.
func (d *Device) roomToPack() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pool.budget > 0 {
		return min(d.info.MaxBuffer, d.pool.budget-d.pool.live) / packedShare
	}
	return d.info.MaxBuffer / packedShare
}

// packedInput is the input that a kernel may pack.
const packedInput = 1

// markConstants marks the weights that steps capture and do not write.
func (g *graph) markConstants() {
	for _, s := range g.steps {
		if s.role() == ir.Epilogue {
			weights := &s.in[packedInput]
			weights.Constant = weights.storage.placeholder == nil && g.writers[weights.storage] == nil
		}
	}
}

// limitConstants leaves marked just the weights that kernels pack into at least so
// many bytes, as far as there is room.
func (g *graph) limitConstants(arranger backend.Arranger, least, room int) {
	for _, s := range g.steps {
		if s.hasConstant() {
			if size := arranger.PackedSize(s.op()); least <= size && size <= room {
				room -= size
			} else {
				s.in[packedInput].Constant = false
			}
		}
	}
}

func (s *step) hasConstant() bool { return len(s.in) > packedInput && s.in[packedInput].Constant }

// packedCopies are what kernels have made of a storage's present values, by the name
// of their form. Each block is pinned once. A write replaces the whole set, so its
// identity tells whether the values have changed.
type packedCopies struct{ blocks map[string]*block }

// findPacked returns a pinned copy in some form of a launch's packed input. If there
// is none it returns the set, if any, that a new one belongs in.
func (d *Device) findPacked(s *step, form string) (*block, *packedCopies) {
	d.mu.Lock()
	defer d.mu.Unlock()
	st := s.in[packedInput].storage
	if st.block != s.launch.blocks[packedInput] { // it was written after the launch began
		return nil, nil
	}
	if st.packed == nil {
		st.packed = &packedCopies{map[string]*block{}}
		d.packed[weak.Make(st)] = true
	}
	b := st.packed.blocks[form]
	if b == nil {
		return nil, st.packed
	}
	b.pins++
	return b, nil
}

// keepPacked adds a block to the set that findPacked returned, unless the storage
// has been written since, or another launch was quicker.
func (d *Device) keepPacked(s *step, set *packedCopies, form string, b *block) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if s.in[packedInput].storage.packed == set && set.blocks[form] == nil {
		set.blocks[form] = b
		b.pins++
	}
}

// dropPacked frees the packed copies of st. The caller holds d.mu.
func (d *Device) dropPacked(st *storage) {
	if st.packed == nil {
		return
	}
	for _, b := range st.packed.blocks {
		d.unpin(b)
	}
	st.packed = nil
	delete(d.packed, weak.Make(st))
}

// evictPacked frees all packed copies, so that they never crowd out a tensor, and
// reports whether there were any. Their programs make them again.
func (d *Device) evictPacked() (evicted bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for pointer := range d.packed {
		if st := pointer.Value(); st != nil {
			evicted = evicted || len(st.packed.blocks) > 0
			d.dropPacked(st)
		}
	}
	clear(d.packed)
	return evicted
}

// countPackers notes that a recording's steps have come or gone, and frees the packed copies that
// no recording wants any more. So a program that evicts one recording does not pack anew for the others.
func (d *Device) countPackers(steps []*step, change int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, s := range steps {
		if !s.hasConstant() {
			continue
		}
		st := s.in[packedInput].storage
		if st.packers += change; st.packers == 0 {
			d.dropPacked(st)
		}
	}
}
