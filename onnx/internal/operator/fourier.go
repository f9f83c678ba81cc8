package operator

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/fft"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

func fourierRows() map[string]row {
	return map[string]row{
		"DFT":             {since: 17, in: arity{1, 3}, host: []int{1, 2}, build: dft},
		"STFT":            {since: 17, in: arity{2, 4}, host: []int{1, 3}, traits: widens, build: stft},
		"MelWeightMatrix": {since: 17, in: arity{5, 5}, host: []int{0, 1, 2, 3, 4}, build: melWeightMatrix},
	}
}

// signal returns the first input, whose last axis holds the parts of real or complex numbers.
func (c *call) signal(least, most int) *Tensor {
	x := c.ranked(0, least, most)
	need(x.Dim(-1) == 1 || x.Dim(-1) == 2, "the signal has shape %v, whose last axis must be 1 or 2", x.Shape())
	return x
}

// complex gives a real signal its imaginary parts.
func (c *call) complex(x *Tensor) *Tensor {
	if x.Dim(-1) == 2 {
		return x
	}
	return c.Pad(x, 0, [2]int{0, 1})
}

// spectrum returns the transform of a signal along an axis, or with oneSided its first half.
func (c *call) spectrum(x *Tensor, axis, length int, oneSided bool) *Tensor {
	opts := fft.Options{Lengths: []int{length}}
	if x.Dim(-1) == 2 {
		y := opts.Forward(c.Scope, x, axis)
		if oneSided { // which the standard has only for real signals, but its reference for all
			return c.Contiguous(y.Narrow(axis, 0, length/2+1))
		}
		return y
	}
	half := valid(opts.Real(c.Scope, x.Squeeze(-1), axis))
	if oneSided {
		return half
	}
	// The other half is its mirror image, which is exactly symmetric and half the work.
	mirrored := half.Narrow(axis, 1, (length-1)/2).Slice(axis, -1, math.MinInt, -1)
	return c.Concat(axis, half, c.Mul(mirrored, c.uploadFloats([]float64{1, -1}, x.DType(), 2)))
}

func dft(n *node) function {
	inverse, oneSided, defaultAxis := n.flag("inverse"), n.flag("onesided"), -2
	if n.opset < 20 {
		defaultAxis, n.in = n.int("axis", 1), arity{1, 2}
	}
	return func(c *call) *Tensor {
		x := c.signal(2, anyRank)
		axis, err := layout.Axis(c.int(2, defaultAxis), x.Rank())
		check(err)
		need(axis < x.Rank()-1, "the axis is the last of %v, which holds the parts of each number", x.Shape())
		switch {
		case !inverse:
			return c.spectrum(x, axis, c.int(1, x.Dim(axis)), oneSided)
		case oneSided:
			opts := fft.Options{Lengths: []int{c.int(1, 2*(x.Dim(axis)-1))}}
			return opts.InverseReal(c.Scope, c.complex(x), axis).Unsqueeze(-1)
		default:
			return fft.Options{Lengths: []int{c.int(1, x.Dim(axis))}}.Inverse(c.Scope, c.complex(x), axis)
		}
	}
}

func stft(n *node) function {
	oneSided := n.flagOn("onesided")
	return func(c *call) *Tensor {
		x := c.ranked(0, 2, 3)
		if x.Rank() == 2 { // as PyTorch exports a real signal
			x = x.Unsqueeze(-1)
		} else {
			x = c.signal(3, 3)
		}
		size := x.Dim(1)
		if c.has(2) {
			size = c.ranked(2, 1, 1).Dim(0)
		}
		need(!c.has(2) || c.int(3, size) == size, "the window has %d weights, and a frame %d samples", size, c.int(3, size))
		size = c.int(3, size)
		frames := fft.Frames(c.Scope, x.Transpose(1, 2), size, c.int(1, 0))
		if c.has(2) {
			frames = c.Mul(frames, c.in(2))
		}
		return c.spectrum(valid(frames.Permute(0, 2, 3, 1)), 2, size, oneSided)
	}
}

// melWeightMatrix follows ONNX's reference, whose triangles have their corners on whole bins,
// and whose last ends one step short of the upper edge.
func melWeightMatrix(n *node) function {
	dt := n.dtype("output_datatype", dtype.F32)
	return func(c *call) *Tensor {
		const largest = 1 << 24
		bands, length, rate := c.int(0, 0), c.int(1, 0), c.int(2, 0)
		bins := length/2 + 1
		need(bands >= 0 && length > 0 && bands <= largest/bins && bins <= largest,
			"%d bands of a transform of %d points must make a matrix of at most %d weights", bands, length, largest)
		mel := func(hertz float64) float64 { return math.Log1p(hertz / 700) } // its factor cancels
		low, high := c.float(3, 0), c.float(4, 0)
		corners := make([]int, bands+2)
		for i := range corners {
			hertz := 700 * math.Expm1(mel(low)+(mel(high)-mel(low))*float64(i)/float64(len(corners)))
			bin := math.Floor(float64(length+1) * hertz / float64(rate))
			if !(rate > 0 && low <= high && 0 <= bin && bin <= float64(bins)) || i <= bands && int(bin) == bins {
				refuse(tensor.ErrArgument, "the edges at %v and %v Hz must ascend from 0 to half the sample rate of %d", low, high, rate)
			}
			corners[i] = int(bin)
		}
		weights := make([]float64, bins*bands)
		for band := range bands {
			left, peak, right := corners[band], corners[band+1], corners[band+2]
			for bin := left; bin < peak; bin++ {
				weights[bin*bands+band] = float64(bin-left) / float64(peak-left)
			}
			for bin := peak + 1; bin < right; bin++ {
				weights[bin*bands+band] = float64(right-bin) / float64(right-peak)
			}
			weights[peak*bands+band] = 1
		}
		return c.uploadFloats(weights, dt, bins, bands)
	}
}
