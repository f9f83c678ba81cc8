package kernel_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"

	"github.com/weftgpu/weft/kernel"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const productSource = `
@group(0) @binding(0) var<storage> a: array<f32>;
@group(0) @binding(1) var<storage> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3<u32>) { y[id.x] = a[id.x] * b[id.x]; }`

// A multiplier multiplies tensors with a custom kernel.
type multiplier struct {
	kernel *kernel.Kernel
	site   string // of its call of Run, once it has made one
}

func newMultiplier(t *testing.T) *multiplier {
	return &multiplier{kernel: parse(t, productSource).WithTwin(func(_ context.Context, c *kernel.Call) error {
		a, b, y := kernel.Buffer[float32](c, "a"), kernel.Buffer[float32](c, "b"), kernel.Buffer[float32](c, "y")
		for i := range y {
			y[i] = a[i] * b[i]
		}
		return nil
	})}
}

// bare returns a·b, with no rule for its gradient.
func (m *multiplier) bare(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
	y := s.ZerosLike(a)
	_, _, line, _ := runtime.Caller(0)
	_ = m.kernel.Run(s, kernel.Threads(y.Len()), kernel.Args{"a": a, "b": b, "y": y}) // y carries the error
	m.site = fmt.Sprintf("(gradient_test.go:%d)", line+1)
	return y
}

// wrapped returns a·b, with a rule that uses the kernel too.
func (m *multiplier) wrapped(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
	return ops.Function{
		Forward: func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
			return []*tensor.Tensor{m.bare(s, in[0], in[1])}
		},
		Backward: func(s *ops.Scope, in, _, grads []*tensor.Tensor) []*tensor.Tensor {
			return []*tensor.Tensor{m.wrapped(s, grads[0], in[1]), m.wrapped(s, grads[0], in[0])}
		},
	}.Run(s, a, b)[0]
}

// A loss is a function of two tensors, whose elements are to be summed.
type loss = func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor

// gradientsOf returns a function from a and b to the gradients of a loss.
func gradientsOf(f loss) function {
	return func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		_, grads := s.Grad(in, func(s *ops.Scope) *tensor.Tensor { return s.Sum(f(s, in[0], in[1])) })
		return grads
	}
}

// Each loss is made once of the kernel and once of Mul. The numbers are small
// integers, so their gradients must be equal.
func TestFunctionGivesAKernelItsGradient(t *testing.T) {
	losses := map[string]func(mul loss) loss{
		"alone": func(mul loss) loss { return mul },
		"between ops": func(mul loss) loss {
			return func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor { return s.Mul(mul(s, s.Add(a, b), b), a) }
		},
		"one tensor twice": func(mul loss) loss {
			return func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor { return mul(s, mul(s, a, a), b) }
		},
		"views": func(mul loss) loss {
			return func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
				return s.Mul(mul(s, a.T(), b.Select(0, 1).BroadcastTo(2, 2)), b)
			}
		},
		"second derivative": func(mul loss) loss {
			cubic := gradientsOf(func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor { return mul(s, mul(s, a, a), b) })
			return func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor { return cubic(s, a, b)[0] }
		},
	}
	m := newMultiplier(t)
	eachScope(t, func(t *testing.T, s *ops.Scope) {
		eagerAndCompiled(t, func(t *testing.T, prepare func(function) function) {
			for name, lossOf := range losses {
				custom, builtIn := prepare(gradientsOf(lossOf(m.wrapped))), gradientsOf(lossOf((*ops.Scope).Mul))
				t.Run(name, func(t *testing.T) {
					for _, first := range []float32{1, -7} {
						a, b := floats(s, first, 2, 3, 4).View(2, 2), floats(s, 5, -6, first, 8).View(2, 2)
						got := custom(s, a, b)
						for i, grad := range builtIn(s, a, b) {
							want, err := tensor.Read[float32](t.Context(), grad)
							check(t, err)
							expect(t, got[i], want...)
						}
					}
				})
			}
		})
	})
}

func TestNoGradientPassesThroughABareKernel(t *testing.T) {
	m := newMultiplier(t)
	eachScope(t, func(t *testing.T, s *ops.Scope) {
		eagerAndCompiled(t, func(t *testing.T, prepare func(function) function) {
			for _, grad := range prepare(gradientsOf(m.bare))(s, floats(s, 1, 2), floats(s, 3, 4)) {
				wantError(t, grad.Err(), tensor.ErrNoGradient, "test.wgsl")
				wantError(t, grad.Err(), tensor.ErrNoGradient, m.site)
			}
		})
	})
}

func TestGradientsMayGoAroundABareKernel(t *testing.T) {
	m := newMultiplier(t)
	losses := map[string]loss{
		"result detached": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
			return s.Mul(a, s.Detach(m.bare(s, b, b)))
		},
		"inputs detached": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
			return s.Mul(a, m.bare(s, s.Detach(b), s.Detach(b)))
		},
		"result unused": func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor {
			m.bare(s, a, b)
			return s.Mul(a, s.Detach(s.Mul(b, b)))
		},
	}
	eachScope(t, func(t *testing.T, s *ops.Scope) {
		eagerAndCompiled(t, func(t *testing.T, prepare func(function) function) {
			for name, f := range losses {
				t.Run(name, func(t *testing.T) {
					grads := prepare(gradientsOf(f))(s, floats(s, 1, 2), floats(s, 3, 4))
					expect[float32](t, grads[0], 9, 16)
					expect[float32](t, grads[1], 0, 0)
				})
			}
		})
	})
}
