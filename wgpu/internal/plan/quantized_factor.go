package plan

import (
	"embed"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/core/quant"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

// quantizedTemplates stand apart from shaders.FS, so that the linker drops them from
// programs that have no quantised weights.
//
//go:embed quantized/*.wgsl
var quantizedTemplates embed.FS

// A quantizedMatrix is a matrix in quant.Planes, as quantized/blocks.wgsl reads it. It is
// the encoding of a product's b.
type quantizedMatrix struct {
	quant.Planes
	bands view // of U32, with a row for each band
}

// wordsOf returns a flat view of the bands that hold some rows.
func (m *quantizedMatrix) wordsOf(first, count int) view {
	band, end := first/quant.PlaneRows, intmath.CeilDiv(first+count, quant.PlaneRows)
	l := layout.Dense((end - band) * m.bands.Dim(1))
	l.Offset = m.bands.Offset + band*m.bands.Dim(1)
	return m.bands.with(l)
}

// formatVars returns the placeholders that describe the format.
func (m *quantizedMatrix) formatVars() (vars wgsl.Vars) {
	vars.Set("BITS", m.Format.CodeBits())
	vars.Set("BLOCK", m.Format.BlockLen())
	vars.Set("OFFSET", m.Format.HasOffset())
	vars.Set("NESTED", m.Format.BlockLen() == quant.MaxBlockLen)
	return vars
}

// bindWords gives the shader quantized/blocks.wgsl for some bands, from a column on. It
// reads four rows at once if lanes is 4, and else one.
func (m *quantizedMatrix) bindWords(k *kernel, words view, firstColumn, lanes int) {
	k.source.ownTemplates = &quantizedTemplates
	k.input("b", words, lanes, coord{"p", 1})
	k.param("b_width", m.Columns)
	k.param("b_first", firstColumn)
	vars := m.formatVars()
	vars.Set("SINGLE", lanes == 1)
	k.include("quantized/blocks", vars)
}

func (m *quantizedMatrix) memory(f factor) view {
	return m.wordsOf(f.Offset/m.Columns, intmath.Product(f.Dims[f.counts[0]:][:f.counts[1]]))
}

func (m *quantizedMatrix) bind(k *kernel, f factor) {
	m.bindWords(k, m.memory(f), f.Offset%m.Columns, quant.PlaneRows)
	k.include("quantized/factor", nil)
}

func (m *quantizedMatrix) stage(k *kernel, f factor, t stagedTile) {
	m.bind(k, f)
	var vars wgsl.Vars
	vars.Set("QUADS", t.quads)
	vars.Set("LAYERS", t.layers)
	vars.Set("STEPS", t.steps)
	k.include("quantized/staged_factor", vars)
}
