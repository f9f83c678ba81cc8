package linalg

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/lapack/shader"
	"github.com/weftgpu/weft/tensor"
)

// onGPU runs each factorisation as a sequence of shaders and products, which depends on the
// shapes alone.
type onGPU struct{ *call }

const (
	// threadSize is the most rows and columns of a matrix that one thread takes alone.
	threadSize = 8

	// blockSize is the most columns that a shader factors. More would make the products
	// between shaders more efficient, and leave more work to a single workgroup.
	blockSize = 32

	// maxLoops bounds the turns of all loops in one invocation, with room for the few
	// that estimates leave out: lavapipe 22 silently stops after 65,535.
	maxLoops = 40_000

	// dispatchWork bounds the multiply-adds of a dispatch, so that even a weak GPU is done
	// long before a watchdog would reset it.
	dispatchWork = 1 << 29

	// slowness is how many of a good GEMM's multiply-adds take as long as one of a shader's here.
	slowness = 16
)

// A launch is one shader's work on some teams.
type launch struct {
	shader.Shader
	teams  int
	work   int   // multiply-adds for each team
	params []int // the words of the uniform, after first and end
}

// forMatrices returns a kernel's shader for a stack, with a thread or a workgroup for each matrix.
func forMatrices(kernel string, a *tensor.Tensor) shader.Shader {
	return shader.Shader{Kernel: kernel, DType: a.DType(), Alone: max(a.Dim(1), a.Dim(2)) <= threadSize}
}

// dispatch runs a launch on dense tensors, in as many dispatches as the device needs.
func (g onGPU) dispatch(l launch, in tensors, out ...*tensor.Tensor) {
	if !g.made(slices.Concat(in, out)...) {
		return
	}
	info := g.engine().Device().Info()
	hasF64 := slices.Contains(info.Features, "f64") && slices.Contains(info.Features, "i64") // for its bits
	if l.DType == dtype.F64 && !hasF64 {
		g.ok(engine.Errorf(tensor.ErrUnsupported, "this device has no f64 arithmetic: use f32, or the CPU"))
		return
	}
	source, err := l.Source()
	g.ok(err)
	perWorkgroup := shader.Invocations / l.Team()
	most := perWorkgroup * min(max(dispatchWork/perWorkgroup/l.work, 1), info.Limits["maxComputeWorkgroupsPerDimension"])
	for first := 0; first < l.teams; first += most {
		count := min(most, l.teams-first)
		var uniform []byte
		for _, word := range slices.Concat([]int{first, first + count}, l.params) {
			uniform = binary.LittleEndian.AppendUint32(uniform, uint32(word))
		}
		g.submit(engine.Call{In: cores(in), Out: cores(out), Kind: ir.Custom{
			Label: l.Kernel, Source: source, Entry: "main", Uniform: string(uniform),
			Workgroups: [3]int{intmath.CeilDiv(count, perWorkgroup), 1, 1}, Invocations: shader.Invocations,
			Work: int64(count) * int64(l.work) * slowness,
		}})
	}
}

// panelWidth returns the most columns that a team can factor within maxLoops, given the turns
// that one thread would need for each column of a panel of some width.
func (g onGPU) panelWidth(a *tensor.Tensor, loops func(width int) int) int {
	width := blockSize
	for width > 1 && width*loops(width) > maxLoops*shader.Invocations {
		width /= 2
	}
	if loops(width) > maxLoops*shader.Invocations {
		g.ok(engine.Errorf(tensor.ErrUnsupported, "a matrix of %d by %d is too long to factor on WebGPU", a.Dim(1), a.Dim(2)))
	}
	return width
}

// across returns how many threads of a team stand side by side on a panel.
func across(s shader.Shader, width int) int { return min(s.Team(), 1<<bits.Len(uint(width-1))) }

// bindable returns how many of a's elements one binding can show.
func (g onGPU) bindable(a *tensor.Tensor) int {
	return g.engine().Device().Info().Limits["maxStorageBufferBindingSize"] / a.DType().Size()
}

// inParts returns f's n results for some stacks. If need be it cuts those into parts whose
// matrices, of so many elements each, fit one binding.
func (g onGPU) inParts(n, elements int, stacks tensors, f func(stacks tensors) tensors) tensors {
	if !g.made(stacks...) {
		return make(tensors, n)
	}
	count, most := stacks[0].Dim(0), g.bindable(stacks[0])/elements
	switch {
	case most == 0:
		g.ok(engine.Errorf(tensor.ErrUnsupported, "a matrix of %d elements is more than the %d that this device can bind at once",
			elements, g.bindable(stacks[0])))
		return make(tensors, n)
	case count <= most:
		return f(stacks)
	}
	pieces := make([]tensors, n)
	for first := 0; first < count; first += most {
		part := make(tensors, len(stacks))
		for i, stack := range stacks {
			part[i] = g.Contiguous(stack.Narrow(0, first, min(most, count-first)))
		}
		for i, result := range g.inParts(n, elements, part, f) {
			pieces[i] = append(pieces[i], result)
		}
	}
	results := make(tensors, n)
	for i := range results {
		if pieces[i][0] != nil {
			results[i] = g.Concat(0, pieces[i]...)
		}
	}
	return results
}

// subtractProduct takes a·b from c, in place.
func (g onGPU) subtractProduct(c, a, b *tensor.Tensor) {
	if !g.made(c, a, b) || c.Len() == 0 {
		return
	}
	var e ir.Builder
	difference := e.Apply(ir.Sub, e.Input(2, c.DType()), e.Add(ir.Node{Func: ir.Acc, DType: c.DType()}))
	g.submit(engine.Call{Kind: ir.Gemm{}, Expr: e.Expr(difference), In: cores(tensors{a, b, c}), Out: cores(tensors{c})})
}

// pickRows returns the rows of each matrix in an order [batch, rows] that needs no check.
func (g onGPU) pickRows(a, order *tensor.Tensor) *tensor.Tensor {
	if !g.made(a, order) {
		return nil
	}
	picked := g.empty(a.DType(), a.Dim(0), order.Dim(1), a.Dim(2))
	index := order.Unsqueeze(1).BroadcastTo(a.Dim(0), a.Dim(2), order.Dim(1))
	g.submit(engine.Call{Kind: ir.Gather{}, In: cores(tensors{transposed(a), index}), Out: cores(tensors{transposed(picked)})})
	return picked
}
