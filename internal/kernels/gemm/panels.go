package gemm

import (
	"unsafe"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// Panels hold a matrix in the order in which a kernel reads it. A panel is
// [PanelWidth] columns, as many as a tile has, with one row right after another.
// The last panel is padded with zeros.
type Panels[T Number] struct {
	Data   []T
	Stride int // from panel to panel
}

// PanelWidth returns how many columns a panel has.
func PanelWidth[T Number]() int { return tileLines * cacheLine / sizeOf[T]() }

// tileLines is how many cache lines wide the kernels' tiles are.
var tileLines = func() int {
	if simd.Wide() {
		return 4
	}
	return 1
}()

// HasPanelKernel reports whether panels are multiplied in assembly. If not, they
// are not worth packing.
func HasPanelKernel[T Number]() bool { return kernelsOf[T]().panels != nil }

// panelStride is an odd number of cache lines, so that the pieces of one row fall
// evenly into a cache's sets.
func panelStride[T Number](rows int) int { return (rows*tileLines | 1) * cacheLine / sizeOf[T]() }

// PanelsLen returns how many elements the panels of a matrix take.
func PanelsLen[T Number](rows, cols int) int {
	return intmath.CeilDiv(cols, PanelWidth[T]()) * panelStride[T](rows)
}

// NewPanels returns the panels in data of a matrix with so many rows.
func NewPanels[T Number](data []T, rows int) Panels[T] { return Panels[T]{data, panelStride[T](rows)} }

// From returns the part of p that starts at element (i, j), where a panel starts.
func (p Panels[T]) From(i, j int) Panels[T] {
	return Panels[T]{p.Data[i*PanelWidth[T]()+j/PanelWidth[T]()*p.Stride:], p.Stride}
}

// Pack copies the first rows and columns of src to p.
func (p Panels[T]) Pack(src Matrix[T], rows, cols int) {
	width, done := PanelWidth[T](), 0
	if kernel := kernelsOf[T]().packPanels; kernel != nil && src.inRows() && rows > 0 && cols >= width {
		done = cols / width * width
		p.check(rows, done)
		kernel(p.Data, p.Stride, block(src.Data, src.Offset, src.RowStride, rows, done), src.RowStride, rows, done/width)
	}
	for ; done < cols; done += width {
		panel := p.From(0, done).Data[:rows*width]
		if cols-done < width {
			clear(panel)
		}
		Copy(Matrix[T]{Data: panel, RowStride: width, ColStride: 1}, src.From(0, done), rows, min(width, cols-done))
	}
}

// check panics unless p has so many rows and columns. Kernels check no bounds.
func (p Panels[T]) check(rows, cols int) {
	_ = block(p.Data, 0, p.Stride, intmath.CeilDiv(cols, PanelWidth[T]()), rows*PanelWidth[T]())
}

// A lookahead is memory that a panel kernel prefetches while it works.
type lookahead struct {
	start  uintptr // which need not be valid
	pace   int     // bytes for every two cache lines of a panel
	stride int     // bytes from where one panel starts to where the next does
}

// skip returns the argument of that name for a kernel with so many runs of k steps.
func (l lookahead) skip(k, runs int) int { return l.stride - k/4*runs*2*tileLines*l.pace }

func addressOf[T any](s []T, i int) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(s))) + uintptr(i*sizeOf[T]())
}

// alongRows returns the lookahead that fetches a row of a for each panel.
func alongRows[T any](a []T, first, lda int) lookahead {
	return lookahead{addressOf(a, first), 2 * sizeOf[T]() / tileLines, lda * sizeOf[T]()}
}

// share returns the lookahead for the strip that starts at one of m rows. Together
// the strips fetch k rows of each panel, from a distance past the start of p.
func (p Panels[T]) share(distance, k, row, m int) lookahead {
	pace := min(intmath.CeilDiv(2*cacheLine*stripRows, m), cacheLine)
	return lookahead{addressOf(p.Data, distance+k*row/m*PanelWidth[T]()), pace, p.Stride * sizeOf[T]()}
}
