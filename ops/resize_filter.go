package ops

// A resize is separable. The weights along each axis are worked out here, on the host and in
// float64, so that every device takes the same pixels.

import (
	"math"

	"github.com/weftgpu/weft/internal/core/intmath"
)

// maxResizeTaps bounds the weights of one axis, and so the host's time and memory.
const maxResizeTaps = 1 << 27

// A resizeAxis is an axis that a resize changes.
type resizeAxis struct {
	*ResizeOptions
	axis, in, out int
	region        [2]float64

	// The scale is perOutput/perInput. Keeping the two apart makes positions exact where
	// they are whole numbers or halves, which is where rounding them matters.
	perInput, perOutput float64
}

// asFraction returns the simple fraction that a scale is the nearest float32 or float64 to, or
// else the scale over 1. As a float32, 0.2 is a little more than a fifth: taken at its word,
// it would put every result just before its pixel, and rounding down would pick the wrong one.
func asFraction(scale float64) (numerator, denominator float64) {
	const mostDenominator = 1024 // with many more, any float32 would be near some fraction
	for q := 1.0; q <= mostDenominator; q++ {
		if p := math.Round(scale * q); p/q == scale || float64(float32(p/q)) == scale {
			return p, q
		}
	}
	return scale, 1
}

// position returns where the i'th result lies among the input's pixels.
func (a *resizeAxis) position(i int) float64 {
	in, out, at := float64(a.in), float64(a.out), float64(i)
	center := (at + 0.5) * a.perInput / a.perOutput
	switch {
	case a.Coordinates == CropAndResize && a.out == 1:
		return (a.region[0] + a.region[1]) * (in - 1) / 2
	case a.Coordinates == CropAndResize && i == a.out-1: // which must not be rounded past the edge
		return a.region[1] * (in - 1)
	case a.Coordinates == CropAndResize:
		return float64(a.region[0]*(in-1)) + at*(a.region[1]-a.region[0])*(in-1)/(out-1)
	case a.out == 1 && (a.Coordinates == AlignCorners || a.Coordinates == PyTorchHalfPixel):
		return 0
	case a.Coordinates == AlignCorners:
		return at * (in - 1) / (out - 1)
	case a.Coordinates == Asymmetric:
		return at * a.perInput / a.perOutput
	case a.Coordinates == HalfPixelForNearest:
		return center
	case a.Coordinates == HalfPixelSymmetric:
		return (in-out*a.perInput/a.perOutput)/2 + center - 0.5
	default:
		return center - 0.5
	}
}

// inside returns the range of the results that come of pixels. Positions are monotonic.
func (a *resizeAxis) inside() (from, to int) {
	isOutside := func(i int) bool {
		at := a.position(i)
		return a.Coordinates == CropAndResize && !(at >= 0 && at <= float64(a.in-1))
	}
	for to = a.out; to > 0 && isOutside(to-1); {
		to--
	}
	for from < to && isOutside(from) {
		from++
	}
	return from, to
}

// stretch returns the factor by which antialiasing widens the filter.
func (a *resizeAxis) stretch() float64 {
	if a.Antialias {
		return max(a.perInput/a.perOutput, 1)
	}
	return 1
}

// window returns about how many pixels lie under the filter of one result.
func (a *resizeAxis) window() float64 {
	return [...]float64{ResizeNearest: 1, ResizeLinear: 2, ResizeCubic: 4, ResizeArea: float64(a.in)/float64(a.out) + 2}[a.Mode] * a.stretch()
}

// weight returns the filter's value at a distance from its centre.
func (a *resizeAxis) weight(distance float64) float64 {
	d, slope := math.Abs(distance)/a.stretch(), valueOr(a.CubicCoefficient, -0.75)
	switch {
	case a.Mode == ResizeLinear:
		return max(1-d, 0)
	case d <= 1:
		return (d - 1) * ((slope+2)*d*d - d - 1)
	case d < 2:
		return slope * (d - 1) * (d - 2) * (d - 2)
	default:
		return 0
	}
}

// A resizeTap is a pixel's share in a result.
type resizeTap struct {
	pixel  int
	weight float64
}

// taps returns the taps of the i'th result, at least one, in the memory of spare. No weight
// is 0, and they need not sum to 1.
func (a *resizeAxis) taps(i int, spare []resizeTap) []resizeTap {
	taps := spare[:0]
	if a.Mode == ResizeArea {
		for pixel := i * a.in / a.out; pixel < intmath.CeilDiv((i+1)*a.in, a.out); pixel++ {
			taps = append(taps, resizeTap{pixel, 1})
		}
		return taps
	}
	clamp := func(pixel float64) int { return int(max(0, min(pixel, float64(a.in-1)))) }
	reach := a.window() / 2
	center := max(-reach-1, min(a.position(i), float64(a.in)+reach)) // beyond which all is the edge
	for at := math.Floor(center-reach) + 1; a.Mode != ResizeNearest && at < center+reach; at++ {
		switch pixel, weight := clamp(at), a.weight(at-center); {
		case weight == 0 || a.ExcludeOutside && float64(pixel) != at:
		case len(taps) > 0 && taps[len(taps)-1].pixel == pixel:
			taps[len(taps)-1].weight += weight
		default:
			taps = append(taps, resizeTap{pixel, weight})
		}
	}
	if len(taps) == 0 {
		taps = append(taps, resizeTap{clamp(a.Rounding.round(center)), 1})
	}
	return taps
}

// resampler returns the weights for a range of the results.
func (a *resizeAxis) resampler(from, to int) *resampler {
	room := (to - from) * int(math.Ceil(a.window()))
	r := &resampler{a.in, make([]int32, 1, to-from+1), make([]int32, 0, room), make([]float64, 0, room)}
	var taps []resizeTap
	for i := from; i < to; i++ {
		taps = a.taps(i, taps)
		sum := 0.0
		for _, tap := range taps {
			sum += tap.weight
		}
		for _, tap := range taps {
			r.pixels, r.weights = append(r.pixels, int32(tap.pixel)), append(r.weights, tap.weight/sum)
		}
		r.starts = append(r.starts, int32(len(r.pixels)))
	}
	return r
}
