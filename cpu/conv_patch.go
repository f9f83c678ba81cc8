package cpu

import (
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
)

// A convIndex is a position in a convolution's input or output.
type convIndex [xAxis + 1]int

// A patcher makes patches. A patch is a padded copy, in a wide dtype, of the
// input under a tile of outputs, for one block of channels. Its rows are pitch
// apart. With outputs also numbered y·pitch + x, what one tap of one channel
// sees is a contiguous run of the patch.
type patcher struct {
	x            operand
	down, across convAxis
	pitch        int
	hasPadding   bool
	channels     int     // in a block
	planeSize    int     // entries in one phase of one channel
	size         int     // entries in a patch, with room to read past its last run
	starts       []int32 // of the runs: by channel, then by tap

	widen  loop // for a narrow input, which is first copied as it is
	narrow area[byte]
}

// vectorLength is the multiple to which runs are rounded up.
const vectorLength = 8

// newPatcher plans for a filter of so many taps, and for tiles of about so many of the outputs' pixels.
func newPatcher(x operand, window ir.Window, taps, outputs [2]int, pixels, channels int) *patcher {
	p := &patcher{x: x, channels: channels}
	along := func(i, span int) convAxis {
		return newConvAxis(x.Dims[yAxis+i], outputs[i], taps[i], window.Stride[i], window.Dilation[i], window.Pad[i], evenPart(outputs[i], span))
	}
	p.across = along(1, pixels)
	p.pitch = p.across.span + p.across.halo - p.across.sharedPadding()
	p.down = along(0, max(pixels/p.pitch, 1))
	p.hasPadding = p.down.isPadded() || p.across.isPadded()
	p.planeSize = (p.down.span + p.down.halo) * p.pitch
	p.size = intmath.RoundUp(p.planeStart(channels, 0, 0)+p.across.halo+vectorLength, 2*vectorLength)
	for channel := range channels {
		for _, y := range p.down.taps {
			for _, x := range p.across.taps {
				p.starts = append(p.starts, int32(p.planeStart(channel, y.phase, x.phase)+y.shift*p.pitch+x.shift))
			}
		}
	}
	return p
}

// evenPart returns the size of the fewest equal parts of n that are at most limit.
func evenPart(n, limit int) int { return intmath.CeilDiv(n, intmath.CeilDiv(n, limit)) }

func (p *patcher) planWidening(k *kernel, wide dtype.DType) {
	if p.x.DType != wide {
		p.widen, p.narrow = widenLoop(p.x.DType), reserve[byte](k, p.size*p.x.DType.Size())
	}
}

func (p *patcher) planeStart(channel, yPhase, xPhase int) int {
	return ((channel*len(p.down.offsets)+yPhase)*len(p.across.offsets) + xPhase) * p.planeSize
}

// tiles returns the number of tiles in all images and groups.
func (p *patcher) tiles() int {
	return p.x.Dims[imageAxis] * p.x.Dims[groupAxis] * p.down.tiles() * p.across.tiles()
}

// blocks returns the number of patches that a tile has.
func (p *patcher) blocks() int { return intmath.CeilDiv(p.x.Dims[channelAxis], p.channels) }

// corner returns the first output of a tile.
func (p *patcher) corner(tile int) (at convIndex) {
	at[xAxis], tile = tile%p.across.tiles()*p.across.span, tile/p.across.tiles()
	at[yAxis], tile = tile%p.down.tiles()*p.down.span, tile/p.down.tiles()
	at[groupAxis], at[imageAxis] = tile%p.x.Dims[groupAxis], tile/p.x.Dims[groupAxis]
	return at
}

// fill makes the patch of one block for the tile at a corner. If dst already
// holds another of that tile's, padded says so: the padding is the same.
func (p *patcher) fill(w *worker, dst unsafe.Pointer, corner *convIndex, block int, padded bool) {
	copied := dst
	if p.widen != nil {
		copied = p.narrow.base(w)
	}
	if !padded && p.hasPadding {
		clear(elements[byte](copied, p.size*p.x.DType.Size()))
	}
	at := *corner
	at[channelAxis] = block * p.channels
	for yPhase := range p.down.offsets {
		for xPhase := range p.across.offsets {
			p.copyPhase(w, copied, at, yPhase, xPhase)
		}
	}
	if p.widen != nil {
		p.widen(dst, copied, nil, nil, p.size)
	}
}

// copyPhase copies what lies inside the input of one phase of each channel.
func (p *patcher) copyPhase(w *worker, patch unsafe.Pointer, at convIndex, yPhase, xPhase int) {
	var top, bottom, left, right int
	top, bottom, at[yAxis] = p.down.inside(yPhase, at[yAxis], p.down.span+p.down.halo)
	left, right, at[xAxis] = p.across.inside(xPhase, at[xAxis], p.pitch)
	if top == bottom || left == right {
		return
	}
	src := p.x.plane(w.launch, yAxis, xAxis, &at)
	src.rowStride *= p.down.stride
	src.colStride *= p.across.stride
	dst := grid{patch, src.size, p.planeStart(0, yPhase, xPhase) + top*p.pitch + left, p.pitch, 1}
	planes, dstStep, srcStep := min(p.channels, p.x.Dims[channelAxis]-at[channelAxis]), p.planeStart(1, 0, 0), p.x.Strides[channelAxis]
	rows := bottom - top
	// A row of every channel is copied at once if channels are last, which makes it
	// a transposition, or if planes are tiny, which makes fewer calls.
	if planes >= minRun && (abs(srcStep) < abs(p.x.Strides[xAxis]) || rows < planes && right-left < minShuffle) {
		planes, rows = rows, planes
		dstStep, dst.rowStride = dst.rowStride, dstStep
		srcStep, src.rowStride = src.rowStride, srcStep
	}
	for range planes {
		copyGrid(&dst, &src, rows, right-left)
		dst.position += dstStep
		src.position += srcStep
	}
}
