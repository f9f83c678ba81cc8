package cases

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
)

// magnitudeCases cover Normalize, and values whose squares leave the range of
// their type. The other cases of Norm and Std are those of any reduction.
func magnitudeCases(t *table) {
	normalize := func(c *check, x operand, axis int) {
		c.want(reference.Normalize(x.ref, axis)).from(c.s.Normalize(x.dev, axis))
	}
	for _, dt := range modelFloats {
		t.add(name("Normalize", dt), func(c *check) { normalize(c, c.random(anyhow, dt, 3, 7, 37), -1) })
		t.add(name("Normalize", dt, "every magnitude"), func(c *check) { normalize(c, c.everyMagnitude(dt), -1) })
		t.add(name("Norm", dt, "every magnitude"), func(c *check) {
			x := c.everyMagnitude(dt)
			c.want(reference.Length(x.ref, -1)).from(c.s.Norm(x.dev, -1))
		})
		t.add(name("Std", dt, "every magnitude"), func(c *check) {
			x := c.everyMagnitude(dt)
			c.want(reference.Std(x.ref, 0, -1)).from(c.s.Std(x.dev, -1))
		})
	}
	t.add("Normalize/special rows", func(c *check) {
		rows := reference.New(dtype.F32, []int{5, 2}, 0, 0, inf, 1, nan, 1, 0x1p43, 0x1p-50, math.MaxFloat32, -math.MaxFloat32)
		normalize(c, c.input(dense, rows), 1)
		normalize(c, c.input(dense, rows.T()), 0)
		normalize(c, c.random(dense, dtype.F32, 0, 3), 1)
	})
	t.add("Std/large mean", func(c *check) {
		x := c.input(dense, c.between(dtype.F32, 999, 1001, 4, 500))
		c.want(reference.Std(x.ref, 0, 1)).from(c.s.Std(x.dev, 1))
	})
}

// everyMagnitude returns a row of normal numbers for each exponent of dt.
func (c *check) everyMagnitude(dt dtype.DType) operand {
	_, hi := reference.Range(dt)
	_, top := math.Frexp(hi)
	return c.input(dense, reference.Generate(dt, []int{2*top - 3, 9}, func(i []int) float64 {
		return reference.Round(dt, math.Ldexp(c.sign()*(1+c.rng.Float64()/2), top-1-i[0]))
	}))
}

func allCloseCases(t *table) {
	// One pair decides the answer, so each is tried on its own.
	pairs := func(c *check, dt dtype.DType, rtol, atol float64, opts ops.AllCloseOptions, values ...[2]float64) {
		for _, pair := range values {
			a, b := c.input(dense, reference.Vector(dt, pair[1], pair[0])), c.input(dense, reference.Vector(dt, pair[1]))
			c.detail = name(pair)
			c.want(reference.AllClose(a.ref, b.ref, rtol, atol, opts.EqualNaN)).from(c.s.AllClose(a.dev, b.dev, opts))
		}
	}
	for _, dt := range modelFloats {
		t.add(name("AllClose", dt), func(c *check) {
			_, hi := reference.Range(dt)
			pairs(c, dt, 1e-5, 1e-8, ops.AllCloseOptions{}, [][2]float64{
				{1, 1}, {1, 1 + 8e-6}, {1, 1 + 2e-5}, {1, 1.01}, {0, 5e-9}, {0, 2e-8},
				{inf, inf}, {inf, -inf}, {1, inf}, {inf, 1}, {nan, nan}, {nan, 1}, {hi, -hi},
			}...)
		})
	}
	t.add("AllClose/options", func(c *check) {
		opts := ops.AllCloseOptions{RTol: new(0.5), ATol: new(0.0), EqualNaN: true}
		pairs(c, dtype.F32, 0.5, 0, opts, [][2]float64{{1, 2}, {2, 1}, {0, 1e-9}, {nan, nan}, {nan, 1}, {1, nan}}...)
	})
	for _, dt := range bits {
		t.add(name("AllClose", dt), func(c *check) {
			lo, hi := reference.Range(dt)
			for _, atol := range []float64{0, 1} {
				opts := ops.AllCloseOptions{RTol: new(0.0), ATol: &atol}
				pairs(c, dt, 0, atol, opts, [][2]float64{{hi, hi}, {hi - 1, hi}, {hi, lo}, {lo, hi}}...)
			}
		})
	}
	t.add("AllClose/empty", func(c *check) {
		x := c.random(dense, dtype.F32, 3, 0)
		c.want(reference.New(dtype.Bool, nil, 1)).from(c.s.AllClose(x.dev, c.s.Scalar(1), ops.AllCloseOptions{}))
	})
}
