package resnet

import (
	"image"
	"image/color"
	"image/draw"
)

// A raster is a strided view of RGB pixels, so that turning it copies nothing.
type raster struct {
	pix            []uint8
	width, height  int
	origin, dx, dy int
}

func newRaster(width, height int) raster {
	return raster{pix: make([]uint8, 3*width*height), width: width, height: height, dx: 3, dy: 3 * width}
}

func (p *raster) at(x, y int) *[3]uint8 { return (*[3]uint8)(p.pix[p.origin+x*p.dx+y*p.dy:]) }

func (p raster) transpose() raster {
	p.width, p.height, p.dx, p.dy = p.height, p.width, p.dy, p.dx
	return p
}

func (p raster) mirror() raster {
	p.origin, p.dx = p.origin+(p.width-1)*p.dx, -p.dx
	return p
}

func (p raster) flip() raster { return p.transpose().mirror().transpose() }

func overWhite(picture image.Image) raster {
	if ycc, ok := picture.(*image.YCbCr); ok {
		switch ycc.SubsampleRatio {
		case image.YCbCrSubsampleRatio420:
			return smoothChroma(ycc, 2)
		case image.YCbCrSubsampleRatio422:
			return smoothChroma(ycc, 1)
		}
	}
	rgba := image.NewRGBA(picture.Bounds())
	draw.Draw(rgba, rgba.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(rgba, rgba.Rect, picture, rgba.Rect.Min, draw.Over)
	return raster{pix: rgba.Pix, width: rgba.Rect.Dx(), height: rgba.Rect.Dy(), dx: 4, dy: rgba.Stride}
}

// smoothChroma converts a JPEG whose colour samples each cover two columns and
// the given number of rows. It interpolates them as libjpeg does, where package
// image would repeat them, which is enough to reorder close classes.
func smoothChroma(ycc *image.YCbCr, rows int) raster {
	p := newRaster(ycc.Rect.Dx(), ycc.Rect.Dy())
	for y := range p.height {
		farY := y
		if rows == 2 {
			farY = otherSample(y, p.height)
		}
		near, far := y/rows*ycc.CStride, farY/rows*ycc.CStride
		for x := range p.width {
			nearX, farX := x/2, otherSample(x, p.width)/2
			blend := func(c []uint8) uint8 {
				return uint8((9*int(c[near+nearX]) + 3*int(c[near+farX]) + 3*int(c[far+nearX]) + int(c[far+farX]) + 8 - x%2) / 16)
			}
			rgb := p.at(x, y)
			rgb[0], rgb[1], rgb[2] = color.YCbCrToRGB(ycc.Y[y*ycc.YStride+x], blend(ycc.Cb), blend(ycc.Cr))
		}
	}
	return p
}

// otherSample returns the pixel beside i that lies under the next colour sample.
func otherSample(i, n int) int { return min(max(i+i%2*2-1, 0), n-1) }
