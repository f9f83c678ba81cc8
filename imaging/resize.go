package imaging

import (
	"image"

	"github.com/weftgpu/weft/internal/core/engine"
)

// Resize returns a new image of the given width and height, with the pixels that Pillow's resize
// gives. Colours are weighted by their alpha, so those of transparent pixels do not bleed.
//
// The result keeps the image's depth and its kind of alpha, and a gray image stays gray. One with a
// palette, or in YCbCr or CMYK, is resized in RGB.
func Resize(img image.Image, size image.Point, filter Filter) (image.Image, error) {
	r, err := rasterOf(img)
	if err = firstError(err, checkSize("the new size", size), filter.check()); err != nil {
		return nil, engine.Blame("imaging.Resize", err)
	}
	whole := image.Rectangle{Max: size}
	if size == r.size {
		return r.crop(whole).image(), nil
	}
	return r.resize(size, whole, filter).image(), nil
}

// Crop returns a copy of the part of an image in a rectangle, which is in the image's own
// coordinates. As in Pillow, what lies outside the image is transparent, or black in a gray image.
// The result's type is chosen as by [Resize].
func Crop(img image.Image, part image.Rectangle) (image.Image, error) {
	r, err := rasterOf(img)
	if err = firstError(err, checkSize("the rectangle", part.Size())); err != nil {
		return nil, engine.Blame("imaging.Crop", err)
	}
	return r.crop(part.Sub(img.Bounds().Min)).image(), nil
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// crop returns a new raster, with zeros where the rectangle lies outside r.
func (r *raster) crop(part image.Rectangle) *raster {
	out := newRaster(r.format, part.Size())
	if inside := part.Intersect(image.Rectangle{Max: r.size}); !inside.Empty() {
		out.paste(r.view(inside), inside.Min.Sub(part.Min))
	}
	return out
}

// resize returns a part of what r would be at another size. It computes nothing else, so the middle
// of a long strip costs no more than a square.
func (r *raster) resize(size image.Point, part image.Rectangle, filter Filter) *raster {
	switch {
	case size == r.size:
		return r.view(part)
	case filter == Nearest:
		columns := nearestPixels(r.size.X, size.X, part.Min.X, part.Max.X, r.deep)
		rows := nearestPixels(r.size.Y, size.Y, part.Min.Y, part.Max.Y, r.deep)
		return generate(r.format, part.Size(), func(x, y int) pixel { return r.pixel(r.row(rows[y]), columns[x]) })
	case r.opaque():
		return r.filter(size, part, filter)
	case r.straight:
		full := r.full()
		return r.withAlpha(false).filter(size, part, filter).convert(r.format, func(p pixel) pixel { return p.unmultiplied(full, 0) })
	default:
		return r.filter(size, part, filter).convert(r.format, pixel.withinAlpha) // a filter may overshoot
	}
}

// filter is resize for a filter with weights, which it applies to each sample alike.
func (r *raster) filter(size image.Point, part image.Rectangle, filter Filter) *raster {
	// Each pass rounds, so their order shows in the result. This is Pillow's rule for it.
	shrinkage := r.size.Sub(size)
	downFirst := shrinkage.Y > 0 && shrinkage.Y > 2*shrinkage.X

	var columns, rows []window
	start, span := part.Min, part.Size()
	if size.X != r.size.X {
		columns, start.X, span.X = filter.windows(r.size.X, size.X, part.Min.X, part.Max.X)
	}
	if size.Y != r.size.Y {
		rows, start.Y, span.Y = filter.windows(r.size.Y, size.Y, part.Min.Y, part.Max.Y)
	}
	source := r.view(image.Rectangle{start, start.Add(span)})
	if downFirst {
		return source.filterDown(rows).filterAcross(columns)
	}
	return source.filterAcross(columns).filterDown(rows)
}

// filterAcross returns a column for each window, or r if there are none.
func (r *raster) filterAcross(windows []window) *raster {
	if windows == nil {
		return r
	}
	out, n := newRaster(r.format, image.Pt(len(windows), r.size.Y)), r.samples()
	for y := range r.size.Y {
		src, dst := r.row(y), out.row(y)
		for x := range windows {
			switch w := &windows[x]; {
			case r.deep:
				for c := range n {
					r.setSample(dst, n*x+c, averageDeep(src[2*(n*w.start+c):], 2*n, w.weights))
				}
			case r.gray:
				dst[x] = averageGray(src[w.start:], w.fixed)
			default:
				*(*[4]uint8)(dst[4*x:]) = averageColor(src[4*w.start:], w.fixed)
			}
		}
	}
	return out
}

// filterDown returns a row for each window, or r if there are none.
func (r *raster) filterDown(windows []window) *raster {
	if windows == nil {
		return r
	}
	out := newRaster(r.format, image.Pt(r.size.X, len(windows)))
	sums := make([]int32, r.size.X*r.samples())
	for y, w := range windows {
		dst := out.row(y)
		if r.deep {
			for i := range sums {
				r.setSample(dst, i, averageDeep(r.pix[w.start*r.stride+2*i:], r.stride, w.weights))
			}
			continue
		}
		clear(sums)
		for j, weight := range w.fixed {
			for i, v := range r.row(w.start + j)[:len(sums)] {
				sums[i] += weight * int32(v)
			}
		}
		for i, sum := range sums {
			dst[i] = roundFixed(sum)
		}
	}
	return out
}

func roundFixed(sum int32) uint8 {
	return uint8(min(max((sum+1<<(weightBits-1))>>weightBits, 0), 0xff))
}

func averageGray(src []uint8, weights []int32) uint8 {
	var sum int32
	for j, v := range src[:len(weights)] {
		sum += weights[j] * int32(v)
	}
	return roundFixed(sum)
}

func averageColor(src []uint8, weights []int32) [4]uint8 {
	var r, g, b, a int32
	for j, weight := range weights {
		p := (*[4]uint8)(src[4*j : 4*j+4])
		r += weight * int32(p[0])
		g += weight * int32(p[1])
		b += weight * int32(p[2])
		a += weight * int32(p[3])
	}
	return [4]uint8{roundFixed(r), roundFixed(g), roundFixed(b), roundFixed(a)}
}

// averageDeep averages 16-bit samples that lie step bytes apart.
func averageDeep(src []uint8, step int, weights []float64) uint32 {
	sum := 0.0
	for j, weight := range weights {
		sum += float64(weight * float64(format{deep: true}.sample(src[j*step:], 0)))
	}
	return uint32(min(max(sum+0.5, 0), 0xffff))
}
