package ops

import (
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

func (s *Scope) binary(name string, fn ir.Func, a, b *tensor.Tensor) *tensor.Tensor {
	return s.op(name, a, b).result(func() *tensor.Tensor {
		if core(a).Alike(core(b)) && fn.Row().Accepts.Has(a.DType()) {
			return public(s.core().Apply(fn, core(a), core(b)))
		}
		if allConstant(a, b) {
			return s.foldFunc(fn, a, b)
		}
		f := spareFormula()
		defer f.recycle()
		dt := commonDType(a, b)
		return s.evaluate(f.loadAs(a, dt).apply(fn, f.loadAs(b, dt)))
	})
}

// mirrored is binary for fn(b, a). It checks the operands in the caller's order,
// which is the one that an error must list them in.
func (s *Scope) mirrored(name string, fn ir.Func, a, b *tensor.Tensor) *tensor.Tensor {
	return s.op(name, a, b).result(func() *tensor.Tensor {
		var f formula
		dt := commonDType(a, b)
		x, y := f.loadAs(a, dt), f.loadAs(b, dt)
		if f.err == nil && allConstant(a, b) {
			return s.foldFunc(fn, b, a)
		}
		return s.evaluate(y.apply(fn, x))
	})
}

// Add returns a + b. Like every op on two tensors, it broadcasts them.
func (s *Scope) Add(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Add", ir.Add, a, b) }

// Sub returns a − b.
func (s *Scope) Sub(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Sub", ir.Sub, a, b) }

// Mul returns a · b, element by element.
func (s *Scope) Mul(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Mul", ir.Mul, a, b) }

// Div returns a / b. On integers it truncates, and a zero divisor gives 0.
func (s *Scope) Div(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Div", ir.Div, a, b) }

// Rem returns the remainder that has a's sign, as Go's % does.
func (s *Scope) Rem(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Rem", ir.Rem, a, b) }

// FloorDiv returns a / b rounded down, as Python's // does.
func (s *Scope) FloorDiv(a, b *tensor.Tensor) *tensor.Tensor {
	return s.binary("FloorDiv", ir.FloorDiv, a, b)
}

// Mod returns the remainder that has b's sign, as Python's % does.
func (s *Scope) Mod(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Mod", ir.Mod, a, b) }

// Pow returns a to the power b. On integers, a negative power truncates as Div does.
func (s *Scope) Pow(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Pow", ir.Pow, a, b) }

// Atan2 returns the angle of the point whose y is a and whose x is b.
func (s *Scope) Atan2(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Atan2", ir.Atan2, a, b) }

// Minimum returns the lesser of a and b, or NaN if either is.
func (s *Scope) Minimum(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Minimum", ir.Min, a, b) }

// Maximum returns the greater of a and b, or NaN if either is.
func (s *Scope) Maximum(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Maximum", ir.Max, a, b) }

// Equal returns a == b, as bools.
func (s *Scope) Equal(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Equal", ir.Equal, a, b) }

// NotEqual returns a != b, as bools.
func (s *Scope) NotEqual(a, b *tensor.Tensor) *tensor.Tensor {
	return s.binary("NotEqual", ir.NotEqual, a, b)
}

// Less returns a < b, as bools.
func (s *Scope) Less(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Less", ir.Less, a, b) }

// LessEqual returns a <= b, as bools.
func (s *Scope) LessEqual(a, b *tensor.Tensor) *tensor.Tensor {
	return s.binary("LessEqual", ir.LessEqual, a, b)
}

// Greater returns a > b, as bools.
func (s *Scope) Greater(a, b *tensor.Tensor) *tensor.Tensor {
	return s.mirrored("Greater", ir.Less, a, b)
}

// GreaterEqual returns a >= b, as bools.
func (s *Scope) GreaterEqual(a, b *tensor.Tensor) *tensor.Tensor {
	return s.mirrored("GreaterEqual", ir.LessEqual, a, b)
}

// And returns a && b of bools, or a & b of integers.
func (s *Scope) And(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("And", ir.And, a, b) }

// Or returns a || b of bools, or a | b of integers.
func (s *Scope) Or(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Or", ir.Or, a, b) }

// Xor returns a != b of bools, or a ^ b of integers.
func (s *Scope) Xor(a, b *tensor.Tensor) *tensor.Tensor { return s.binary("Xor", ir.Xor, a, b) }

// ShiftLeft returns a << b. A negative b shifts everything out.
func (s *Scope) ShiftLeft(a, b *tensor.Tensor) *tensor.Tensor {
	return s.binary("ShiftLeft", ir.ShiftLeft, a, b)
}

// ShiftRight returns a >> b, keeping the sign. A negative b shifts everything out.
func (s *Scope) ShiftRight(a, b *tensor.Tensor) *tensor.Tensor {
	return s.binary("ShiftRight", ir.ShiftRight, a, b)
}

// Clamp returns x held between lo and hi, or hi where lo is above it.
func (s *Scope) Clamp(x, lo, hi *tensor.Tensor) *tensor.Tensor {
	return s.op("Clamp", x, lo, hi).result(func() *tensor.Tensor {
		if allConstant(x, lo, hi) {
			return s.Minimum(s.Maximum(x, lo), hi)
		}
		return s.withRule((*backward).clamping, func(in []*tensor.Tensor) *tensor.Tensor {
			var f formula
			dt := commonDType(in...)
			return s.evaluate(f.loadAs(in[0], dt).apply(ir.Max, f.loadAs(in[1], dt)).apply(ir.Min, f.loadAs(in[2], dt)))
		}, x, lo, hi)
	})
}

// clamping is the rule of Clamp. As in PyTorch, a value on a bound keeps all its gradient.
func (b *backward) clamping() {
	for i, input := range b.inputs {
		if !input.tracked() {
			continue
		}
		var f formula
		dt := commonDType(b.saved...)
		x, lo, hi := f.loadAs(b.saved[0], dt), f.loadAs(b.saved[1], dt), f.loadAs(b.saved[2], dt)
		source := func(i int) term { return f.constant(dtype.I32, float64(i)) }
		chosen := hi.less(x.apply(ir.Max, lo)).where(source(2), x.less(lo).where(source(1), source(0)))
		g := f.load(b.g())
		b.add(input.broadcastTo(shapeOf(b.g())), b.evaluate(chosen.is(float64(i)).where(g, g.constant(0))))
	}
}

// Where returns a where the bool tensor condition holds, and b elsewhere.
func (s *Scope) Where(condition, a, b *tensor.Tensor) *tensor.Tensor {
	return s.op("Where", condition, a, b).result(func() *tensor.Tensor {
		if condition.DType() != dtype.Bool {
			return fail(dtypeError("the condition must be bool, not %v", condition.DType()))
		}
		if allConstant(condition, a, b) {
			return s.foldWhere(condition, a, b)
		}
		var f formula
		dt := commonDType(a, b)
		return s.evaluate(f.loadAs(condition, dtype.Bool).where(f.loadAs(a, dt), f.loadAs(b, dt)))
	})
}
