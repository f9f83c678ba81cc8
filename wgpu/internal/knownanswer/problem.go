// Package knownanswer holds small ops whose results the host can work out, to
// check a GPU's shader compiler against.
package knownanswer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
)

// A Problem is an op on dense operands, whose outputs have a wide dtype.
type Problem struct {
	Op ir.Op

	weights []byte // the contents of In[1], if that is a quantised matrix

	// solve returns the op's outputs, given its inputs, which it may overwrite.
	solve func(in [][]float64) [][]float64
}

// unwritten is what outputs start as. It is no problem's answer.
const unwritten = 1234567

// Buffers returns the contents of the op's inputs and then of its outputs. Each
// has a size that a backend can allocate.
func (p *Problem) Buffers() [][]byte {
	var buffers [][]byte
	for i, values := range p.inputs() {
		buffers = append(buffers, encode(&p.Op.In[i], values))
	}
	if p.weights != nil {
		buffers[1] = p.weights
	}
	for i := range p.Op.Out {
		o := &p.Op.Out[i]
		buffers = append(buffers, encode(o, slices.Repeat([]float64{unwritten}, o.Len())))
	}
	return buffers
}

func encode(o *ir.Operand, values []float64) []byte {
	size := o.DType.Size()
	buffer := make([]byte, intmath.RoundUp(size*len(values), 16))
	for i, v := range values {
		element.Put(o.DType, buffer[i*size:], v)
	}
	return buffer
}

// inputs holds small whole numbers, which every dtype stores exactly and whose sums
// are exact in any order. None is 0, so that every term shows.
func (p *Problem) inputs() [][]float64 {
	random := rand.NewPCG(1, 2)
	inputs := make([][]float64, len(p.Op.In))
	for i := range inputs {
		o := &p.Op.In[i]
		choices := slices.DeleteFunc([]float64{-2, -1, 1, 2}, func(v float64) bool { return !element.Holds(o.DType, v) })
		inputs[i] = make([]float64, o.Len())
		for j := range inputs[i] {
			inputs[i][j] = choices[random.Uint64()%uint64(len(choices))]
		}
	}
	return inputs
}

// Check returns an error that names the first wrong element of the outputs.
func (p *Problem) Check(outputs [][]byte) error {
	for i, answer := range p.solve(p.inputs()) {
		d, tolerance := p.Op.Out[i].DType, 0.0
		if d.IsFloat() {
			// Far above any GPU's rounding, and far below the effect of one wrong term.
			tolerance = 1e-4 * max(slices.Max(answer), -slices.Min(answer))
		}
		for j, want := range answer {
			if got := element.Get(d, outputs[i][j*d.Size():]); !(math.Abs(got-want) <= tolerance) {
				return fmt.Errorf("element %d came out as %.7g, not %.7g", j, got, want)
			}
		}
	}
	return nil
}
