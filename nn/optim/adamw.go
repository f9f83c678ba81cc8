package optim

import (
	"cmp"
	"math"

	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// AdamWOptions are those of PyTorch's AdamW, with its defaults.
type AdamWOptions struct {
	// Beta1 and Beta2 are the shares that each step keeps of the running means of the
	// gradient and of its square. They are 0.9 and 0.999 if nil.
	Beta1, Beta2 *float64

	// Eps is added to the root of the mean square. It is 1e-8 if 0.
	Eps float64

	// WeightDecay times the learning rate is the share of a parameter that each step takes
	// away. It is 0.01 if nil. With 0, AdamW is plain Adam.
	WeightDecay *float64

	// NoDecay, if set, picks the parameters that do not decay, such as biases.
	NoDecay func(nn.Parameter) bool
}

// NewAdamW returns Adam with decoupled weight decay.
func NewAdamW(s *ops.Scope, params nn.Params, opts AdamWOptions) (*Optimizer, error) {
	a := adamW{*cmp.Or(opts.Beta1, new(0.9)), *cmp.Or(opts.Beta2, new(0.999)), cmp.Or(opts.Eps, 1e-8), *cmp.Or(opts.WeightDecay, new(0.01))}
	switch {
	case !isFraction(a.beta1) || !isFraction(a.beta2):
		return nil, argumentError("Beta1 and Beta2 must be in [0, 1), not %v and %v", a.beta1, a.beta2)
	case !isAmount(a.eps) || !isAmount(a.decay):
		return nil, argumentError("Eps and WeightDecay must be 0 or more, not %v and %v", a.eps, a.decay)
	}
	return newOptimizer(s, params, a, opts.NoDecay)
}

type adamW struct{ beta1, beta2, eps, decay float64 }

func (adamW) moments() []string { return []string{"exp_avg", "exp_avg_sq"} }

func (a adamW) prepare(s *ops.Scope, rate, step *tensor.Tensor) update {
	// The means start from zero, which leaves them short by a factor of 1 − βᵗ.
	shortfall := func(beta float64) *tensor.Tensor {
		return s.Neg(s.Expm1(s.Mul(step, s.Scalar(math.Log(max(beta, math.SmallestNonzeroFloat32))))))
	}
	root := s.Sqrt(shortfall(a.beta2))
	stride, eps := s.Div(s.Mul(rate, root), shortfall(a.beta1)), s.Mul(root, s.Scalar(a.eps))
	kept := s.Sub(s.Scalar(1), s.Mul(rate, s.Scalar(a.decay)))

	return func(s *ops.Scope, p *slot, value, grad *tensor.Tensor) *tensor.Tensor {
		mean, meanSquare := p.moments[0], p.moments[1]
		follow := func(average *tensor.Tensor, beta float64, x *tensor.Tensor) {
			_ = s.Assign(average, s.Add(s.Mul(average, s.Scalar(beta)), s.Mul(x, s.Scalar(1-beta)))) // the result carries the error
		}
		follow(mean, a.beta1, grad)
		follow(meanSquare, a.beta2, s.Mul(grad, grad))
		if a.decay != 0 && p.decays {
			value = s.Mul(value, kept)
		}
		return s.Sub(value, s.Div(s.Mul(mean, stride), s.Add(s.Sqrt(meanSquare), eps)))
	}
}
