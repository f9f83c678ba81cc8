package plan

import (
	"fmt"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// maxLoop bounds the loop iterations of one invocation, over all its loops.
// Lavapipe 22 silently leaves every loop once they add up to 65,535.
const maxLoop = 1 << 14

// A builder collects the plan of one op. Its first error sticks, so the code
// that lowers a kind need not check for one.
type builder struct {
	caps    Caps
	op      *ir.Op
	in, out []view
	plan    Plan
	inUse   int // how many of the scratch buffers
	err     error
}

func newBuilder(op *ir.Op, caps Caps) *builder {
	views := make([]view, 0, len(op.In)+len(op.Out))
	for _, operands := range [...][]ir.Operand{op.In, op.Out} {
		for _, o := range operands {
			views = append(views, view{Operand: o, buffer: len(views)})
		}
	}
	return &builder{caps: caps, op: op, in: views[:len(op.In):len(op.In)], out: views[len(op.In):]}
}

func (b *builder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// scratch returns a dense view of a new temporary buffer.
func (b *builder) scratch(d dtype.DType, shape ...int) view {
	v := view{buffer: len(b.in) + len(b.out) + b.inUse}
	v.Layout, v.DType = layout.Dense(shape...), d
	if b.inUse == len(b.plan.Scratch) {
		b.plan.Scratch = append(b.plan.Scratch, 0)
	}
	b.plan.Scratch[b.inUse] = max(b.plan.Scratch[b.inUse], intmath.RoundUp(v.Len()*d.Size(), 16))
	b.inUse++
	return v
}

// scratchLike returns scratch of v's dtype and shape, with its axes in the same
// order in memory.
func (b *builder) scratchLike(v view) view {
	s, stride := b.scratch(v.DType, v.Shape()...), 1
	for _, a := range slices.Backward(axisOrder(&v, 0, v.Rank)[:v.Rank]) {
		s.Strides[a] = stride
		stride *= v.Dims[a]
	}
	return s
}

// reuseScratch lets later dispatches reuse the buffers taken since b.inUse was n.
func (b *builder) reuseScratch(n int) { b.inUse = n }

// reshaped returns a dense view, with the last axis n long, of v's buffer,
// which must be scratch and large enough.
func (v view) reshaped(n int) view { return v.with(layout.Dense(v.rowsOf(n)...)) }

// software reports whether the adapter is emulated on the CPU. There a barrier
// costs as much as hundreds of loads, and starting a thread as much as several.
func (c *Caps) software() bool { return c.Class == backend.Software }

// computes reports whether shaders can do arithmetic on a dtype. The bits of an
// f64 can be reached only through a 64-bit integer, so it takes both features.
func (c *Caps) computes(d dtype.DType) bool {
	return d.Size() < 8 || c.I64 && (d == dtype.I64 || c.F64)
}

// typeOf returns the WGSL type of a dtype's values: its wide type, or its two
// words where the adapter has no such type.
func (c *Caps) typeOf(d dtype.DType) string {
	if !c.computes(d) {
		return "vec2<u32>"
	}
	return ir.Wide(d).String()
}

// needArithmetic fails the plan unless shaders can compute in a dtype.
func (b *builder) needArithmetic(d dtype.DType) {
	if b.caps.computes(d) {
		return
	}
	advice := "cast to a 32-bit dtype, or use the CPU"
	if d == dtype.F64 && b.caps.LibraryF64 || d == dtype.I64 && b.caps.LibraryI64 {
		advice = "cast to a 32-bit dtype, use the CPU, or install wgpu-native 27, which adds it where the adapter has it"
	}
	b.fail(fmt.Errorf("%v arithmetic is %w: %s", d, backend.ErrUnsupported, advice))
}
