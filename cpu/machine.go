package cpu

import (
	"unsafe"

	"github.com/weftgpu/weft/cpu/internal/prefetch"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/vector"
)

// A machine is one worker's registers for running programs.
type machine struct {
	program *program // whose constants are loaded, or nil
	params  []uint64 // of the command that is running
	literal uint64   // one constant, as its dtype stores it
	block   int      // elements in a register
	memory  []byte
	stride  int              // bytes from register to register
	values  []unsafe.Pointer // by register: its own memory, or an operand's
	loaded  [maxGrids]region // by grid: the part that its register holds, which the next tile may share
	streams []stream
}

// A stream is the memory that follows a tile of an operand, and so most likely
// holds the next. Left alone, a chain would wait for memory in its first and
// last steps and leave it idle in between, so each step fetches a part of that.
type stream struct {
	address uintptr
	lines   int // for each step
}

func (s *stream) advance() {
	prefetch.Lines(s.address, s.lines)
	s.address += uintptr(s.lines * prefetch.LineSize)
}

type region struct {
	grid
	rows, cols int
}

// bind readies m to run p on tiles of up to block elements. Within a launch,
// only the first call does anything.
func (m *machine) bind(p *program, block int) {
	if m.program == p {
		return
	}
	m.program, m.block, m.loaded = p, block, [maxGrids]region{}
	// The odd cache line keeps loads from one register from being taken for
	// recent stores to another that lies a multiple of 4 KiB away.
	m.stride = intmath.RoundUp(block*p.widest, alignment) + alignment
	if need := p.registers * m.stride; len(m.memory) < need {
		m.memory = alignedBytes(need)
	}
	m.values = m.values[:0]
	for r := range p.registers {
		m.values = append(m.values, m.register(r))
	}
	for _, c := range p.constants {
		m.literal = m.stored(c.node)
		size := c.node.DType.Size()
		dst, src := denseGrid(m.values[c.register], size, block), grid{base: unsafe.Pointer(&m.literal), size: size}
		copyGrid(&dst, &src, 1, block)
	}
}

// stored returns the value of a Const or Param as its dtype stores it, in the
// low bytes.
func (m *machine) stored(node ir.Node) uint64 {
	if node.Func == ir.Param {
		node.Bits = m.params[node.Args[0]]
	}
	if !node.DType.IsFloat() {
		return node.Bits
	}
	var bytes [8]byte
	element.Put(node.DType, bytes[:], node.Float())
	return uint64(element.Int(dtype.I64, bytes[:]))
}

func (m *machine) register(r int) unsafe.Pointer { return unsafe.Pointer(&m.memory[r*m.stride]) }

// eval runs the program on a tile, and returns where the results lie in
// row-major order. That is dst if it is not nil and the program has steps.
func (m *machine) eval(t *tile, dst unsafe.Pointer) unsafe.Pointer {
	p, values := m.program, m.values
	for _, s := range p.sources {
		values[s.register] = m.load(s, t)
	}
	result := values[p.result]
	m.streams = m.streams[:0]
	if p.streaming {
		m.findStreams(t, dst)
	}
	for i := range p.steps {
		s := &p.steps[i]
		for j := range m.streams {
			m.streams[j].advance()
		}
		result = values[s.dst]
		if dst != nil && i == len(p.steps)-1 {
			result = dst
		}
		s.loop(result, values[s.args[0]], values[s.args[1]], values[s.args[2]], t.rows*t.cols)
	}
	return result
}

func (m *machine) findStreams(t *tile, dst unsafe.Pointer) {
	follow := func(start unsafe.Pointer, size int) {
		bytes := t.rows * t.cols * size
		m.streams = append(m.streams, stream{uintptr(start) + uintptr(bytes), intmath.CeilDiv(bytes, len(m.program.steps)*prefetch.LineSize)})
	}
	for _, s := range m.program.sources {
		if start := m.values[s.register]; start != m.register(s.register) && !s.scalar && !m.trails(t, s) {
			follow(start, t.grids[s.grid].size)
		}
	}
	if dst != nil {
		follow(dst, m.program.size)
	}
}

// trails reports whether another source reads the same buffer a little further on,
// as in a stencil, and so brings in all that s needs.
func (m *machine) trails(t *tile, s source) bool {
	const reach = 1 << 14 // elements
	g := &t.grids[s.grid]
	for _, other := range m.program.sources {
		if ahead := &t.grids[other.grid]; ahead.base == g.base && ahead.position > g.position && ahead.position < g.position+reach {
			return true
		}
	}
	return false
}

// load returns where a source's part of a tile lies in row-major order.
func (m *machine) load(s source, t *tile) unsafe.Pointer {
	g := &t.grids[s.grid]
	if s.scalar || !s.iota && g.isDense(t.rows, t.cols) {
		return g.at(0, 0)
	}
	register := m.register(s.register)
	if s.iota {
		positions(elements[uint32](register, t.rows*t.cols), g, t.cols)
		return register
	}
	if s.grid != accGrid { // whose memory is refilled from one block of sums to the next
		wanted := region{*g, t.rows, t.cols}
		if m.loaded[s.grid] == wanted {
			return register
		}
		m.loaded[s.grid] = wanted
	}
	dst := denseGrid(register, g.size, t.cols)
	copyGrid(&dst, g, t.rows, t.cols)
	return register
}

// positions fills rows of cols elements with their own positions in g.
func positions(dst []uint32, g *grid, cols int) {
	for start := g.position; len(dst) > 0; dst, start = dst[cols:], start+g.rowStride {
		vector.Ramp(dst[:cols], uint32(start), uint32(g.colStride))
	}
}

// store runs the program on a tile, and writes the results to out.
func (m *machine) store(t *tile, out *grid) {
	p := m.program
	if p.isCopy() {
		if src := &t.grids[p.sources[0].grid]; src.at(0, 0) != out.at(0, 0) {
			copyGrid(out, src, t.rows, t.cols)
		}
		return
	}
	var direct unsafe.Pointer
	if out.isDense(t.rows, t.cols) {
		direct = out.at(0, 0)
	}
	if result := m.eval(t, direct); result != direct {
		src := denseGrid(result, p.size, t.cols)
		copyGrid(out, &src, t.rows, t.cols)
	}
}
