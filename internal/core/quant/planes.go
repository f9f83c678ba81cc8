package quant

import "github.com/weftgpu/weft/internal/core/intmath"

// Planes is WebGPU's Order. A band is one row. It has a plane for each field of the
// format, in GGUF's order, with that field of every block. Each plane is padded to
// PlaneAlign bytes, so a shader can read any in whole words or vectors.
type Planes struct {
	Format  Format
	Columns int
}

// PlaneAlign is the size of a vec4<u32>.
const PlaneAlign = 16

// BandRows implements Order.
func (Planes) BandRows() int { return 1 }

// BandBytes implements Order.
func (p Planes) BandBytes() (size int) {
	for _, f := range formats[p.Format].fields {
		size += p.planeBytes(f)
	}
	return size
}

func (p Planes) planeBytes(f field) int {
	return intmath.RoundUp(p.Columns/p.Format.BlockLen()*f.size, PlaneAlign)
}

// Put implements Order.
func (p Planes) Put(band []byte, _ int, row []byte) {
	p.eachField(band, row, func(inPlane, plain []byte) { copy(inPlane, plain) })
}

// Get implements Order.
func (p Planes) Get(band []byte, _ int, row []byte) {
	p.eachField(band, row, func(inPlane, plain []byte) { copy(plain, inPlane) })
}

// eachField visits each field of each block of a row, and its place in the band.
func (p Planes) eachField(band, row []byte, visit func(inPlane, plain []byte)) {
	blocks, size := p.Columns/p.Format.BlockLen(), p.Format.BlockBytes()
	for _, f := range formats[p.Format].fields {
		for b := range blocks {
			visit(band[b*f.size:][:f.size], row[b*size:][:f.size])
		}
		band, row = band[p.planeBytes(f):], row[f.size:]
	}
}
