package ops

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// ResizeOptions describe a [Scope.Resize]. Each slice has an entry for each of the axes to
// resize, or is empty. These options give the modes of PyTorch's interpolate:
//
//	nearest                        Coordinates: Asymmetric, Rounding: RoundDown
//	nearest-exact                  the defaults
//	linear, bilinear, trilinear    Mode: ResizeLinear
//	bicubic                        Mode: ResizeCubic
//	area                           Mode: ResizeArea
//	align_corners=True             Coordinates: AlignCorners
//	antialias=True, as in Pillow   Antialias and ExcludeOutside, and a CubicCoefficient of −0.5
type ResizeOptions struct {
	// Size is that of the result. It is floor(Scale·size) if empty.
	Size []int

	// Scale is how many pixels of the result stand for one of the input, where coordinates
	// are mapped. It is Size/size if empty. A simple fraction, such as 0.6 or 1/3, is taken
	// exactly, even if it was rounded to a float32.
	Scale []float64

	Mode        ResizeMode
	Coordinates ResizeCoordinates
	Rounding    ResizeRounding // for ResizeNearest

	// CubicCoefficient is the slope of ResizeCubic's filter at a distance of 1. It is −0.75 if nil.
	CubicCoefficient *float64

	// Antialias widens a linear or cubic filter by 1/Scale along an axis that shrinks, so
	// that every pixel counts.
	Antialias bool

	// ExcludeOutside gives no weight to the taps beyond the edge, and scales the rest to a
	// sum of 1. Otherwise they read the pixel at the edge.
	ExcludeOutside bool

	// Region is where CropAndResize starts and ends, from 0 at the first pixel to 1 at the
	// last; all of the axis if empty. Results that lie outside the input are Outside.
	Region  [][2]float64
	Outside float64
}

// A ResizeMode says how [Scope.Resize] finds a value between pixels.
type ResizeMode int

// The modes.
const (
	ResizeNearest ResizeMode = iota // the nearest pixel
	ResizeLinear                    // a line through two pixels
	ResizeCubic                     // Keys's cubic convolution of four pixels
	ResizeArea                      // the mean of the pixels that a result overlaps, which is adaptive average pooling
)

// ResizeCoordinates say where in an axis of n pixels the i'th of m results lies. They are
// ONNX's coordinate transformation modes. [ResizeArea] has no use for them.
type ResizeCoordinates int

// The coordinates.
const (
	HalfPixel           ResizeCoordinates = iota // (i + ½)/Scale − ½
	HalfPixelSymmetric                           // HalfPixel, moved so that the centres meet if m is not Scale·n
	PyTorchHalfPixel                             // HalfPixel, but 0 if m is 1
	AlignCorners                                 // i·(n − 1)/(m − 1), or 0 if m is 1
	Asymmetric                                   // i/Scale
	HalfPixelForNearest                          // (i + ½)/Scale
	CropAndResize                                // evenly from the start of the Region to its end, or its middle if m is 1
)

// ResizeRounding says which pixel [ResizeNearest] takes for a position between two.
type ResizeRounding int

// The roundings.
const (
	RoundHalfUp   ResizeRounding = iota // the nearer, or else the later
	RoundHalfDown                       // the nearer, or else the earlier
	RoundDown                           // the earlier
	RoundUp                             // the later
)

func (r ResizeRounding) round(position float64) float64 {
	switch r {
	case RoundHalfUp:
		return math.Floor(position + 0.5)
	case RoundHalfDown:
		return math.Ceil(position - 0.5)
	case RoundDown:
		return math.Floor(position)
	default:
		return math.Ceil(position)
	}
}

// check checks the options for n axes of a dtype.
func (o *ResizeOptions) check(n int, dt dtype.DType) error {
	misfits := func(length int) bool { return length != 0 && length != n }
	switch {
	case n == 0:
		return argumentError("needs a Size or a Scale")
	case misfits(len(o.Size)) || misfits(len(o.Scale)) || misfits(len(o.Region)):
		return argumentError("Size %v, Scale %v and Region %v are for different numbers of axes", o.Size, o.Scale, o.Region)
	case slices.ContainsFunc(o.Scale, func(scale float64) bool { return scale <= 0 || !isFinite(scale) || !isFinite(1/scale) }):
		return argumentError("Scale must be positive and finite, not %v", o.Scale)
	case slices.ContainsFunc(o.Region, func(r [2]float64) bool { return !isFinite(r[1] - r[0]) }):
		return argumentError("Region must be finite, not %v", o.Region)
	case len(o.Region) > 0 && o.Coordinates != CropAndResize:
		return argumentError("a Region needs the coordinates CropAndResize")
	case !isFinite(valueOr(o.CubicCoefficient, 0)):
		return argumentError("CubicCoefficient is %v", *o.CubicCoefficient)
	}
	return o.checkMode(dt)
}

func (o *ResizeOptions) checkMode(dt dtype.DType) error {
	switch {
	case o.Mode < 0 || o.Mode > ResizeArea:
		return argumentError("there is no resize mode %d", o.Mode)
	case o.Coordinates < 0 || o.Coordinates > CropAndResize:
		return argumentError("there are no resize coordinates %d", o.Coordinates)
	case o.Rounding < 0 || o.Rounding > RoundUp:
		return argumentError("there is no resize rounding %d", o.Rounding)
	case o.Antialias && o.Mode != ResizeLinear && o.Mode != ResizeCubic:
		return argumentError("Antialias needs ResizeLinear or ResizeCubic")
	case o.Mode == ResizeArea && o.Coordinates != HalfPixel:
		return argumentError("ResizeArea takes no Coordinates")
	case o.Mode != ResizeNearest && !ir.Floats.Has(dt) && dt != dtype.I8 && dt != dtype.U8:
		return dtypeError("needs a float dtype, i8 or u8 to interpolate, not %v", dt)
	}
	return nil
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
