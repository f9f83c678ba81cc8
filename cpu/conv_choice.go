package cpu

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/gemm"
)

// The algorithms of a convolution, besides those of convBlockings.
const (
	pointwise    = "pointwise" // a 1×1 filter, as a matrix product
	channelsLast = "channels-last"
	winograd     = "winograd"
	largeFilters = "large-filters" // as in the gradient of another convolution's filters
)

const (
	// minFilters fills a panel of the weights.
	minFilters = 16

	// minPointwiseSide is the fewest channels and filters with which a 1×1 filter repays
	// a transposition of its input or output.
	minPointwiseSide = 64

	// Winograd's transforms are repaid by so many channels. Its weights are larger, and
	// that is repaid by so many pixels in an image, or by many if each call transforms them.
	winogradChannels    = 16
	winogradPixels      = 36
	eagerWinogradPixels = 600

	// Without constant weights the images are seldom channels-last. So many channels repay
	// their transposition too.
	eagerWinogradChannels = 32
)

// convNames lists the algorithms that can run a convolution, best guess first.
func convNames(op *ir.Op, kind ir.Conv) []string {
	var operands []operand
	for _, o := range slices.Concat(op.In, op.Out) {
		operands = append(operands, operand{Operand: o})
	}
	var names []string
	if asProduct(operands, kind) != nil {
		names = append(names, pointwise)
	}
	for _, b := range convBlockings {
		names = append(names, b.name)
	}
	offer := func(name string, isBest bool) {
		if isBest && op.In[1].Dims[filterAxis] >= minFilters && gemm.HasPanelKernel[float32]() {
			names = slices.Insert(names, 0, name)
		} else {
			names = append(names, name)
		}
	}
	if padsLittle(op, kind) {
		offer(channelsLast, suitsChannelsLast(op))
		if ones := [2]int{1, 1}; kind.AllowWinograd && imageSize(&op.In[1]) == [2]int{3, 3} && kind.Stride == ones && kind.Dilation == ones {
			offer(winograd, suitsWinograd(op))
		}
	}
	if suitsFilterGradient(op) {
		if op.In[1].Constant { // weights, which another algorithm packs once
			return append(names, largeFilters)
		}
		return slices.Insert(names, 0, largeFilters)
	}
	return names
}

// imageSize returns the sizes of the last two axes.
func imageSize(o *ir.Operand) [2]int { return [2]int{o.Dim(-2), o.Dim(-1)} }

// padsLittle reports whether a padded copy of the input is of a size with the input.
// Far-flung taps or strides can make it vast.
func padsLittle(op *ir.Op, kind ir.Conv) bool {
	const slack = 16
	padded, size := paddedSize(kind, &op.In[1], imageSize(&op.Out[0])), imageSize(&op.In[0])
	return padded[0] <= 2*size[0]+slack && padded[1] <= 2*size[1]+slack
}

func suitsChannelsLast(op *ir.Op) bool {
	x, weights, out := &op.In[0], &op.In[1], &op.Out[0]
	if imageSize(weights) != [2]int{1, 1} {
		return weights.Constant
	}
	isWide := min(weights.Dims[channelAxis], weights.Dims[filterAxis]) >= minPointwiseSide
	return weights.Constant && isWide && (x.Strides[channelAxis] == 1 || out.Strides[channelAxis] == 1)
}

func suitsWinograd(op *ir.Op) bool {
	weights, out := &op.In[1], &op.Out[0]
	pixels := out.Dims[yAxis] * out.Dims[xAxis]
	channels := weights.Dims[channelAxis]
	repaid := weights.Constant || out.Dims[imageAxis]*pixels >= eagerWinogradPixels && channels >= eagerWinogradChannels
	return repaid && pixels >= winogradPixels && channels >= winogradChannels
}
