package scene

import "github.com/weftgpu/weft/internal/apps/demo/reaction"

// name spells WEFT as lines from (x, y) to (x, y), on a sheet of 64 by 32.
var name = [][4]float32{
	{7, 10, 10, 22}, {10, 22, 14, 12}, {14, 12, 18, 22}, {18, 22, 21, 10},
	{26, 10, 26, 22}, {26, 10, 33, 10}, {26, 16, 32, 16}, {26, 22, 33, 22},
	{38, 10, 38, 22}, {38, 10, 45, 10}, {38, 16, 44, 16},
	{49, 10, 58, 10}, {53.5, 10, 53.5, 22},
}

// lettering returns the strokes from which a new scene grows.
func lettering(width, height int) []reaction.Stroke {
	x, y := float32(width)/64, float32(height)/32
	strokes := make([]reaction.Stroke, len(name))
	for i, l := range name {
		strokes[i] = reaction.Stroke{X0: l[0] * x, Y0: l[1] * y, X1: l[2] * x, Y1: l[3] * y, Radius: brushRadius}
	}
	return strokes
}
