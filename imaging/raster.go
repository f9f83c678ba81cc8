package imaging

import (
	"encoding/binary"
	"image"
	"image/color"

	"github.com/weftgpu/weft/internal/core/engine"
)

// The limits of an image. They are above the largest photographs, and keep a small file or a
// mistaken size from using up the host's memory.
const (
	maxSide   = 1 << 24
	maxPixels = 1 << 28
)

func argumentError(format string, args ...any) error {
	return engine.Errorf(engine.ErrArgument, format, args...)
}

func checkSize(what string, size image.Point) error {
	if min(size.X, size.Y) < 1 || max(size.X, size.Y) > maxSide || size.X > maxPixels/size.Y {
		return argumentError("%s is %d×%d, and must have 1 to %d pixels, and at most %d on a side", what, size.X, size.Y, maxPixels, maxSide)
	}
	return nil
}

// A format is the way that one of package image's types stores a pixel. The zero value is image.RGBA's.
type format struct {
	gray     bool // one sample, and not red, green, blue and alpha
	deep     bool // 16 bits a sample, big-endian, and not 8
	straight bool // the colours are not multiplied by alpha
}

func (f format) samples() int {
	if f.gray {
		return 1
	}
	return 4
}

func (f format) pixelBytes() int {
	if f.deep {
		return 2 * f.samples()
	}
	return f.samples()
}

// full returns the greatest value of a sample.
func (f format) full() uint32 {
	if f.deep {
		return 0xffff
	}
	return 0xff
}

// A raster is pixels in one of the formats. It may share the memory of a caller's image, so only
// a new one is ever written to.
type raster struct {
	format
	size   image.Point
	pix    []uint8
	stride int
}

func newRaster(f format, size image.Point) *raster {
	stride := size.X * f.pixelBytes()
	return &raster{f, size, make([]uint8, stride*size.Y), stride}
}

func (r *raster) row(y int) []uint8 { return r.pix[y*r.stride:][:r.size.X*r.pixelBytes()] }

// view returns the part of r in a rectangle that is not empty, and lies within it.
func (r *raster) view(part image.Rectangle) *raster {
	return &raster{r.format, part.Size(), r.pix[part.Min.Y*r.stride+part.Min.X*r.pixelBytes():], r.stride}
}

// paste copies src, which has r's format and fits, to a place in r.
func (r *raster) paste(src *raster, at image.Point) {
	for y := range src.size.Y {
		copy(r.row(at.Y + y)[at.X*r.pixelBytes():], src.row(y))
	}
}

// A pixel is red, green, blue and alpha, on the scale of its raster's format.
type pixel struct{ r, g, b, a uint32 }

// sample returns the i'th sample of a row.
func (f format) sample(row []uint8, i int) uint32 {
	if f.deep {
		return uint32(binary.BigEndian.Uint16(row[2*i:]))
	}
	return uint32(row[i])
}

func (f format) setSample(row []uint8, i int, v uint32) {
	if f.deep {
		binary.BigEndian.PutUint16(row[2*i:], uint16(v))
	} else {
		row[i] = uint8(v)
	}
}

func (f format) pixel(row []uint8, x int) pixel {
	if f.gray {
		v := f.sample(row, x)
		return pixel{v, v, v, f.full()}
	}
	return pixel{f.sample(row, 4*x), f.sample(row, 4*x+1), f.sample(row, 4*x+2), f.sample(row, 4*x+3)}
}

// setPixel stores p, or only its red if the format is gray.
func (f format) setPixel(row []uint8, x int, p pixel) {
	if f.gray {
		f.setSample(row, x, p.r)
		return
	}
	f.setSample(row, 4*x, p.r)
	f.setSample(row, 4*x+1, p.g)
	f.setSample(row, 4*x+2, p.b)
	f.setSample(row, 4*x+3, p.a)
}

// generate returns a new raster of the pixels that at gives.
func generate(f format, size image.Point, at func(x, y int) pixel) *raster {
	out := newRaster(f, size)
	for y := range size.Y {
		row := out.row(y)
		for x := range size.X {
			f.setPixel(row, x, at(x, y))
		}
	}
	return out
}

// convert returns a new raster of r's pixels, each changed by a function.
func (r *raster) convert(to format, change func(pixel) pixel) *raster {
	return generate(to, r.size, func(x, y int) pixel { return change(r.pixel(r.pix[y*r.stride:], x)) })
}

// image returns an image that shares r's memory.
func (r *raster) image() image.Image {
	bounds := image.Rectangle{Max: r.size}
	switch {
	case r.gray && r.deep:
		return &image.Gray16{Pix: r.pix, Stride: r.stride, Rect: bounds}
	case r.gray:
		return &image.Gray{Pix: r.pix, Stride: r.stride, Rect: bounds}
	case r.straight && r.deep:
		return &image.NRGBA64{Pix: r.pix, Stride: r.stride, Rect: bounds}
	case r.straight:
		return &image.NRGBA{Pix: r.pix, Stride: r.stride, Rect: bounds}
	case r.deep:
		return &image.RGBA64{Pix: r.pix, Stride: r.stride, Rect: bounds}
	default:
		return &image.RGBA{Pix: r.pix, Stride: r.stride, Rect: bounds}
	}
}

func (r *raster) opaque() bool { return r.image().(interface{ Opaque() bool }).Opaque() }

// rasterOf returns an image's pixels, in the format that loses nothing of them.
func rasterOf(img image.Image) (*raster, error) {
	if err := engine.NotNil("image", img); err != nil {
		return nil, err
	}
	size := img.Bounds().Size()
	if err := checkSize("the image", size); err != nil {
		return nil, err
	}
	r := &raster{format: formatOf(img.ColorModel()), size: size}
	switch img := img.(type) {
	case *image.Gray:
		r.pix, r.stride = img.Pix, img.Stride
	case *image.Gray16:
		r.pix, r.stride = img.Pix, img.Stride
	case *image.RGBA:
		r.pix, r.stride = img.Pix, img.Stride
	case *image.RGBA64:
		r.pix, r.stride = img.Pix, img.Stride
	case *image.NRGBA:
		r.pix, r.stride = img.Pix, img.Stride
	case *image.NRGBA64:
		r.pix, r.stride = img.Pix, img.Stride
	case *image.Paletted:
		return lookUp(img, r.format)
	default:
		return generate(r.format, size, pixelsOf(img, r.format)), nil
	}
	return r, checkPix(r.pix, r.stride, size.X*r.pixelBytes(), size.Y)
}

// checkPix checks the fields of an image that may have been put together by hand.
func checkPix(pix []uint8, stride, rowBytes, rows int) error {
	if stride < rowBytes || len(pix) < rowBytes || (len(pix)-rowBytes)/stride < rows-1 {
		return argumentError("the image's Pix of %d bytes and Stride of %d do not hold %d rows of %d bytes", len(pix), stride, rows, rowBytes)
	}
	return nil
}

func formatOf(model color.Model) format {
	switch model {
	case color.GrayModel:
		return format{gray: true}
	case color.Gray16Model:
		return format{gray: true, deep: true}
	case color.RGBAModel, color.YCbCrModel, color.CMYKModel, color.AlphaModel:
		return format{}
	case color.NRGBAModel, color.NYCbCrAModel:
		return format{straight: true}
	case color.NRGBA64Model:
		return format{straight: true, deep: true}
	}
	if palette, ok := model.(color.Palette); ok {
		return paletteFormat(palette)
	}
	return format{deep: true}
}
