package ops

import (
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/tensor"
)

// A Program is a compiled function. It is safe to share between goroutines and
// devices, as far as the tensors that it writes to are.
type Program struct {
	program *engine.Program
}

// Compile returns a faster form of f. The first run for each combination of
// input shapes and dtypes calls f to record its ops; later runs replay them.
// Element-wise ops are fused into each other, into the products before them and
// into the reductions after them, needless copies and unused results are
// dropped, and each temporary's memory is reused once it has been read.
// Fusion keeps each element-wise op's rounding: it never reassociates, cancels
// terms, or contracts a product and a sum.
//
// So f must call the same ops whenever its inputs have the same shapes, and
// cannot read or [tensor.Write] the tensors that it computes, or call
// an op that waits for them, such as [Scope.NonZero] or [Scope.Unique]. Go values that it
// uses are fixed at recording: pass what changes, such as a token's position, as
// an input tensor or a [Scope.Scalar]. One recording serves every value of a
// Scalar input, and of the Scalars that f computes from it.
//
// f may use tensors from outside, such as weights, and may write to them and
// to its inputs. The program sees their values as they are at each run, and
// keeps their memory until it is closed, so their owners may release them once
// it has been recorded. Only ops of the scope that f is given are replayed: a
// [tensor.Write], a read or an op of another scope happens once, at recording,
// before any of them has run.
//
// An input that is not dense, or that starts past the start of the tensor it
// views, is copied at each run.
func Compile(f func(s *Scope, inputs ...*tensor.Tensor) []*tensor.Tensor) *Program {
	if f == nil {
		return &Program{}
	}
	return &Program{engine.NewProgram(func(s *engine.Scope, inputs []*engine.Tensor) []*engine.Tensor {
		return cores(f((*Scope)(s), publics(inputs)...)...)
	})}
}

// Run returns what the function would for these inputs, failures included, as
// new tensors of s. A result that is a Scalar stays one until it is written to.
//
// If the context of s ends during the run, every result fails. The writes that
// had not begun by then leave their destinations as they were.
func (p *Program) Run(s *Scope, inputs ...*tensor.Tensor) []*tensor.Tensor {
	if p == nil || p.program == nil {
		return s.failAll("Run", 1, errNoFunction)
	}
	return publics(p.program.Run(s.core(), cores(inputs...)))
}

// Recordings returns how many times the program has called its function to
// record it. The program keeps the recordings of the 32 combinations of shapes
// that it met last, so a count that keeps growing shows that its inputs' shapes
// vary too much, or that the function fails.
func (p *Program) Recordings() int {
	if p == nil || p.program == nil {
		return 0
	}
	return p.program.Traces()
}

// Close frees the program's recordings. It may still be run, at the speed of
// the plain function.
func (p *Program) Close() {
	if p != nil && p.program != nil {
		p.program.Close()
	}
}
