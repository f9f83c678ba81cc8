package ops

import (
	"io"
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// FromSlice copies data, in row-major order, to a new tensor of s. No shape
// means a vector.
func FromSlice[T dtype.Element](s *Scope, data []T, shape ...int) *tensor.Tensor {
	if len(shape) == 0 {
		shape = []int{len(data)}
	}
	return s.op("FromSlice").result(func() *tensor.Tensor {
		c := s.core()
		return public(c.Adopt(engine.FromBytes(c.Context(), c.Device(), dtype.Of[T](), shape, element.Bytes(data))))
	})
}

// FromSliceAs is [FromSlice] that converts data to dtype dt, on the host. A value
// that does not fit gives [tensor.ErrDType], by the rules of [dtype.Convertible].
func FromSliceAs[T dtype.Convertible](s *Scope, dt dtype.DType, data []T, shape ...int) *tensor.Tensor {
	return s.op("FromSliceAs").result(func() *tensor.Tensor {
		c := s.core()
		return public(c.Adopt(engine.FromValues(c.Context(), c.Device(), dt, shape, data)))
	})
}

// Zeros returns a tensor of zeros. No shape means rank 0, here and below.
func (s *Scope) Zeros(dt dtype.DType, shape ...int) *tensor.Tensor {
	return s.full("Zeros", dt, 0, shape)
}

// Ones returns a tensor of ones.
func (s *Scope) Ones(dt dtype.DType, shape ...int) *tensor.Tensor {
	return s.full("Ones", dt, 1, shape)
}

// Full returns a tensor whose elements are all v, which dt must be able to hold.
func (s *Scope) Full(dt dtype.DType, v float64, shape ...int) *tensor.Tensor {
	return s.full("Full", dt, v, shape)
}

func (s *Scope) full(name string, dt dtype.DType, v float64, shape []int) *tensor.Tensor {
	return s.op(name).result(func() *tensor.Tensor {
		var f formula
		out := s.empty(dt, shape...)
		return resultOrError(out, s.store(out, f.constant(dt, v)))
	})
}

// ZerosLike returns zeros of x's dtype and shape.
func (s *Scope) ZerosLike(x *tensor.Tensor) *tensor.Tensor { return s.fullLike("ZerosLike", x, 0) }

// OnesLike returns ones of x's dtype and shape.
func (s *Scope) OnesLike(x *tensor.Tensor) *tensor.Tensor { return s.fullLike("OnesLike", x, 1) }

// FullLike is [Scope.Full] with x's dtype and shape.
func (s *Scope) FullLike(x *tensor.Tensor, v float64) *tensor.Tensor {
	return s.fullLike("FullLike", x, v)
}

func (s *Scope) fullLike(name string, x *tensor.Tensor, v float64) *tensor.Tensor {
	return s.op(name, x).result(func() *tensor.Tensor { return s.Full(x.DType(), v, shapeOf(x)...) })
}

// minClearedEye is the side from which the CPU clears a matrix and then sets its
// diagonal faster than it works out each element.
const minClearedEye = 64

// Eye returns a matrix with ones on its diagonal and zeros elsewhere.
func (s *Scope) Eye(dt dtype.DType, rows, columns int) *tensor.Tensor {
	return s.op("Eye").result(func() *tensor.Tensor {
		if n := min(rows, columns); s.onCPU() && n >= minClearedEye {
			out, diagonal := s.Zeros(dt, rows, columns), layout.Layout{}
			diagonal.Push(n, columns+1)
			if out.Err() != nil {
				return out
			}
			return resultOrError(out, s.Assign(view(out, diagonal), s.Ones(dt)))
		}
		var f formula
		out := s.empty(dt, rows, columns)
		diagonal := f.load(s.diagonals(rows, columns))
		return resultOrError(out, s.store(out, diagonal.is(0).where(f.constant(dt, 1), f.constant(dt, 0))))
	})
}

// diagonals returns the iota that numbers a matrix's diagonals: column − row.
func (s *Scope) diagonals(rows, columns int) *tensor.Tensor {
	var l layout.Layout
	l.Push(rows, -1)
	l.Push(columns, 1)
	return s.iota(dtype.I32, l)
}

// Arange returns the vector start, start+step, and so on up to but not
// including stop.
func (s *Scope) Arange(dt dtype.DType, start, stop, step float64) *tensor.Tensor {
	return s.op("Arange").result(func() *tensor.Tensor {
		n := math.Ceil((stop - start) / step)
		if step == 0 || math.IsInf(step, 0) || !(math.Abs(n) < 0x1p53) {
			return fail(argumentError("cannot count from %v to %v in steps of %v", start, stop, step))
		}
		count := int(max(n, 0))
		return s.progress(dt, progression{start, step, start + float64(float64(count-1)*step), count})
	})
}

// Linspace returns n evenly spaced values from start to stop, both included.
func (s *Scope) Linspace(dt dtype.DType, start, stop float64, n int) *tensor.Tensor {
	return s.op("Linspace").result(func() *tensor.Tensor {
		return s.progress(dt, progression{start, (stop - start) / float64(max(n-1, 1)), stop, n})
	})
}

// A progression is n evenly spaced values, of which the last is given apart.
type progression struct {
	start, step, last float64
	n                 int
}

func (p progression) at(i int) float64 {
	if i > 0 && i == p.n-1 {
		return p.last
	}
	return p.start + float64(float64(i)*p.step) // the conversion forbids a fused multiply-add
}

// fits reports whether dt is sure to hold every value, with no need to look at each.
func (p progression) fits(dt dtype.DType) bool {
	return dt.IsFloat() || p.step == math.Trunc(p.step) &&
		element.Holds(dt, p.start) && element.Holds(dt, p.at(p.n-2)) && element.Holds(dt, p.last)
}

// minComputedSequence is the length from which a kernel repays its preparation.
const minComputedSequence = 1024

// progress returns the values of p. The CPU can compute them itself, to the same
// bits as the host.
func (s *Scope) progress(dt dtype.DType, p progression) *tensor.Tensor {
	if !s.onCPU() || p.n < minComputedSequence || p.n > math.MaxInt32 || !p.fits(dt) {
		return s.sequence(dt, p.n, p.at)
	}
	var f formula
	evenToTheEnd := math.Float64bits(p.last) == math.Float64bits(p.start+float64(float64(p.n-1)*p.step))
	fromMinusZero := p.start == 0 && math.Signbit(p.start)
	if evenToTheEnd && !fromMinusZero && element.Holds(dtype.I32, p.step) && p.fits(dtype.I32) {
		values := layout.Layout{Offset: int(p.start)}
		values.Push(p.n, int(p.step))
		return s.evaluate(f.load(s.iota(dtype.I32, values)).cast(dt))
	}
	i := f.load(s.iota(dtype.I32, layout.Dense(p.n)))
	x := i.cast(dtype.F64)
	x = x.times(p.step).plus(p.start)
	if !evenToTheEnd {
		x = i.less(i.constant(float64(p.n-1))).where(x, x.constant(p.last))
	}
	return s.evaluate(x.cast(dt))
}

// sequence returns a vector that is computed on the host in float64, and so
// is the same on every device to the last bit.
func (s *Scope) sequence(dt dtype.DType, n int, at func(i int) float64) *tensor.Tensor {
	c := s.core()
	return public(c.Adopt(engine.Upload(c.Context(), c.Device(), dt, []int{n}, &sequenceReader{dt: dt, at: at})))
}

// A sequenceReader yields a sequence's bytes. Each read must have room for a
// whole element.
type sequenceReader struct {
	dt   dtype.DType
	at   func(i int) float64
	next int
}

func (r *sequenceReader) Read(p []byte) (n int, err error) {
	size := r.dt.Size()
	if len(p) < size {
		return 0, io.ErrShortBuffer
	}
	for ; n+size <= len(p); n += size {
		v := r.at(r.next)
		if err := checkHolds(r.dt, v); err != nil {
			return 0, err
		}
		element.Put(r.dt, p[n:], v)
		r.next++
	}
	return n, nil
}
