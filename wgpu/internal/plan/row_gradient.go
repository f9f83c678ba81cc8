package plan

import (
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
)

func (b *builder) softmaxGradient(kind ir.Softmax) {
	b.newNormalization("softmax_gradient", []string{"y", "g"}, 1, func(k *kernel, _ teamLayout, _ int) { k.set("LOG", kind.Log) }).lowerGradient()
}

func (b *builder) normGradient(kind ir.Norm) {
	b.newNorm("norm_gradient", kind, []string{"x", "g", "weight"}[:len(b.in)]).lowerGradient()
}

// lowerGradient streams the rows of a gradient. It has several inputs to hold, and a row
// that its team has just read is still in the cache.
func (n *normalization) lowerGradient() {
	n.needArithmetic(n.out[0].DType)
	rows, cols := n.shape()
	team := n.softwareGuess().team
	if !n.caps.software() {
		team = n.teamFor(rows, intmath.CeilDiv(cols, 4), n.across)
	}
	n.stream(n.teams(team, n.across), 1)
}
