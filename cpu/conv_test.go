package cpu

import (
	"math"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
)

// A window is a filter's geometry over planes of given sizes.
type window struct {
	ir.Window
	in, size, out [2]int
}

func (f *fixture) window(limit int) (w window) {
	pointwise := f.IntN(4) == 0
	for i, size := range f.shape(2, limit) {
		w.in[i], w.size[i], w.Stride[i], w.Dilation[i] = size, 1, pick(f, 1, 1, 2, 3), pick(f, 1, 1, 2, 40)
		if !pointwise {
			w.size[i], w.Pad[i] = pick(f, 1, 2, 3, 3, 5), pick(f, 0, 1, 1, 2, 5, -1)
		}
		room := size + 2*w.Pad[i] - (w.size[i]-1)*w.Dilation[i] - 1
		w.out[i] = max(room/w.Stride[i]+pick(f, 1, 1, 1, 2), 1)
	}
	return w
}

// eachTap calls f with each tap of an output pixel that lies inside the input.
func (w *window) eachTap(pixel int, f func(tap, input int)) {
	for tap := range w.size[0] * w.size[1] {
		y := pixel/w.out[1]*w.Stride[0] + tap/w.size[1]*w.Dilation[0] - w.Pad[0]
		x := pixel%w.out[1]*w.Stride[1] + tap%w.size[1]*w.Dilation[1] - w.Pad[1]
		if y >= 0 && y < w.in[0] && x >= 0 && x < w.in[1] {
			f(tap, y*w.in[1]+x)
		}
	}
}

func TestConvAnyGeometry(t *testing.T) {
	fuzz(t, 250, func(f *fixture) {
		d, images, groups, sizes := pick(f, dtype.F32, dtype.F32, dtype.F16, dtype.F64), pick(f, 1, 1, 2), pick(f, 1, 1, 2), f.shape(2, 150)
		channels, filters := sizes[0], sizes[1]
		f.expectConv(d, images, groups, channels, filters, f.window(min(6000/channels/filters, 2500)))
	})
}

// With few small whole numbers, Winograd's halves and quarters are exact too.
func TestConvOfManyChannels(t *testing.T) {
	fuzz(t, 25, func(f *fixture) {
		sizes := pick(f, [3]int{3, 70, 150}, [3]int{20, 17, 150}, [3]int{9, 9, 1500}, [3]int{200, 8, 50}, [3]int{600, 3, 16}, [3]int{64, 80, 9})
		w := window{Window: ir.Window{Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}}, size: [2]int{3, 3}}
		for i, size := range f.shape(2, sizes[2]) {
			w.in[i], w.Pad[i] = size, pick(f, 0, 1, 1, 2)
			w.out[i] = max(size+2*w.Pad[i]-2, 1)
		}
		f.expectConv(pick(f, dtype.F32, dtype.F32, dtype.F16, dtype.F64), pick(f, 1, 1, 2), pick(f, 1, 1, 2), sizes[0], sizes[1], w)
	})
}

func (f *fixture) expectConv(d dtype.DType, images, groups, channels, filters int, w window) {
	f.Helper()
	x := f.input(d, -3, 3, images, groups, channels, w.in[0], w.in[1])
	weights := f.input(d, -3, 3, groups, filters, channels, w.size[0], w.size[1])
	xs, ws, pixels := x.values(), weights.values(), w.out[0]*w.out[1]
	sums := make([]float64, images*groups*filters*pixels)
	for i := range sums {
		plane, filter := i/pixels/filters, i/pixels%(groups*filters)
		w.eachTap(i%pixels, func(tap, input int) {
			for c := range channels {
				sums[i] += xs[(plane*channels+c)*w.in[0]*w.in[1]+input] * ws[(filter*channels+c)*w.size[0]*w.size[1]+tap]
			}
		})
	}
	f.expectSums(sums, ir.Conv{Window: w.Window, AllowWinograd: true}, x, weights, []int{images, groups, filters, w.out[0], w.out[1]})
}

func TestPoolAnyGeometry(t *testing.T) {
	fuzz(t, 300, func(f *fixture) {
		d, planes, w := pick(f, dtype.F32, dtype.F64), 1+f.IntN(3), f.window(3000)
		if f.IntN(10) == 0 {
			w.size, w.out, w.Dilation, w.Pad = w.in, [2]int{1, 1}, [2]int{1, 1}, [2]int{0, f.IntN(2)} // all of the plane, or nearly
		}
		kind := ir.Pool{Window: w.Window, Size: w.size, Fold: pick(f, ir.FoldSum, ir.FoldMax)}
		x, pixels := f.input(d, -99, 99, planes, w.in[0], w.in[1]), w.out[0]*w.out[1]
		if w.in[0]*w.in[1] < 500 && f.IntN(2) == 0 { // channels last
			planes += minRun
			x = f.input(d, -99, 99, w.in[0]*w.in[1]*planes)
			x.Layout, _ = x.Reshape(w.in[0], w.in[1], planes)
			x.Layout, _ = x.Permute(2, 0, 1)
		}
		x.set(f.IntN(x.Len()), math.NaN())
		xs, want := x.values(), make([]float64, planes*pixels)
		for i := range want {
			taps := []float64{0}
			if kind.Fold == ir.FoldMax {
				taps[0] = math.Inf(-1)
			}
			w.eachTap(i%pixels, func(_, input int) { taps = append(taps, xs[i/pixels*w.in[0]*w.in[1]+input]) })
			want[i] = plainReduce(kind.Fold, taps)
		}
		f.expect(want, 0, &ir.Op{Kind: kind}, x, f.output(d, planes, w.out[0], w.out[1]))
	})
}
