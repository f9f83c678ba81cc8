package main

import (
	"context"
	"image"
	"image/color"
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// strongest is the vorticity that gets the darkest colour.
const strongest = 10

// palette runs from blue for clockwise turning, through white for none, to red.
var palette = func() (p color.Palette) {
	stops := [][3]float64{{10, 40, 100}, {70, 150, 200}, {250, 250, 248}, {225, 110, 75}, {110, 0, 30}}
	for i := range 255 {
		whole, part := math.Modf(float64(i*(len(stops)-1)) / 254)
		from, to := stops[int(whole)], stops[min(int(whole)+1, len(stops)-1)]
		mix := func(c int) uint8 { return uint8(from[c] + part*(to[c]-from[c])) }
		p = append(p, color.RGBA{mix(0), mix(1), mix(2), 255})
	}
	return p
}()

// picture colours a grid of vorticity, with y upwards. Only a byte for each point leaves the device.
func picture(ctx context.Context, s *ops.Scope, grid *tensor.Tensor) (*image.Paletted, error) {
	middle := float64(len(palette) / 2)
	levels := s.Clamp(s.Mul(s.Flip(grid, 0), s.Scalar(middle/strongest)), s.Scalar(-middle), s.Scalar(middle))
	pixels, err := tensor.Read[uint8](ctx, s.Cast(s.Add(levels, s.Scalar(middle+0.5)), dtype.U8))
	if err != nil {
		return nil, err
	}
	n := grid.Dim(0)
	return &image.Paletted{Pix: pixels, Stride: n, Rect: image.Rect(0, 0, n, n), Palette: palette}, nil
}
