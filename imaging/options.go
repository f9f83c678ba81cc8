package imaging

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
)

// Options say how a tensor holds an image. By default it is f32 of shape [3, height, width], with
// red, green and blue from 0 to 1. [FromTensor] undoes what [ToTensor] does with the same options.
type Options struct {
	// Channels is 1 for gray, 3 for colour, or 4 for colour and then alpha. If it is 0, ToTensor
	// gives 3, and FromTensor takes what the tensor has.
	Channels int

	// ChannelsLast makes the shape [height, width, channels].
	ChannelsLast bool

	// BGR puts blue first and red third, as OpenCV does.
	BGR bool

	// Premultiplied means that the colours of four channels are multiplied by their alpha.
	Premultiplied bool

	// Background shows through a transparent image, where the tensor has no alpha. It is white if
	// nil, and its own alpha is ignored.
	Background color.Color

	// DType is a float dtype, or u8 for values from 0 to 255. It is f32 if zero. FromTensor goes by
	// the tensor's own dtype.
	DType dtype.DType

	// Mean and Std normalise floats: a value v from 0 to 1 is held as (v − Mean)/Std. Each has an entry
	// for each channel, in the tensor's order, or one for them all, or none.
	Mean, Std []float64

	// SixteenBits makes FromTensor return an image of 16 bits a sample, and [Prepare] keep the depth of
	// such an image, which it otherwise rounds to the 8 bits that most models were trained on. ToTensor
	// always keeps it, in floats.
	SixteenBits bool
}

// ImageNet returns the options that normalise by the mean and standard deviation of ImageNet's
// pictures, as most models that were trained on them expect.
func ImageNet() Options {
	return Options{Mean: []float64{0.485, 0.456, 0.406}, Std: []float64{0.229, 0.224, 0.225}}
}

// withDefaults returns the options with Channels, DType and Background filled in.
func (o Options) withDefaults() Options {
	if o.Channels, o.DType = cmp.Or(o.Channels, 3), cmp.Or(o.DType, dtype.F32); o.Background == nil {
		o.Background = color.White
	}
	return o
}

func (o *Options) check() error {
	misfits := func(values []float64) bool { return len(values) > 1 && len(values) != o.Channels }
	notFinite := func(v float64) bool { return !(math.Abs(v) <= math.MaxFloat32) }
	switch {
	case o.Channels != 1 && o.Channels != 3 && o.Channels != 4:
		return argumentError("Channels must be 1, 3 or 4, not %d", o.Channels)
	case !o.DType.IsFloat() && o.DType != dtype.U8:
		return engine.Errorf(engine.ErrDType, "needs a float dtype or u8, not %v", o.DType)
	case o.DType == dtype.U8 && len(o.Mean)+len(o.Std) > 0:
		return engine.Errorf(engine.ErrDType, "Mean and Std need a float dtype, not u8")
	case misfits(o.Mean) || misfits(o.Std):
		return argumentError("Mean %v and Std %v do not fit %d channels", o.Mean, o.Std, o.Channels)
	case slices.ContainsFunc(o.Mean, notFinite):
		return argumentError("Mean must be finite, not %v", o.Mean)
	case slices.ContainsFunc(o.Std, func(v float64) bool { return notFinite(v) || notFinite(1/v) }):
		return argumentError("Std must be finite and not 0, not %v", o.Std)
	}
	return nil
}

// statistics returns the mean and standard deviation of a channel.
func (o *Options) statistics(channel int) (mean, std float64) {
	if mean, std = 0, 1; len(o.Mean) > 0 {
		mean = o.Mean[channel%len(o.Mean)]
	}
	if len(o.Std) > 0 {
		std = o.Std[channel%len(o.Std)]
	}
	return mean, std
}

// sampleOf returns which of a pixel's samples in a format stands for a channel.
func (o *Options) sampleOf(channel int, f format) int {
	switch {
	case f.gray:
		return 0
	case o.BGR && channel < 3:
		return 2 - channel
	default:
		return channel
	}
}

// strides returns how far apart a tensor holds neighbouring channels and neighbouring pixels.
func (o *Options) strides(pixels int) (channel, pixel int) {
	if o.ChannelsLast {
		return 1, o.Channels
	}
	return pixels, 1
}

// channelsOf returns r with the options' channels. Gray stays as it is for three, which are all alike.
func (o *Options) channelsOf(r *raster) *raster {
	switch o.Channels {
	case 1:
		return r.over(o.Background).luma()
	case 3:
		return r.over(o.Background)
	default:
		return r.withAlpha(!o.Premultiplied)
	}
}
