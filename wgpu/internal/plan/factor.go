package plan

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

// A factor is a batch of matrices, as shaders/factor.wgsl reads it.
type factor struct {
	view
	counts []int // how many of the axes belong to the batch, the lines and the depth

	// If image is set, the view may stray outside it. There y and x, whose
	// positions are each element's row and column, tell the shader to take 0.
	image *image
	y, x  view

	encoding encoding // nil if the elements lie in memory as they are
}

// An encoding is a way to store a product's b that takes templates of its own to read. The
// factor's view then numbers the elements of the matrix that it stands for, row by row. It
// stays b, and is cut only between quads of lines and at multiples of depthGrain.
//
// It is an interface so that programs with no quantised weights do not link their code.
type encoding interface {
	memory(f factor) view                    // as factor.memory
	bind(k *kernel, f factor)                // as kernel.factor
	stage(k *kernel, f factor, t stagedTile) // as kernel.stagedFactor
}

// An image is the input of a convolution, without its padding.
type image struct {
	height, width int
	lo, hi        int // the positions that it reaches
}

// matrixFactor returns the factor whose lines and depth are v's last two axes.
func matrixFactor(v view) factor { return factor{view: v, counts: []int{v.Rank - 2, 1, 1}} }

// transposed returns v with its last two axes swapped.
func transposed(v view) view {
	l, _ := v.Transpose(-2, -1)
	return v.with(l)
}

// memory returns a flat view of all that a shader may need of f.
func (f *factor) memory() view {
	if f.encoding != nil {
		return f.encoding.memory(*f)
	}
	lo, hi := f.Span()
	if f.image != nil {
		lo = min(max(lo, f.image.lo), f.image.hi-1)
		hi = max(min(hi, f.image.hi), lo+1)
	}
	return f.flat(lo, hi)
}

func (f *factor) flat(lo, hi int) view {
	l := layout.Dense(hi - lo)
	l.Offset = lo
	return f.with(l)
}

// deep reports whether f's neighbours in memory lie along its depth rather
// than across its lines.
func (f *factor) deep() bool {
	if f.counts[1] == 0 || f.counts[2] == 0 {
		return f.counts[2] > 0
	}
	along, across := abs(f.Stride(-1)), abs(f.Stride(-1-f.counts[2]))
	return across == 0 || along != 0 && along <= across
}

// loadsVectors reports whether each four such neighbours are one aligned load.
func (f *factor) loadsVectors() bool {
	axes, inner := f.counts[2], f.Rank-1
	if !f.deep() {
		axes, inner = f.counts[1], inner-f.counts[2]
	}
	if axes == 0 || axes > 1 && f.Dims[inner]%4 != 0 || f.y.Strides[inner] != 0 || f.x.Strides[inner] != 0 {
		return false
	}
	l, _ := f.Transpose(inner, -1)
	v := f.with(l)
	return v.aligned()
}

// taps returns how many steps of the depth it takes for an element's row and column
// in the image to repeat, if only the outermost axis repeats them. Else it returns 0.
func (f *factor) taps() int {
	outermost := f.Rank - f.counts[2]
	if f.image == nil || f.counts[2] < 2 || f.y.Strides[outermost] != 0 || f.x.Strides[outermost] != 0 {
		return 0
	}
	return intmath.Product(f.Dims[outermost+1 : f.Rank])
}

// merged returns f with as few axes as will do.
func (f factor) merged() factor {
	if f.image == nil {
		views := []view{f.view}
		f.counts = mergeEach(f.counts, views)
		f.view = views[0]
		return f
	}
	views := []view{f.view, f.y, f.x}
	f.counts = mergeEach(f.counts, views)
	f.view, f.y, f.x = views[0], views[1], views[2]
	return f
}

// mergeEach merges consecutive runs of axes, each within itself, and returns
// their new lengths.
func mergeEach(counts []int, views []view) []int {
	layouts := make([]*layout.Layout, len(views))
	for i := range views {
		layouts[i] = &views[i].Layout
	}
	merged, from := make([]int, len(counts)), 0
	for i, n := range counts {
		merged[i] = layout.Merge(from, from+n, layouts...)
		from += merged[i]
	}
	return merged
}

// blocks gives the shader shaders/block.wgsl, for sums of a dtype.
func (k *kernel) blocks(sum dtype.DType, packed bool) {
	var vars wgsl.Vars
	vars.Set("T", k.caps.typeOf(sum))
	vars.Set("PACKED", packed)
	k.set("T", k.caps.typeOf(sum))
	k.include("block", vars)
}

// factor gives the shader shaders/factor.wgsl for f. Unless ragged, the shader
// ends its sums at a multiple of four steps.
func (k *kernel) factor(name string, f factor, ragged bool) {
	if f.encoding != nil {
		f.encoding.bind(k, f)
		return
	}
	f = f.merged()
	k.bindFactor(name, f, f.loadsVectors(), ragged)
}

// bindFactor is factor for a merged f, which it binds as vectors or as scalars.
func (k *kernel) bindFactor(name string, f factor, vector, ragged bool) {
	lanes := 1
	if vector {
		lanes = 4
	}
	// The operand starts with its binding, so load takes a place as it is.
	memory := f.memory()
	start := k.window(&memory).Offset / f.DType.Size()
	k.input(name, f.flat(start, memory.Offset+memory.Len()), lanes, coord{"p", 1})
	f.Offset -= start

	vars := make(wgsl.Vars, 0, 10)
	vars.Set("X", name)
	vars.Set("T", k.caps.typeOf(f.DType))
	vars.Set("DEEP", f.deep())
	vars.Set("VECTOR", vector)
	vars.Set("RAGGED", ragged)
	vars.Set("PADDED", f.image != nil)
	vars.Set("PLACE", k.place(name, &f))
	vars.Set("DEPTH_AXES", max(f.counts[2], 1))
	for i, size := range []string{"INNER", "MIDDLE"}[:max(f.counts[2]-1, 0)] {
		vars.Set(size, f.Dim(-1-i))
	}
	k.include("factor", vars)
}

// place returns WGSL for the components of the place of an element of f.
func (k *kernel) place(name string, f *factor) string {
	coords := []coord{{name + "_batch", f.counts[0]}, {name + "_line", f.counts[1]}}
	for _, digit := range []string{"_outer", "_middle", "_inner"}[3-f.counts[2]:] {
		coords = append(coords, coord{name + digit, 1})
	}
	place, _ := k.position(name+"_at", &f.view, coords)
	if f.image == nil {
		return place
	}
	k.param(name+"_height", f.image.height)
	k.param(name+"_width", f.image.width)
	y, _ := k.position(name+"_y", &f.y, coords)
	x, _ := k.position(name+"_x", &f.x, coords)
	return place + ", " + y + ", " + x
}
