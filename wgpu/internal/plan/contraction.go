package plan

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// A contraction is a Gemm, a QuantizedGemm, a Conv or one matrix of a MatVecs, in
// the one form that the matrix kernels know:
//
//	out[batch, row, col] = expr(Σ a[batch, row, depth] · b[batch, col, depth])
//
// Each of the four indices counts through any number of strided axes. That is
// what makes a convolution a GEMM with no im2col buffer, and what folds a batch
// against one shared matrix into the rows.
type contraction struct {
	axes   []axis // in order of role
	views  [slots]view
	inputs int // how many slots expr may read, a and b included
	expr   ir.Expr
	slices int // how many parts of the depth are summed side by side

	image  *image // the padded factor, if there is one
	padded int    // its slot
	packed bool   // each element of a and b is four i8 neighbours along the depth

	encoding encoding // of b, if it has one
}

// The slots of a contraction's views, whose layouts hold only their offsets.
// The first are those of ir.Op.In.
const (
	slotA   = 0
	slotB   = 1
	slotOut = ir.MaxOperands - 1
	slotY   = slotOut + 1 // the row of the image that an element of the padded factor lies in
	slotX   = slotOut + 2 // and its column
	slots   = slotOut + 3
)

// An axis is one loop of a contraction, and the stride of each view along it.
type axis struct {
	role    role
	size    int
	strides [slots]int
}

// A role says which index counts through an axis.
type role uint8

const (
	batchRole role = iota
	rowRole
	colRole
	depthRole
)

// newContraction starts a contraction, with no axes yet, of in[0] and in[1].
func newContraction(out view, e ir.Expr, in ...view) *contraction {
	c := &contraction{inputs: len(in), expr: e, slices: 1}
	copy(c.views[:], in)
	c.views[slotOut] = out
	return c
}

// outputAxis returns the i'th axis of the output and of the epilogue's inputs,
// along which the factors have the given strides.
func (c *contraction) outputAxis(r role, i, strideA, strideB int) axis {
	x := axis{role: r, size: c.views[slotOut].Dims[i]}
	for slot := range slotOut + 1 {
		x.strides[slot] = c.views[slot].Strides[i]
	}
	x.strides[slotA], x.strides[slotB] = strideA, strideB
	return x
}

func depthAxis(size, strideA, strideB int) axis {
	return axis{depthRole, size, [slots]int{slotA: strideA, slotB: strideB}}
}

// gemmContraction describes a Gemm.
func gemmContraction(out view, e ir.Expr, in ...view) *contraction {
	c, a, b := newContraction(out, e, in...), &in[0], &in[1]
	for i := range out.Rank - 2 {
		r := batchRole
		if b.Strides[i] == 0 {
			r = rowRole
		} else if a.Strides[i] == 0 {
			r = colRole
		}
		c.axes = append(c.axes, c.outputAxis(r, i, a.Strides[i], b.Strides[i]))
	}
	c.axes = append(c.axes,
		c.outputAxis(rowRole, out.Rank-2, a.Stride(-2), 0),
		c.outputAxis(colRole, out.Rank-1, 0, b.Stride(-1)),
		depthAxis(a.Dim(-1), a.Stride(-1), b.Stride(-2)))
	return c.arranged()
}

// arranged puts the axes of each role in the order of memory, and makes the
// columns the side along which the output is contiguous.
func (c *contraction) arranged() *contraction {
	c.axes = slices.DeleteFunc(c.axes, func(x axis) bool { return x.size == 1 })
	reach := func(x axis) int { return abs(x.strides[slotA]) + abs(x.strides[slotB]) + abs(x.strides[slotOut]) }
	slices.SortStableFunc(c.axes, func(x, y axis) int {
		return cmp.Or(cmp.Compare(x.role, y.role), cmp.Compare(reach(y), reach(x)))
	})
	if c.distance(slotOut, rowRole) < c.distance(slotOut, colRole) {
		return c.transposed()
	}
	return c
}

