package plan

import (
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

// A staging is how shaders/staged_product.wgsl takes a product through workgroup
// memory. GEMM, convolution and attention all run on it.
type staging struct {
	down, across int // threads, in multiples of 4 and of 8
	high, wide   int // the 4×4 blocks that one thread sums
	stage        int // steps of the depth in a tile
	unroll       int // and in one turn of the loop that multiplies the tiles
	buffers      int
}

// A stagedTile holds a stage of one factor.
type stagedTile struct {
	side   string // left or right
	quads  int    // of lines
	steps  int    // that one thread fetches, of one quad
	layers int    // threads that share the stage of a quad
}

func (s staging) left() stagedTile  { return s.tile("left", s.down*s.high) }
func (s staging) right() stagedTile { return s.tile("right", s.across*s.wide) }

func (s staging) tile(side string, quads int) stagedTile {
	layers := s.down * s.across / quads
	return stagedTile{side: side, quads: quads, steps: s.stage / layers, layers: layers}
}

// padding returns the vectors after each layer, for a factor whose neighbouring
// threads write different layers. Eight vectors span all the banks.
func (t stagedTile) padding() int { return max(8/t.layers, 1) }

// sums returns the most workgroup memory that s takes, counted in sums.
func (s staging) sums() int {
	vectors := 0
	for _, t := range [...]stagedTile{s.left(), s.right()} {
		vectors += t.layers * (t.steps*t.quads + t.padding())
	}
	return 4 * vectors * s.buffers
}

// stagedProduct gives the shader shaders/staged_product.wgsl. A tile is padded
// if a factor whose memory runs along the depth passes through it.
func (k *kernel) stagedProduct(s staging, sum dtype.DType, padLeft, padRight bool) {
	left, right := s.left(), s.right()
	if k.caps.software() {
		s.unroll = 4 // a long body takes seconds to compile there, and gains nothing
	}
	var vars wgsl.Vars
	vars.Set("T", k.caps.typeOf(sum))
	vars.Set("DOWN", s.down)
	vars.Set("ACROSS", s.across)
	vars.Set("HIGH", s.high)
	vars.Set("WIDE", s.wide)
	vars.Set("STAGE", s.stage)
	vars.Set("UNROLL", max(s.unroll, left.steps, right.steps))
	vars.Set("BUFFERS", s.buffers)
	describe := func(t stagedTile, padded bool) {
		side, padding := strings.ToUpper(t.side), 0
		if padded {
			padding = t.padding()
		}
		vars.Set(side+"_QUADS", t.quads)
		vars.Set(side+"_STEPS", t.steps)
		vars.Set(side+"_PAD", padding)
	}
	describe(left, padLeft)
	describe(right, padRight)
	k.include("staged_product", vars)
}

type stagedOptions struct {
	tail   bool // the depth may end inside a stage
	finite bool // NaNs and infinities are staged as zeros
}

// stagedFactor gives the shader shaders/staged_factor.wgsl, which copies f into a tile.
func (k *kernel) stagedFactor(name string, f factor, t stagedTile, opts stagedOptions) {
	if f.encoding != nil {
		f.encoding.stage(k, f, t)
		return
	}
	f = f.merged()
	// A vector along the depth is four steps, and a thread may take only two. Half
	// of a vector then costs less than two scalars only if those need unpacking.
	vector, pieces := f.loadsVectors(), t.steps
	if vector && f.deep() && t.steps%4 != 0 {
		if vector = t.steps == 2 && f.DType.Size() < 4; vector {
			pieces = 4
		}
	}
	k.bindFactor(name, f, vector, false)
	taps := f.taps()
	if vector || taps > 32 { // the bits of a word
		taps = 0
	}

	var vars wgsl.Vars
	vars.Set("X", name)
	vars.Set("T", k.caps.typeOf(f.DType))
	vars.Set("SIDE", t.side)
	vars.Set("QUADS", t.quads)
	vars.Set("LAYERS", t.layers)
	vars.Set("STEPS", t.steps)
	vars.Set("PIECES", pieces)
	vars.Set("HALVES", pieces > t.steps)
	vars.Set("VECTOR", vector)
	vars.Set("DEEP", f.deep())
	vars.Set("PADDED", f.image != nil)
	vars.Set("TAPS", taps)
	vars.Set("TAIL", opts.tail)
	vars.Set("FINITE", opts.finite)
	k.include("staged_factor", vars)
}
