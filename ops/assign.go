package ops

import (
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// Assign sets the elements of dst, which may be any view that is not
// broadcast, to those of src, broadcast to its shape.
func (s *Scope) Assign(dst, src *tensor.Tensor) error {
	return s.op("Assign", src).write(dst, func() error {
		var f formula
		return s.store(dst, f.loadAs(src, dst.DType()))
	})
}

// AddAssign is dst += src.
func (s *Scope) AddAssign(dst, src *tensor.Tensor) error {
	return s.update("AddAssign", ir.Add, dst, src)
}

// SubAssign is dst -= src.
func (s *Scope) SubAssign(dst, src *tensor.Tensor) error {
	return s.update("SubAssign", ir.Sub, dst, src)
}

// MulAssign is dst *= src.
func (s *Scope) MulAssign(dst, src *tensor.Tensor) error {
	return s.update("MulAssign", ir.Mul, dst, src)
}

// DivAssign is dst /= src.
func (s *Scope) DivAssign(dst, src *tensor.Tensor) error {
	return s.update("DivAssign", ir.Div, dst, src)
}

func (s *Scope) update(name string, fn ir.Func, dst, src *tensor.Tensor) error {
	return s.op(name, dst, src).write(dst, func() error {
		var f formula
		return s.store(dst, f.load(dst).apply(fn, f.loadAs(src, dst.DType())))
	})
}
