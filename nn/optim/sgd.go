package optim

import (
	"math"

	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// SGDOptions are those of PyTorch's SGD.
type SGDOptions struct {
	// Momentum is the share of the velocity that each step keeps, usually 0.9.
	Momentum float64
	Nesterov bool

	// WeightDecay times a parameter is added to its gradient.
	WeightDecay float64

	// NoDecay, if set, picks the parameters that do not decay, such as biases.
	NoDecay func(nn.Parameter) bool
}

// NewSGD returns stochastic gradient descent.
func NewSGD(s *ops.Scope, params nn.Params, opts SGDOptions) (*Optimizer, error) {
	switch {
	case !isFraction(opts.Momentum) || !isAmount(opts.WeightDecay):
		return nil, argumentError("Momentum must be in [0, 1), and WeightDecay 0 or more, not %v and %v", opts.Momentum, opts.WeightDecay)
	case opts.Nesterov && opts.Momentum == 0:
		return nil, argumentError("Nesterov needs a Momentum")
	}
	return newOptimizer(s, params, sgd(opts), opts.NoDecay)
}

func isFraction(v float64) bool { return v >= 0 && v < 1 }
func isAmount(v float64) bool   { return v >= 0 && !math.IsInf(v, 1) }

type sgd SGDOptions

func (o sgd) moments() []string {
	if o.Momentum == 0 {
		return nil
	}
	return []string{"momentum_buffer"}
}

func (o sgd) prepare(_ *ops.Scope, rate, _ *tensor.Tensor) update {
	return func(s *ops.Scope, p *slot, value, direction *tensor.Tensor) *tensor.Tensor {
		plus := func(x *tensor.Tensor, factor float64, y *tensor.Tensor) *tensor.Tensor {
			return s.Add(x, s.Mul(s.Scalar(factor), y))
		}
		if o.WeightDecay != 0 && p.decays {
			direction = plus(direction, o.WeightDecay, value)
		}
		if o.Momentum != 0 {
			velocity := p.moments[0]
			_ = s.Assign(velocity, plus(direction, o.Momentum, velocity)) // the result carries the error
			if o.Nesterov {
				velocity = plus(direction, o.Momentum, velocity)
			}
			direction = velocity
		}
		return s.Sub(value, s.Mul(rate, direction))
	}
}
