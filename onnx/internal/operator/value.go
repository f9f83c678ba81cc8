package operator

import (
	"bytes"
	"context"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Tensor shortens a name that nearly every line of this package has.
type Tensor = tensor.Tensor

// A Value is what flows along an edge of a graph. At most one field is set. The zero
// Value stands for an input that is left out, or for an optional with no element.
type Value struct {
	Tensor   *Tensor
	Array    *Array
	Sequence *Sequence
}

// An Array is a tensor in Go's memory, such as a shape. It never changes.
type Array struct {
	DType dtype.DType
	Shape []int
	Data  []byte
}

// A Sequence is a list of tensors. It never changes.
type Sequence struct{ Tensors []*Tensor }

// IsZero reports whether v is absent.
func (v Value) IsZero() bool { return v == Value{} }

// Shape returns the shape of a tensor or an array, which the caller must not change.
func (v Value) Shape() []int {
	if v.Array != nil {
		return v.Array.Shape
	}
	return v.Tensor.Shape()
}

// DType returns the element type of a tensor or an array.
func (v Value) DType() dtype.DType {
	if v.Array != nil {
		return v.Array.DType
	}
	return v.Tensor.DType()
}

// Len returns the number of elements of a tensor or an array.
func (v Value) Len() int { return intmath.Product(v.Shape()) }

// Number returns the element of an array that has just one, if a float64 holds it exactly.
func (v Value) Number() (number float64, ok bool) {
	a := v.Array
	if a == nil || v.Len() != 1 {
		return 0, false
	}
	number = element.Get(a.DType, a.Data)
	return number, a.DType != dtype.I64 || number < 1<<63 && int64(number) == element.Int(a.DType, a.Data)
}

// Ints returns the elements of an array of integers.
func (v Value) Ints() (ints []int, ok bool) {
	if v.Array == nil || v.Array.DType.IsFloat() {
		return nil, false
	}
	ints, err := element.Decode[int](v.Array.DType, v.Array.Data)
	return ints, err == nil
}

// RetainIn returns v with new claims on its tensors, which belong to s.
func (v Value) RetainIn(s *ops.Scope) Value {
	retain := func(t *Tensor) *Tensor { return (*Tensor)(core(s).Retain((*engine.Tensor)(t))) }
	switch {
	case v.Tensor != nil:
		v.Tensor = retain(v.Tensor)
	case v.Sequence != nil:
		v.Sequence = &Sequence{mapped(v.Sequence.Tensors, retain)}
	}
	return v
}

// Release gives up v's claims on its tensors.
func (v Value) Release() {
	v.Tensor.Release()
	if v.Sequence != nil {
		for _, t := range v.Sequence.Tensors {
			t.Release()
		}
	}
}

// ToHost returns a tensor as an array, for which it waits. Other values stay as they are.
func (v Value) ToHost(ctx context.Context) (Value, error) {
	if v.Tensor == nil {
		return v, nil
	}
	var data bytes.Buffer
	if err := engine.Download(ctx, (*engine.Tensor)(v.Tensor), &data); err != nil {
		return Value{}, err
	}
	return Value{Array: &Array{v.DType(), v.Shape(), data.Bytes()}}, nil
}

// ToDevice returns an array as a tensor of s. Other values stay as they are.
func (v Value) ToDevice(s *ops.Scope) Value {
	a, c := v.Array, core(s)
	if a == nil {
		return v
	}
	return Value{Tensor: (*Tensor)(c.Begin("Run").Result(func() *engine.Tensor {
		return c.Adopt(engine.FromBytes(c.Context(), c.Device(), a.DType, a.Shape, a.Data))
	}))}
}

// Context returns the context of a scope.
func Context(s *ops.Scope) context.Context { return core(s).Context() }

func core(s *ops.Scope) *engine.Scope { return (*engine.Scope)(s).OrBroken() }

// arrayOf returns some elements as a value on the host. No shape means rank 0.
func arrayOf[T dtype.Element](elements []T, shape ...int) Value {
	return Value{Array: &Array{dtype.Of[T](), shape, element.Bytes(elements)}}
}

// int64s returns some integers as an array of int64. No shape means rank 0.
func int64s(ints []int, shape ...int) Value {
	return arrayOf(mapped(ints, func(n int) int64 { return int64(n) }), shape...)
}

func mapped[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = f(v)
	}
	return to
}
