package gemm

import (
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// BytePanels hold an I8 matrix that is packed ahead, as [Panels] of pairs or of quads.
// See pairs.go and quads.go. Which it is may depend on the values, so the memory
// has room for either, and a header that says which.
type BytePanels struct {
	rows, cols int

	group  *int32  // how many rows share an element: 2 or 4
	starts []int32 // with quads, what each column's sum starts from
	data   []int32
}

// HasBytePanelKernel reports whether BytePanels can be multiplied.
func HasBytePanelKernel() bool { return panelsOfPairs != nil }

// headerLen is a cache line for the group, and then a start for each column of each panel.
func headerLen(cols int) int {
	return cacheLine/sizeOf[int32]() + intmath.RoundUp(cols, PanelWidth[int32]())
}

// BytePanelsLen returns how many elements the panels of an I8 matrix take.
func BytePanelsLen(rows, cols int) int {
	return headerLen(cols) + PanelsLen[int32](intmath.CeilDiv(rows, pair), cols)
}

// NewBytePanels returns the panels in data of a matrix of that size. To fill
// them, call Choose, and then Pack for each panel.
func NewBytePanels(data []int32, rows, cols int) BytePanels {
	header := headerLen(cols)
	return BytePanels{rows: rows, cols: cols, group: &data[0], starts: data[headerLen(0):header], data: data[header:]}
}

// Choose picks the quickest form in which src gives exact products.
func (p BytePanels) Choose(src Matrix[int8]) {
	*p.group = pair
	if hasQuads && (!quadsSaturate || cannotSaturate(src, p.rows, p.cols)) {
		*p.group = quad
	}
}

func (p BytePanels) panels() Panels[int32] {
	return NewPanels(p.data, intmath.CeilDiv(p.rows, int(*p.group)))
}

// Pack fills the panel that starts at a column of src.
func (p BytePanels) Pack(src Matrix[int8], col int) {
	group, width := int(*p.group), PanelWidth[int32]()
	panel, starts := p.panels().From(0, col).Data[:intmath.CeilDiv(p.rows, group)*width], p.starts[col:][:width]
	clear(panel)
	clear(starts)
	for i := range p.rows {
		row, at := panel[i/group*width:][:min(width, p.cols-col)], src.From(i, col).Offset
		for j := range row {
			b := src.Data[at+j*src.ColStride]
			switch {
			case group == quad:
				row[j] |= int32(uint8(b)) << (i % quad * 8)
				starts[j] -= quadBias * int32(b)
			case i%pair == 0:
				row[j] = simd.Pair(b, 0)
			default:
				row[j] |= simd.Pair(0, b)
			}
		}
	}
}

// Operand returns the operand that p holds. It serves only as the B of an I8 A, the
// same for all entries of a batch, with an Alpha of 1 and a Beta of 0.
func (p BytePanels) Operand() Operand[int32] {
	o := Operand[int32]{panels: p.panels(), group: int(*p.group)}
	if o.group == quad && quadBias != 0 {
		o.starts = p.starts
	}
	return o
}
