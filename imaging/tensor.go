package imaging

import (
	"context"
	"image"
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// ToTensor returns an image's pixels as a tensor of s, of shape [channels, height, width] or, with
// ChannelsLast, [height, width, channels].
func ToTensor(s *ops.Scope, img image.Image, opts Options) *tensor.Tensor {
	return op(s, "imaging.ToTensor", func() (*tensor.Tensor, error) {
		opts := opts.withDefaults()
		r, err := rasterOf(img)
		if err = firstError(err, opts.check()); err != nil {
			return nil, err
		}
		return opts.upload(s, []*raster{opts.channelsOf(r)}), nil
	})
}

// op runs body as one op of s, whose errors have its name and the caller's line.
func op(s *ops.Scope, name string, body func() (*tensor.Tensor, error)) *tensor.Tensor {
	return (*tensor.Tensor)((*engine.Scope)(s).OrBroken().Begin(name).Result(func() *engine.Tensor {
		t, err := body()
		if err != nil {
			return engine.Failed(err)
		}
		return (*engine.Tensor)(t)
	}))
}

// upload returns one tensor of some rasters of the same size, with the given leading axes.
func (o *Options) upload(s *ops.Scope, rasters []*raster, leading ...int) *tensor.Tensor {
	size := rasters[0].size
	shape := []int{o.Channels, size.Y, size.X}
	if o.ChannelsLast {
		shape = []int{size.Y, size.X, o.Channels}
	}
	shape = append(leading, shape...)
	switch o.DType {
	case dtype.U8:
		return ops.FromSlice(s, pack(o, rasters, func(_ int, v, full uint32) uint8 { return uint8(narrow(v * (0xffff / full))) }), shape...)
	case dtype.F64:
		return ops.FromSlice(s, pack(o, rasters, normalizer[float64](o)), shape...)
	case dtype.F32:
		return ops.FromSlice(s, pack(o, rasters, normalizer[float32](o)), shape...)
	default:
		return ops.FromSliceAs(s, o.DType, pack(o, rasters, normalizer[float32](o)), shape...)
	}
}

// normalizer returns the function from a sample to its value. Each step rounds to T, as in torchvision.
func normalizer[T float32 | float64](o *Options) func(channel int, v, full uint32) T {
	return func(channel int, v, full uint32) T {
		mean, std := o.statistics(channel)
		return (T(v)/T(full) - T(mean)) / T(std)
	}
}

// pack returns the values of the rasters' samples, in the tensor's order.
func pack[T any](o *Options, rasters []*raster, value func(channel int, v, full uint32) T) []T {
	size := rasters[0].size
	data := make([]T, len(rasters)*o.Channels*size.X*size.Y)
	channelStride, pixelStride := o.strides(size.X * size.Y)
	for c := range o.Channels {
		var ofByte [256]T
		for v := range ofByte {
			ofByte[v] = value(c, uint32(v), 0xff)
		}
		for i, r := range rasters {
			at, step := i*len(data)/len(rasters)+c*channelStride, r.samples()
			for y := range size.Y {
				row := r.row(y)
				for j := o.sampleOf(c, r.format); j < size.X*step; j, at = j+step, at+pixelStride {
					if r.deep {
						data[at] = value(c, r.sample(row, j), 0xffff)
					} else {
						data[at] = ofByte[row[j]]
					}
				}
			}
		}
	}
	return data
}

// FromTensor waits for x, and returns it as an image. Its shape is [channels, height, width] or, with
// ChannelsLast, [height, width, channels]. A matrix is gray, and a batch of one image is that image.
//
// Floats from 0 to 1 are rounded to the nearest level. Those outside are clamped, and NaN is an error.
// One channel gives an *[image.Gray], three an *[image.RGBA], and four an *[image.NRGBA] unless they
// are Premultiplied. With SixteenBits they give the 16-bit types instead.
func FromTensor(ctx context.Context, x *tensor.Tensor, opts Options) (image.Image, error) {
	if err := x.Err(); err != nil {
		return nil, err
	}
	size, err := opts.fitTo(x)
	if err != nil {
		return nil, engine.Blame("imaging.FromTensor", err)
	}
	values, err := tensor.ReadAs[float32](ctx, x)
	if err != nil {
		return nil, err
	}
	r, err := opts.unpack(values, size)
	if err != nil {
		return nil, engine.Blame("imaging.FromTensor", err)
	}
	return r.image(), nil
}

// fitTo takes the channels and the dtype from x, checks the options, and returns the image's size.
func (o *Options) fitTo(x *tensor.Tensor) (size image.Point, err error) {
	shape, channels, order := x.Shape(), 0, "[channels, height, width]"
	if len(shape) == 4 && shape[0] == 1 {
		shape = shape[1:]
	}
	if o.ChannelsLast {
		order = "[height, width, channels]"
	}
	switch {
	case len(shape) == 2:
		channels, size = 1, image.Pt(shape[1], shape[0])
	case len(shape) == 3 && o.ChannelsLast:
		channels, size = shape[2], image.Pt(shape[1], shape[0])
	case len(shape) == 3:
		channels, size = shape[0], image.Pt(shape[2], shape[1])
	}
	if channels != 1 && channels != 3 && channels != 4 {
		return size, layout.Errorf("shape %v is not %s with 1, 3 or 4 channels; ChannelsLast is %v", x.Shape(), order, o.ChannelsLast)
	}
	if o.Channels != 0 && o.Channels != channels {
		return size, layout.Errorf("shape %v has %d channels, but Channels is %d", x.Shape(), channels, o.Channels)
	}
	o.Channels, o.DType = channels, x.DType()
	return size, firstError(o.check(), checkSize("the image", size))
}

// unpack is the inverse of pack, for one raster.
func (o *Options) unpack(values []float32, size image.Point) (*raster, error) {
	f := format{gray: o.Channels == 1, deep: o.SixteenBits, straight: o.Channels == 4 && !o.Premultiplied}
	r, full := newRaster(f, size), float64(f.full())
	if o.Channels == 3 {
		for i := range r.pix {
			r.pix[i] = 0xff // which leaves the alpha opaque
		}
	}
	channelStride, pixelStride := o.strides(size.X * size.Y)
	for c := range o.Channels {
		mean, std := o.statistics(c)
		if o.DType == dtype.U8 {
			std = 1.0 / 0xff
		}
		sample := o.sampleOf(c, f)
		for i := range size.X * size.Y {
			v := float64(values[c*channelStride+i*pixelStride])*std + mean
			if math.IsNaN(v) {
				return nil, argumentError("channel %d is NaN in row %d, column %d", c, i/size.X, i%size.X)
			}
			f.setSample(r.pix, i*f.samples()+sample, uint32(min(max(v, 0), 1)*full+0.5))
		}
	}
	if o.Channels == 4 && o.Premultiplied {
		r = r.convert(f, pixel.withinAlpha)
	}
	return r, nil
}
