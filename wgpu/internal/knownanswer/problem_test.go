package knownanswer_test

import (
	"math"
	"testing"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/wgpu/internal/knownanswer"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func solveOn(t *testing.T, b backend.Backend, p *knownanswer.Problem) [][]float32 {
	kernel, err := b.Prepare(t.Context(), &p.Op)
	must(t, err)
	operands := p.Operands()
	for _, size := range kernel.Scratch() {
		operands = append(operands, make([]float32, intmath.CeilDiv(size, 4)))
	}
	command := backend.Command{Kernel: kernel}
	for _, values := range operands {
		buffer, err := b.Alloc(intmath.RoundUp(max(4*len(values), 1), 16))
		must(t, err)
		defer b.Free(buffer)
		must(t, b.Write(buffer, 0, element.Bytes(values)))
		command.Buffers = append(command.Buffers, buffer)
	}
	must(t, b.Launch(t.Context(), []backend.Command{command}))
	outputs := operands[len(p.Op.In):][:len(p.Op.Out)]
	for i, values := range outputs {
		must(t, b.Read(t.Context(), command.Buffers[len(p.Op.In)+i], 0, element.Bytes(values)))
	}
	return outputs
}

func TestOnlyTheRightAnswerPasses(t *testing.T) {
	cpu := (*engine.Device)(testenv.CPU(t)).Backend()
	for _, kind := range ir.Kinds {
		problems := knownanswer.Problems(kind)
		if len(problems) == 0 && kind.Traits().Tuned {
			t.Errorf("%s has no problems", kind.Name())
		}
		for _, p := range problems {
			outputs := solveOn(t, cpu, p)
			must(t, p.Check(outputs))
			last := outputs[len(outputs)-1]
			right := last[len(last)-1]
			for _, wrong := range []float32{right + 1, float32(math.NaN())} {
				if last[len(last)-1] = wrong; p.Check(outputs) == nil {
					t.Errorf("%s: %v passed for %v", kind.Name(), wrong, right)
				}
			}
		}
	}
}
