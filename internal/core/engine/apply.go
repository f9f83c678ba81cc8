package engine

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
)

// Apply returns a scalar function of one tensor that is InMemory, or of two that
// are Alike, whose dtype the function accepts. It is a short cut into Submit for
// the commonest call, which needs no broadcasting and no test for overlap. In a
// browser, that saves a quarter of the cost of a tiny op.
func (s *Scope) Apply(f ir.Func, args ...*Tensor) *Tensor {
	view := args[0].view
	result := ir.Node{Func: f, DType: cmp.Or(f.Row().Result, view.DType)}
	out := s.Empty(result.DType, view.Shape()...)
	if out.err != nil {
		return out
	}
	st := spareSteps.Get().(*step)
	expr := st.launch.expr[:0]
	for i := range uint8(len(args)) {
		expr, result.Args[i] = append(expr, ir.Node{Func: ir.Input, DType: view.DType, Args: [3]uint8{i}}), i
	}
	st.launch.expr = append(expr, result)
	st.kind, st.expr, st.algorithm, st.requires = ir.Map{}, st.launch.expr, "", nil
	st.in, st.out = setOperands(st.in, args...), setOperands(st.out, out)
	var err error
	if s.recorder == nil {
		err = s.submit(st)
	} else {
		err = s.Submit(Call{Kind: st.kind, Expr: st.expr, In: slices.Clone(args), Out: []*Tensor{out}})
	}
	if err != nil {
		out = Failed(err)
	}
	spareSteps.Put(st)
	return out
}

// Alike reports whether t and other are distinct tensors in memory, of one dtype
// and shape.
func (t *Tensor) Alike(other *Tensor) bool {
	return t != other && t.InMemory() && other.stored() &&
		(t.view == other.view || t.view.DType == other.view.DType && t.view.Rank == other.view.Rank && t.view.Dims == other.view.Dims)
}

// InMemory reports whether t has elements, and a storage that holds them.
func (t *Tensor) InMemory() bool { return t.stored() && t.view.Len() > 0 }
