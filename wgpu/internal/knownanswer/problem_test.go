package knownanswer_test

import (
	"math"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/quant"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/wgpu/internal/knownanswer"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func solveOn(t *testing.T, b backend.Backend, p *knownanswer.Problem) [][]byte {
	kernel, err := b.Prepare(t.Context(), &p.Op)
	must(t, err)
	contents := p.Buffers()
	for _, size := range kernel.Scratch() {
		contents = append(contents, make([]byte, intmath.RoundUp(max(size, 1), 16)))
	}
	command := backend.Command{Kernel: kernel}
	for _, data := range contents {
		buffer, err := b.Alloc(len(data))
		must(t, err)
		defer b.Free(buffer)
		must(t, b.Write(buffer, 0, data))
		command.Buffers = append(command.Buffers, buffer)
	}
	must(t, b.Launch(t.Context(), []backend.Command{command}))
	outputs := contents[len(p.Op.In):][:len(p.Op.Out)]
	for i, data := range outputs {
		must(t, b.Read(t.Context(), command.Buffers[len(p.Op.In)+i], 0, data))
	}
	return outputs
}

// typesFor returns a few of the Types that a kind's contract allows.
func typesFor(kind ir.Kind) []knownanswer.Types {
	wide := []knownanswer.Types{{dtype.F32, dtype.F32}, {dtype.F64, dtype.F64}}
	switch kind.(type) {
	case ir.Gemm:
		return append(wide, []knownanswer.Types{{dtype.F16, dtype.F8E5M2}, {dtype.I8, dtype.I8}, {dtype.U8, dtype.U8}}...)
	case ir.MatVecs, ir.Conv, ir.Attention:
		return append(wide, knownanswer.Types{dtype.F32, dtype.BF16})
	case ir.Reduce:
		return append(wide, []knownanswer.Types{{dtype.U32, dtype.U32}, {dtype.I64, dtype.I64}}...)
	default:
		return wide
	}
}

func TestOnlyTheRightAnswerPasses(t *testing.T) {
	cpu := (*engine.Device)(testenv.CPU(t)).Backend()
	for _, kind := range ir.Kinds {
		if kind != (ir.QuantizedGemm{}) {
			checkProblems(t, cpu, kind, typesFor(kind)...)
		}
	}
}

// The CPU keeps quantised weights in another order, and so cannot solve these.
func TestOnlyTheRightQuantizedAnswerPasses(t *testing.T) {
	gpu := (*engine.Device)(testenv.WebGPU(t)).Backend()
	checkProblems(t, gpu, ir.QuantizedGemm{Format: quant.Q4_K}, knownanswer.Types{dtype.F32, dtype.U32})
}

func checkProblems(t *testing.T, b backend.Backend, kind ir.Kind, all ...knownanswer.Types) {
	for _, types := range all {
		problems := knownanswer.Problems(kind, types)
		if len(problems) == 0 && kind.Traits().Tuned {
			t.Errorf("%s has no problems", kind.Name())
		}
		for _, p := range problems {
			if got := knownanswer.TypesOf(&p.Op); got != types {
				t.Errorf("a %s problem of %v is of %v", kind.Name(), types, got)
			}
			outputs := solveOn(t, b, p)
			must(t, p.Check(outputs))
			spoilLastElement(t, p, outputs)
		}
	}
}

func spoilLastElement(t *testing.T, p *knownanswer.Problem, outputs [][]byte) {
	o := p.Op.Out[len(outputs)-1]
	last := outputs[len(outputs)-1][(o.Len()-1)*o.DType.Size():]
	right := element.Get(o.DType, last)
	for _, wrong := range []float64{right + 1, math.NaN()} {
		if !element.Holds(o.DType, wrong) {
			continue
		}
		if element.Put(o.DType, last, wrong); p.Check(outputs) == nil {
			t.Errorf("%s of %v: %v passed for %v", p.Op.Kind.Name(), o.DType, wrong, right)
		}
	}
}