// distance returns how far apart neighbours along a role lie in a view. It is
// greatest where there are none, or where they coincide.
func (c *contraction) distance(slot int, r role) uint {
	stride := 0
	for _, x := range c.axes {
		if x.role == r {
			stride = x.strides[slot]
		}
	}
	return uint(abs(stride) - 1)
}

// size returns how far the index of a role counts.
func (c *contraction) size(r role) int {
	n := 1
	for _, x := range c.axes {
		if x.role == r {
			n *= x.size
		}
	}
	return n
}

func (c *contraction) outputs() int { return c.size(batchRole) * c.size(rowRole) * c.size(colRole) }

func (c *contraction) dims() []int {
	dims := make([]int, len(c.axes))
	for i, x := range c.axes {
		dims[i] = x.size
	}
	return dims
}

// sumType returns the dtype in which products are summed.
func (c *contraction) sumType() dtype.DType { return ir.Wide(c.views[slotA].DType) }

func (c *contraction) clone() *contraction {
	twin := *c
	twin.axes = slices.Clone(c.axes)
	return &twin
}

// transposed returns the same product with a and b, and rows and columns, swapped.
func (c *contraction) transposed() *contraction {
	t := c.clone()
	t.views[slotA], t.views[slotB] = c.views[slotB], c.views[slotA]
	t.padded = slotA + slotB - c.padded
	for i := range t.axes {
		x := &t.axes[i]
		x.strides[slotA], x.strides[slotB] = x.strides[slotB], x.strides[slotA]
		if x.role == rowRole || x.role == colRole {
			x.role = rowRole + colRole - x.role
		}
	}
	slices.SortStableFunc(t.axes, func(x, y axis) int { return cmp.Compare(x.role, y.role) })
	return t
}

// cut returns the part of c in a box.
func (c *contraction) cut(x box) *contraction {
	part := c.clone()
	for i, along := range c.axes {
		part.axes[i].size = x.size[i]
		for slot, stride := range along.strides {
			part.views[slot].Offset += x.start[i] * stride
		}
	}
	return part
}

// inWords returns c on words of four i8 each, if both factors are made of
// whole, aligned words along the depth. Otherwise it returns c.
func (c *contraction) inWords() *contraction {
	words := c.clone()
	words.packed = true
	depth := slices.IndexFunc(c.axes, func(x axis) bool { return x.role == depthRole })
	if depth < 0 || c.axes[depth].size%4 != 0 {
		return c
	}
	words.axes[depth].size /= 4
	for _, slot := range [...]int{slotA, slotB} {
		if f := c.factor(slot); f.DType != dtype.I8 || !f.aligned() {
			return c
		}
		words.views[slot].DType = dtype.I32
		words.views[slot].Offset /= 4
		for i := range depth {
			words.axes[i].strides[slot] /= 4
		}
	}
	return words
}

// project returns the view in a slot over the axes of some roles, and how many
// axes each of those has.
func (c *contraction) project(slot int, roles ...role) (view, []int) {
	v, counts := c.views[slot], make([]int, len(roles))
	v.Layout = layout.Layout{Offset: v.Offset}
	for i, r := range roles {
		for _, x := range c.axes {
			if x.role == r {
				v.Push(x.size, x.strides[slot])
				counts[i]++
			}
		}
	}
	return v, counts
}

// factor returns a or b.
func (c *contraction) factor(slot int) factor {
	roles := []role{batchRole, rowRole, depthRole}
	var f factor
	if slot == slotB {
		roles[1], f.encoding = colRole, c.encoding
	}
	f.view, f.counts = c.project(slot, roles...)
	if c.image != nil && slot == c.padded {
		f.image = c.image
		f.y, _ = c.project(slotY, roles...)
		f.x, _ = c.project(slotX, roles...)
	}
	return f
}

// sink returns where the sums go.
func (c *contraction) sink() sink {
	s := sink{expr: c.expr, inputs: make([]view, c.inputs)}
	s.out, s.counts = c.project(slotOut, batchRole, rowRole, colRole)
	for slot := range s.inputs {
		s.inputs[slot] = s.out // stands in for a and b, which expr does not read
		if slot > slotB {
			s.inputs[slot], _ = c.project(slot, batchRole, rowRole, colRole)
		}
	}
	return s
}
