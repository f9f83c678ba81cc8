package cpu

import (
	"unsafe"

	"github.com/weftgpu/weft/internal/kernels/vector"
)

// isRun reports whether merged axes are a single one, along which the output is
// contiguous and each input is contiguous, constant or an iota. Such a map needs
// no copies, and finds each tile by advancing from the last.
func isRun(operands []operand, axes []axis) bool {
	strides, out := &axes[0].strides, len(operands)-1
	for i := range operands[:out] {
		if !operands[i].Iota && strides[i] != 0 && strides[i] != 1 {
			return false
		}
	}
	return len(axes) == 1 && strides[out] == 1
}

// storeRun is store for n elements of a run, of which t is the first tile.
func (m *machine) storeRun(t *tile, out *grid, n int) {
	p, dst := m.program, out.at(0, 0)
	switch fills := len(p.steps) == 0 && len(p.sources) == 0; {
	case fills && m.literal == 0:
		clear(elements[byte](dst, n*p.size))
	case fills:
		copyGrid(out, &grid{base: unsafe.Pointer(&m.literal), size: p.size}, 1, n)
	case len(p.steps) == 0 && p.sources[0].iota:
		g := &t.grids[p.sources[0].grid]
		vector.Ramp(elements[uint32](dst, n), uint32(g.position), uint32(g.colStride))
	case len(p.steps) == 0, len(p.steps) == 1 && p.readsInPlace(t):
		t.cols = n
		m.store(t, out)
	default:
		m.storeTiles(t, dst, n)
	}
}

// readsInPlace reports whether every argument lies in an operand's own memory.
func (p *program) readsInPlace(t *tile) bool {
	for _, s := range p.sources {
		if s.iota || t.grids[s.grid].colStride != 1 {
			return false
		}
	}
	return len(p.constants) == 0
}

func (m *machine) storeTiles(t *tile, dst unsafe.Pointer, n int) {
	p, values := m.program, m.values
	for _, s := range p.sources {
		values[s.register] = m.load(s, t)
	}
	for done := 0; done < n; done += t.cols {
		to, cols := unsafe.Add(dst, done*p.size), min(t.cols, n-done)
		for _, s := range p.sources {
			switch g := &t.grids[s.grid]; {
			case s.iota:
				vector.Ramp(elements[uint32](values[s.register], cols), uint32(g.position+done*g.colStride), uint32(g.colStride))
			case g.colStride == 1:
				values[s.register] = g.at(0, done)
			}
		}
		for i := range p.steps {
			s, result := &p.steps[i], to
			if i < len(p.steps)-1 {
				result = values[s.dst]
			}
			s.loop(result, values[s.args[0]], values[s.args[1]], values[s.args[2]], cols)
		}
	}
}
