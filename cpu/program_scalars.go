package cpu

import (
	"slices"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// useScalars fits a program to tiles like t. A source that has one value in a tile,
// as a row's mean has, then fills no register if its readers can take a scalar.
func (p *program) useScalars(t *tile) {
	for i := range p.sources {
		s := &p.sources[i]
		g := &t.grids[s.grid]
		needsVector := func(st step) bool { return slices.Contains(st.args[:], s.register) && st.scalarForm(s.register) == nil }
		uniform := g.colStride == 0 && (t.rows == 1 || g.rowStride == 0)
		if !uniform || s.iota || s.register == p.result || slices.ContainsFunc(p.steps, needsVector) {
			continue
		}
		s.scalar = true
		for j := range p.steps {
			if st := &p.steps[j]; slices.Contains(st.args[:], s.register) {
				st.loop, st.scalarForms = st.scalarForm(s.register), [2]loop{}
			}
		}
	}
}

// scalarForm returns the step's loop for when a register that it reads is a scalar, or nil.
func (s *step) scalarForm(register int) loop {
	switch first, second := s.args[0] == register, s.args[1] == register; {
	case first == second:
		return nil
	case first:
		return s.scalarForms[0]
	default:
		return s.scalarForms[1]
	}
}

func scalarForms(f ir.Func, d dtype.DType) [2]loop {
	switch d {
	case dtype.F32:
		return floatScalarForms[float32](f)
	case dtype.F64:
		return floatScalarForms[float64](f)
	default:
		return [2]loop{}
	}
}

func floatScalarForms[T simd.Float](f ir.Func) [2]loop {
	switch f {
	case ir.Add:
		return [2]loop{scalarFirst(simd.AddScalar[T]), scalarSecond(simd.AddScalar[T])}
	case ir.Sub:
		return [2]loop{nil, scalarSecond(simd.SubScalar[T])}
	case ir.Mul:
		return [2]loop{scalarFirst(simd.MulScalar[T]), scalarSecond(simd.MulScalar[T])}
	case ir.Div:
		return [2]loop{scalarFirst(simd.ScalarDiv[T]), scalarSecond(simd.DivScalar[T])}
	default:
		return [2]loop{}
	}
}

func scalarFirst[T any](f func(dst, a []T, s T)) loop {
	return func(dst, s, a, _ unsafe.Pointer, n int) { f(elements[T](dst, n), elements[T](a, n), *(*T)(s)) }
}

func scalarSecond[T any](f func(dst, a []T, s T)) loop {
	return func(dst, a, s, _ unsafe.Pointer, n int) { f(elements[T](dst, n), elements[T](a, n), *(*T)(s)) }
}
