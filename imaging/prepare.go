package imaging

import (
	"fmt"
	"image"
	"math"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// PrepareOptions describe the steps from an image to a model's input. A model's
// preprocessor_config.json, or its card, gives their values. A step whose size is zero is left out.
type PrepareOptions struct {
	// ShortSide resizes an image so that its shorter side has this length, and the other keeps its
	// proportion, rounded down. Size instead resizes it to a width and a height.
	ShortSide int
	Size      image.Point
	Filter    Filter

	// Crop then cuts this width and height out of the middle. A smaller image is padded with zeros.
	Crop image.Point

	// RoundCropDown places a crop whose margins cannot be equal as Transformers does, half a pixel up and
	// to the left. Otherwise it starts at an even position, as in torchvision and timm.
	RoundCropDown bool

	// Options give the channels, which are converted first, and the normalising, which comes last.
	Options
}

// Prepare resizes, crops and normalises some images, and returns them as one tensor of s. Its shape is
// [images, channels, height, width] or, with ChannelsLast, [images, height, width, channels]. They must
// all come to the same size.
func Prepare(s *ops.Scope, images []image.Image, opts PrepareOptions) *tensor.Tensor {
	return op(s, "imaging.Prepare", func() (*tensor.Tensor, error) {
		opts.Options = opts.withDefaults()
		if err := opts.check(); err != nil {
			return nil, err
		}
		if len(images) == 0 {
			return nil, argumentError("there are no images")
		}
		rasters := make([]*raster, len(images))
		for i, img := range images {
			if err := (*engine.Scope)(s).Context().Err(); err != nil {
				return nil, err
			}
			r, err := opts.prepare(img)
			if err != nil {
				return nil, fmt.Errorf("image %d: %w", i, err)
			}
			if rasters[i] = r; r.size != rasters[0].size {
				return nil, argumentError("image %d comes to %d×%d, and image 0 to %d×%d: set Size or Crop",
					i, r.size.X, r.size.Y, rasters[0].size.X, rasters[0].size.Y)
			}
		}
		return opts.upload(s, rasters, len(rasters)), nil
	})
}

func (o *PrepareOptions) check() error {
	var unset image.Point
	checkIfSet := func(name string, size image.Point) error {
		if size == unset {
			return nil
		}
		return checkSize(name, size)
	}
	switch {
	case o.ShortSide < 0 || o.ShortSide > maxSide:
		return argumentError("ShortSide is %d, and must be from 0 to %d", o.ShortSide, maxSide)
	case o.ShortSide > 0 && o.Size != unset:
		return argumentError("only one of ShortSide and Size may be set")
	}
	return firstError(checkIfSet("Size", o.Size), checkIfSet("Crop", o.Crop), o.Filter.check(), o.Options.check())
}

func (o *PrepareOptions) prepare(img image.Image) (*raster, error) {
	r, err := rasterOf(img)
	if err != nil {
		return nil, err
	}
	size := o.resized(r.size)
	whole := image.Rectangle{Max: size}
	part := whole
	if o.Crop != (image.Point{}) {
		part = image.Rectangle{Max: o.Crop}.Add(image.Pt(o.margin(size.X, o.Crop.X), o.margin(size.Y, o.Crop.Y)))
	}
	// Only the part is computed, so the whole may have more pixels than an image, though no longer a side.
	if max(size.X, size.Y) > maxSide || o.Crop == (image.Point{}) {
		if err := checkSize("the resized image", size); err != nil {
			return nil, err
		}
	}
	if r.deep && !o.SixteenBits {
		shallow := format{gray: r.gray, straight: r.straight}
		r = r.convert(shallow, shallow.fromDeep)
	}
	inside := part.Intersect(whole)
	if r = o.channelsOf(r).resize(size, inside, o.Filter); inside != part {
		r = r.crop(part.Sub(inside.Min))
	}
	return r, nil
}

// resized returns the size that an image has before it is cropped.
func (o *PrepareOptions) resized(size image.Point) image.Point {
	switch {
	case o.ShortSide > 0:
		scale := func(side int) int {
			return int(min(int64(side)*int64(o.ShortSide)/int64(min(size.X, size.Y)), math.MaxInt32))
		}
		return image.Pt(scale(size.X), scale(size.Y))
	case o.Size != image.Point{}:
		return o.Size
	default:
		return size
	}
}

// margin returns where a crop starts along a side. It is negative if the side is padded.
func (o *PrepareOptions) margin(side, crop int) int {
	switch half := float64(side-crop) / 2; {
	case o.RoundCropDown:
		return int(math.Floor(half))
	case half < 0:
		return int(half)
	default:
		return int(math.RoundToEven(half))
	}
}
