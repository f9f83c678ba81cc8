// Package knownanswer holds small ops whose results the host can work out, to
// check a GPU's shader compiler against.
package knownanswer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
)

// A Problem is an op on f32 operands, each of which fills its buffer.
type Problem struct {
	Op ir.Op

	// solve returns the op's outputs, given its inputs.
	solve func(in [][]float32) [][]float64
}

// unwritten is what outputs start as. It is no problem's answer.
const unwritten = 12345.5

// Operands returns the contents of the op's inputs and then of its outputs.
func (p *Problem) Operands() [][]float32 {
	operands := p.inputs()
	for i := range p.Op.Out {
		operands = append(operands, slices.Repeat([]float32{unwritten}, p.Op.Out[i].Len()))
	}
	return operands
}

// inputs holds small whole numbers, whose sums are exact in any order. None is 0,
// so that every term shows.
func (p *Problem) inputs() [][]float32 {
	choices := [...]float32{-2, -1, 1, 2}
	random := rand.NewPCG(1, 2)
	inputs := make([][]float32, len(p.Op.In))
	for i := range inputs {
		inputs[i] = make([]float32, p.Op.In[i].Len())
		for j := range inputs[i] {
			inputs[i][j] = choices[random.Uint64()%uint64(len(choices))]
		}
	}
	return inputs
}

// Check returns an error that names the first wrong element of the outputs.
func (p *Problem) Check(outputs [][]float32) error {
	// Far above any GPU's rounding, and far below the effect of one wrong term.
	const tolerance = 1e-4
	for i, answer := range p.solve(p.inputs()) {
		largest := max(slices.Max(answer), -slices.Min(answer))
		for j, want := range answer {
			if got := outputs[i][j]; !(math.Abs(float64(got)-want) <= tolerance*largest) {
				return fmt.Errorf("element %d came out as %v, not %v", j, got, float32(want))
			}
		}
	}
	return nil
}
