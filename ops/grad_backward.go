package ops

import (
	"cmp"
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// A backward is a backward pass, at one entry of its tape. The entry's rule computes
// with it as with a scope. It keeps its first error, so a rule needs no checks.
type backward struct {
	*Scope
	*entry
	tape  *tape
	grads []*tensor.Tensor // of the entry's outputs; nil for zeros

	err    error
	blamed error // set with err if that already names the op at fault, which is not Grad
}

// check records err, unless the pass has failed already. It reports whether all is well.
func (b *backward) check(err error) bool {
	b.err = cmp.Or(b.err, err)
	return b.err == nil
}

// failAs ends the pass with an error that is to keep its op and line.
func (b *backward) failAs(err error) {
	if b.err == nil {
		b.err, b.blamed = err, err
	}
}

// g returns the gradient of the entry's only output.
func (b *backward) g() *tensor.Tensor { return b.grads[0] }

// step takes the gradients of the entry's outputs to its inputs.
func (b *backward) step() error {
	b.grads = mapSlice(b.outputs, use.gradient)
	for i, old := range b.overwritten {
		if old == nil || b.grads[i] == nil {
			continue
		}
		// What the write left as it was takes over the gradient, without the part written.
		// That is done in place, so a loop of writes costs no more than those parts.
		out, all, isFirst := b.outputs[i], use{old, layout.Dense(old.size)}, old.grad == nil
		b.grads[i] = b.cloneInOrder(b.grads[i])
		b.check(b.Assign(b.writable(out), b.Scalar(0)))
		b.add(all, view(out.grad, all.layout))
		old.private = old.private || isFirst
	}
	if b.rule != nil && b.check(firstFailure(nonNil(b.grads...)...)) {
		b.rule(b)
	}
	return b.err
}

// release frees what the entry holds.
func (b *backward) release() {
	for _, t := range b.saved {
		t.Release()
	}
	for _, out := range b.outputs {
		if out.tracked() {
			b.set(out.variable, nil, false)
		}
	}
}

func (b *backward) set(v *variable, grad *tensor.Tensor, private bool) {
	if grad != nil && !b.check(firstFailure(grad)) {
		return
	}
	old := v.grad
	v.grad, v.private = b.tape.hold(grad), private
	old.Release()
}

// writable returns the gradient of a use, to be changed in place.
func (b *backward) writable(u use) *tensor.Tensor {
	switch {
	case u.err != nil:
		b.failAs(u.err)
	case u.grad == nil:
		b.set(u.variable, b.Zeros(u.dtype, u.size), true)
	case !u.private:
		b.set(u.variable, b.clone(u.grad), true)
	}
	if b.err != nil {
		return fail(b.err)
	}
	return u.gradient()
}

// add adds to the gradient of a use, if it is tracked. The addend has the use's shape,
// except that it may be summed already over the axes along which that is broadcast.
func (b *backward) add(u use, addend *tensor.Tensor) {
	if !b.check(firstFailure(addend)) || !u.tracked() || addend.Len() == 0 {
		return
	}
	if u.err != nil {
		b.failAs(u.err)
		return
	}
	u.layout = u.layout.Unbroadcast()
	if !slices.Equal(shapeOf(addend), u.layout.Shape()) {
		addend = b.sumTo(new(formula).load(addend), u.layout.Shape())
	}
	order := memoryOrder(&u.layout)
	u.layout, _ = u.layout.Permute(order...) // these are its own axes
	addend = addend.Permute(order...)
	switch {
	case u.layout.Len() < u.size || !u.layout.IsDense():
		b.check(b.AddAssign(b.writable(u), addend))
	case u.grad != nil:
		b.set(u.variable, b.Add(u.gradient(), addend), true)
	case core(addend).IsWhole():
		b.set(u.variable, addend, false)
	default:
		b.set(u.variable, b.clone(addend), true)
	}
}

// sumTo evaluates x, summed down to a shape of the same rank that broadcasts to its own.
func (s *Scope) sumTo(x term, shape []int) *tensor.Tensor {
	var axes []int
	for a, size := range x.f.shape.Shape() {
		if size != shape[a] {
			axes = append(axes, a)
		}
	}
	if axes == nil {
		return s.evaluate(x)
	}
	return s.reduce(ir.FoldSum, x, axes).View(shape...)
}

// sumLast sums x over its last axis, which it keeps with size 1.
func (s *Scope) sumLast(x term) *tensor.Tensor {
	return s.reduce(ir.FoldSum, x, []int{-1}).Unsqueeze(-1)
}

// narrow returns the use of some entries of an axis.
func (u use) narrow(axis, start, length int) use {
	return use{u.variable, u.layout.Window(axis, start, length)}
}

// unsqueezed returns the use of a vector with an axis of size 1 inserted.
func (u use) unsqueezed(axis int) use {
	u.layout, _ = u.layout.Unsqueeze(axis) // there is room
	return u
}

// broadcastTo returns u broadcast as its op has done.
func (u use) broadcastTo(shape []int) use {
	u.layout, _ = u.layout.BroadcastTo(shape...) // which has worked before
	return u
}
