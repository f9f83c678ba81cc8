package cases

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func castCases(t *table) {
	exhaustiveCases[dtype.Float16](t)
	exhaustiveCases[dtype.BFloat16](t)
	exhaustiveCases[dtype.Float8E4M3FN](t)
	exhaustiveCases[dtype.Float8E5M2](t)
	for _, from := range allDTypes {
		for _, to := range allDTypes {
			t.add(name("Cast", from, to), func(c *check) {
				c.everywhere = from != dtype.F64 && to != dtype.F64
				x := c.input(anyhow, c.varied(from, castEdges(from), 11, 27))
				c.want(reference.Cast(x.ref, to)).from(c.s.Cast(x.dev, to))
			})
		}
	}
	t.add("Cast/i64 past 53 bits", longIntegerCase)
}

// castEdges adds the limits of every dtype, and values just past a tie that a
// cast through f32 would round twice.
func castEdges(dt dtype.DType) []float64 {
	values := edges(dt)
	for _, v := range []float64{
		0.99, 127.5, 128, 129, 255.5, 256, 448, 464, 465, 57344, 61440, 65504, 65519, 65520,
		1<<24 + 1, 1<<24 + 3, 1<<30 + 1<<22 + 1, 1<<31 - 1, 1 << 31, 1<<32 - 1, 1 << 32, 1<<40 + 1<<16 + 1,
		1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-8 + 0x1p-40, 1 + 0x1p-4 + 0x1p-40, 1 + 0x1p-3 + 0x1p-40,
	} {
		values = append(values, reference.Round(dt, v), reference.Round(dt, -v))
	}
	return values
}

// exhaustiveCases widen every bit pattern of a narrow float. They narrow every
// value, every tie between two values, and the f32 on either side of each tie.
func exhaustiveCases[T narrowFloat](t *table) {
	dt := dtype.Of[T]()
	t.add(name("Cast", dt, "every value"), func(c *check) {
		patterns := everyPattern[T]()
		values := reference.Vector(dtype.F32, mapped(patterns, func(p T) float64 { return reference.Decode(dt, int(p)) })...)
		c.want(values).from(c.s.Cast(ops.FromSlice(c.s, patterns), dtype.F32))
		c.want(values.As(dt)).from(c.s.Cast(upload(c.s, values), dt))
	})
	t.add(name("Cast", dt, "every tie"), func(c *check) {
		x := reference.Vector(dtype.F32, aroundTies(dt)...)
		c.want(reference.Cast(x, dt)).from(c.s.Cast(upload(c.s, x), dt))
	})
}

func everyPattern[T narrowFloat]() []T {
	patterns := make([]T, 1<<(8*dtype.Of[T]().Size()))
	for i := range patterns {
		patterns[i] = T(i)
	}
	return patterns
}

func aroundTies(dt dtype.DType) (values []float64) {
	_, largest := reference.Range(dt)
	for bits, v := 0, 0.0; v < largest; bits++ {
		v = reference.Decode(dt, bits)
		gap := reference.Decode(dt, bits+1) - v
		if v == largest {
			gap = v - reference.Decode(dt, bits-1)
		}
		tie := float32(v + gap/2)
		for _, near := range []float32{math.Nextafter32(tie, 0), tie, math.Nextafter32(tie, math.MaxFloat32)} {
			values = append(values, float64(near), -float64(near))
		}
	}
	return values
}

// longIntegerCase covers the i64 values that the reference can't hold.
func longIntegerCase(c *check) {
	c.everywhere = true
	long := []int64{math.MaxInt64, math.MinInt64, 1<<53 + 1, 1<<62 + 1<<38 + 1, -1<<40 - 5}
	x := ops.FromSlice(c.s, long)
	c.want(reference.Vector(dtype.I32, -1, 0, 1, 1, -5)).from(c.s.Cast(x, dtype.I32))
	c.want(reference.Vector(dtype.F32, 1<<63, -1<<63, 1<<53, 1<<62+1<<39, -1<<40)).from(c.s.Cast(x, dtype.F32))
	flipped, err := tensor.Read[int64](c.ctx, c.s.Flip(x, 0))
	slices.Reverse(long)
	c.ok(err)
	c.require(slices.Equal(flipped, long), "flipped to %v, want %v", flipped, long)
}
