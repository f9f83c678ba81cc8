package imaging

import (
	"image"
	"image/color"
	"slices"
)

// pixelOf converts a colour. One that is straight keeps its hue, however transparent it is.
func (f format) pixelOf(c color.Color) (p pixel) {
	switch c := c.(type) {
	case color.YCbCr:
		r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
		return f.pixelOf(color.NRGBA{r, g, b, 0xff})
	case color.NYCbCrA:
		r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
		return f.pixelOf(color.NRGBA{r, g, b, c.A})
	case color.CMYK: // which Pillow rounds, where package color truncates
		ink := pixel{0xff - uint32(c.C), 0xff - uint32(c.M), 0xff - uint32(c.Y), 0xff}
		p = ink.scaled(0xff-uint32(c.K), 0xff).widened()
	case color.NRGBA:
		return f.fromStraight(pixel{uint32(c.R), uint32(c.G), uint32(c.B), uint32(c.A)}.widened())
	case color.NRGBA64:
		return f.fromStraight(pixel{uint32(c.R), uint32(c.G), uint32(c.B), uint32(c.A)})
	default:
		if p.r, p.g, p.b, p.a = c.RGBA(); f.straight {
			p = p.unmultiplied(0xffff, p.a/2)
		}
	}
	return f.fromDeep(p)
}

// fromStraight converts a straight pixel of 16 bits.
func (f format) fromStraight(p pixel) pixel {
	if !f.straight {
		p = p.scaled(p.a, 0xffff)
	}
	return f.fromDeep(p)
}

// fromDeep rounds a pixel of 16 bits to the format's depth.
func (f format) fromDeep(p pixel) pixel {
	if f.deep {
		return p
	}
	return pixel{narrow(p.r), narrow(p.g), narrow(p.b), narrow(p.a)}
}

// narrow rounds a sample of 16 bits to 8.
func narrow(v uint32) uint32 { return (v + 0x80) / 0x101 }

func (p pixel) widened() pixel { return pixel{p.r * 0x101, p.g * 0x101, p.b * 0x101, p.a * 0x101} }

// scaled multiplies the colours by by/full, and rounds them.
func (p pixel) scaled(by, full uint32) pixel {
	return pixel{(p.r*by + full/2) / full, (p.g*by + full/2) / full, (p.b*by + full/2) / full, p.a}
}

// unmultiplied divides the colours by alpha. A bias of half of alpha rounds them, and 0 truncates.
func (p pixel) unmultiplied(full, bias uint32) pixel {
	if p.a == 0 || p.a == full {
		return p
	}
	divide := func(c uint32) uint32 { return min((c*full+bias)/p.a, full) }
	return pixel{divide(p.r), divide(p.g), divide(p.b), p.a}
}

// withinAlpha makes a premultiplied pixel valid: package image misreads a colour above its alpha.
func (p pixel) withinAlpha() pixel { return pixel{min(p.r, p.a), min(p.g, p.a), min(p.b, p.a), p.a} }

// pixelsOf reads an image through its interface, from (0, 0).
func pixelsOf(img image.Image, f format) func(x, y int) pixel {
	origin := img.Bounds().Min
	if ycc, ok := img.(*image.YCbCr); ok { // as most JPEGs are, and At would allocate
		return func(x, y int) pixel {
			c := ycc.YCbCrAt(origin.X+x, origin.Y+y)
			r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
			return pixel{uint32(r), uint32(g), uint32(b), 0xff}
		}
	}
	return func(x, y int) pixel { return f.pixelOf(img.At(origin.X+x, origin.Y+y)) }
}

func paletteFormat(palette color.Palette) format {
	shallow, deep := format{straight: true}, format{straight: true, deep: true}
	if slices.ContainsFunc(palette, func(c color.Color) bool { return c != nil && shallow.pixelOf(c).widened() != deep.pixelOf(c) }) {
		return deep
	}
	return shallow
}

// lookUp replaces each index of an image with its colour.
func lookUp(img *image.Paletted, f format) (*raster, error) {
	size := img.Rect.Size()
	if err := checkPix(img.Pix, img.Stride, size.X, size.Y); err != nil {
		return nil, err
	}
	for y := range size.Y {
		if index := int(slices.Max(img.Pix[y*img.Stride:][:size.X])); index >= len(img.Palette) {
			return nil, argumentError("the image has the index %d, and a palette of %d colours", index, len(img.Palette))
		}
	}
	colors := make([]pixel, len(img.Palette))
	for i, c := range img.Palette {
		if c == nil {
			return nil, argumentError("colour %d of the image's palette is nil", i)
		}
		colors[i] = f.pixelOf(c)
	}
	return generate(f, size, func(x, y int) pixel { return colors[img.Pix[y*img.Stride+x]] }), nil
}

// withAlpha returns r in four samples, whose colours are straight or premultiplied.
func (r *raster) withAlpha(straight bool) *raster {
	to, full := format{deep: r.deep, straight: straight}, r.full()
	switch {
	case r.gray:
		return r.convert(to, func(p pixel) pixel { return p })
	case r.straight == straight || r.opaque():
		return &raster{to, r.size, r.pix, r.stride}
	case straight:
		return r.convert(to, func(p pixel) pixel { return p.unmultiplied(full, p.a/2) })
	default:
		return r.convert(to, func(p pixel) pixel { return p.scaled(p.a, full) })
	}
}

// over returns r as it shows over a background, of which the alpha is ignored.
func (r *raster) over(background color.Color) *raster {
	if r.opaque() {
		return r
	}
	full, under := r.full(), format{deep: r.deep, straight: true}.pixelOf(background)
	return r.convert(format{deep: r.deep}, func(p pixel) pixel {
		weight := p.a
		if !r.straight {
			p, weight = p.withinAlpha(), full
		}
		blend := func(c, under uint32) uint32 { return (c*weight + under*(full-p.a) + full/2) / full }
		return pixel{blend(p.r, under.r), blend(p.g, under.g), blend(p.b, under.b), full}
	})
}

// luma returns an opaque raster in gray, by the weights of ITU-R BT.601.
func (r *raster) luma() *raster {
	if r.gray {
		return r
	}
	return r.convert(format{gray: true, deep: r.deep}, func(p pixel) pixel {
		return pixel{r: (19595*p.r + 38470*p.g + 7471*p.b + 1<<15) >> 16}
	})
}
