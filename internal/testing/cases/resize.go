package cases

import (
	"fmt"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
)

var resizeFilters = []struct {
	name string
	mode ops.ResizeMode
	reference.Resampling
}{
	{"linear", ops.ResizeLinear, reference.Resampling{Filter: reference.Triangle}},
	{"nearest", ops.ResizeNearest, reference.Resampling{Filter: reference.Box}},
	{"cubic", ops.ResizeCubic, reference.Resampling{Filter: reference.Keys}},
	{"antialiased linear", ops.ResizeLinear, reference.Resampling{Filter: reference.Triangle, Antialias: true}},
	{"antialiased cubic", ops.ResizeCubic, reference.Resampling{Filter: reference.Keys, Antialias: true}},
}

// resizeSizes are for an input whose last axes are 3, 12 and 15.
var resizeSizes = [][]int{{24, 30}, {6, 5}, {17, 4}, {5, 37}, {1, 1}, {12, 45}, {36, 15}, {12, 15}, {2, 7, 9}, {22}, {0, 3}}

func resizeCases(t *table) {
	for _, f := range resizeFilters {
		resize := func(c *check, x operand, size ...int) {
			c.detail = fmt.Sprint("to ", size)
			c.want(f.Of(x.ref, size...)).from(c.s.Resize(x.dev, ops.ResizeOptions{Size: size, Mode: f.mode, Antialias: f.Antialias}))
		}
		t.add(name("Resize", f.name), func(c *check) {
			for _, size := range resizeSizes {
				resize(c, c.random(anyhow, dtype.F32, 2, 3, 12, 15), size...)
			}
		})
		t.add(name("Resize", f.name, "not finite"), func(c *check) {
			x := c.input(dense, c.sprinkled(c.ordinary(dtype.F32, 3, 12, 15), nan, inf, inf, -inf))
			resize(c, x, 24, 45)
			resize(c, x, 4, 10)
		})
		dtypes := modelFloats[1:]
		if f.mode == ops.ResizeNearest {
			dtypes = slices.Concat(eachSize, []dtype.DType{dtype.Bool})
		}
		for _, dt := range dtypes {
			t.add(name("Resize", f.name, dt), func(c *check) {
				c.everywhere = f.mode == ops.ResizeNearest
				resize(c, c.random(anyhow, dt, 2, 12, 15), 7, 30)
			})
		}
	}
	// Doubling has weights that f32 holds exactly, so even the ties must agree. Cubics overshoot.
	for _, dt := range []dtype.DType{dtype.U8, dtype.I8} {
		t.add(name("Resize", "rounds and clamps", dt), func(c *check) {
			lo, hi := reference.Range(dt)
			x := c.input(anyhow, c.sprinkled(c.between(dt, lo, hi, 9, 31), lo, lo, hi, hi))
			exact := reference.Resampling{Filter: reference.Keys}.Of(x.ref.As(dtype.F64), 62)
			want := reference.New(dt, exact.Shape, mapped(exact.Data, func(v float64) float64 { return min(max(math.RoundToEven(v), lo), hi) })...)
			c.want(want).from(c.s.Resize(x.dev, ops.ResizeOptions{Scale: []float64{2}, Mode: ops.ResizeCubic}))
		})
	}
	t.add("Resize/region outside the input", func(c *check) {
		o := ops.ResizeOptions{Size: []int{2, 3}, Mode: ops.ResizeLinear, Coordinates: ops.CropAndResize, Region: [][2]float64{{0, 1}, {2, 3}}, Outside: 7}
		c.want(reference.New(dtype.F32, o.Size, 7)).from(c.s.Resize(c.random(dense, dtype.F32, 4, 5).dev, o))
	})
}
