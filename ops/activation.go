package ops

// The activations here are PyTorch's, in their values and in their slopes at a kink.

import (
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// LeakyReLU returns x where it is positive, and slope·x elsewhere. PyTorch's default
// slope is 0.01.
func (s *Scope) LeakyReLU(x *tensor.Tensor, slope float64) *tensor.Tensor {
	return s.composite("LeakyReLU", x, composite{
		value: func(x term) term { return x.above(0).where(x, x.times(slope)) },
		slope: func(x term) term { return x.above(0).where(x.constant(1), x.constant(slope)) },
	})
}

// ELU returns x where it is positive, and alpha·(eˣ − 1) elsewhere.
func (s *Scope) ELU(x *tensor.Tensor, alpha float64) *tensor.Tensor {
	return s.composite("ELU", x, exponentialLinear(1, alpha, 1))
}

// CELU returns x where it is positive, and alpha·(exp(x/alpha) − 1) elsewhere, so that
// its slope is continuous. Alpha must not be 0.
func (s *Scope) CELU(x *tensor.Tensor, alpha float64) *tensor.Tensor {
	if alpha == 0 {
		return s.op("CELU", x).result(func() *tensor.Tensor { return fail(argumentError("alpha must not be 0")) })
	}
	return s.composite("CELU", x, exponentialLinear(1, alpha, 1/alpha))
}

// SELU returns 1.0507·ELU(x, 1.6733), with the constants that keep a mean of 0 and a
// variance of 1.
func (s *Scope) SELU(x *tensor.Tensor) *tensor.Tensor {
	const scale, alpha = 1.0507009873554804934193349852946, 1.6732632423543772848170429916717
	return s.composite("SELU", x, exponentialLinear(scale, scale*alpha, 1))
}

// exponentialLinear is slope·x above 0, and elsewhere depth·(exp(rate·x) − 1).
func exponentialLinear(slope, depth, rate float64) composite {
	return composite{
		value: func(x term) term {
			return x.above(0).where(x.scaled(slope), x.scaled(rate).apply(ir.Expm1).scaled(depth))
		},
		slope: func(x term) term {
			return x.above(0).where(x.constant(slope), x.scaled(rate).apply(ir.Exp).scaled(depth*rate))
		},
	}
}

// Softplus returns log(1 + eˣ), without overflow.
func (s *Scope) Softplus(x *tensor.Tensor) *tensor.Tensor {
	return s.composite("Softplus", x, composite{
		value: func(x term) term { return x.apply(ir.ReLU).add(softplusExcess(x)) },
		slope: func(x term) term { return x.apply(ir.Sigmoid) },
	})
}

// LogSigmoid returns log(sigmoid(x)), without underflow.
func (s *Scope) LogSigmoid(x *tensor.Tensor) *tensor.Tensor {
	return s.composite("LogSigmoid", x, composite{
		value: func(x term) term { return x.atMost(0).sub(softplusExcess(x)) },
		slope: func(x term) term { return x.neg().apply(ir.Sigmoid) },
	})
}

// softplusExcess returns softplus(x) − max(x, 0).
func softplusExcess(x term) term { return x.apply(ir.Abs).neg().apply(ir.Exp).apply(ir.Log1p) }

// Softsign returns x/(1 + |x|).
func (s *Scope) Softsign(x *tensor.Tensor) *tensor.Tensor {
	divisor := func(x term) term { return x.apply(ir.Abs).plus(1) }
	return s.composite("Softsign", x, composite{
		value: func(x term) term { return x.div(divisor(x)) },
		slope: func(x term) term { return x.constant(1).div(divisor(x)).squared() },
	})
}

// Mish returns x·tanh(softplus(x)).
func (s *Scope) Mish(x *tensor.Tensor) *tensor.Tensor {
	// The tanh is n/(n + 2), where n = eˣ(eˣ + 2). From x = 20 it rounds to 1, even in float64.
	exp := func(x term) term { return x.atMost(20).apply(ir.Exp) }
	n := func(x term) term { return exp(x).mul(exp(x).plus(2)) }
	gate := func(x term) term { return n(x).div(n(x).plus(2)) }
	return s.composite("Mish", x, composite{
		value: func(x term) term { return x.mul(gate(x)) },
		slope: func(x term) term {
			divisor := n(x).plus(2)
			gateSlope := exp(x).mul(exp(x).plus(1)).div(divisor).times(4).div(divisor)
			return gate(x).add(x.atMost(20).mul(gateSlope))
		},
	})
}

// HardSigmoid returns x/6 + 1/2, clamped to [0, 1].
func (s *Scope) HardSigmoid(x *tensor.Tensor) *tensor.Tensor {
	return s.composite("HardSigmoid", x, composite{
		value: hardSigmoid,
		slope: func(x term) term { return x.apply(ir.Abs).below(3).where(x.constant(1.0/6), x.constant(0)) },
	})
}

// HardSwish returns x·HardSigmoid(x).
func (s *Scope) HardSwish(x *tensor.Tensor) *tensor.Tensor {
	return s.composite("HardSwish", x, composite{
		value: func(x term) term { return x.mul(hardSigmoid(x)) },
		slope: func(x term) term {
			return x.apply(ir.Abs).below(3).where(x.plus(1.5).times(1.0/3), x.above(0).cast(x.dtype()))
		},
	})
}

// hardSigmoid adds before it scales, so that it does not cancel near −3.
func hardSigmoid(x term) term { return x.plus(3).atLeast(0).atMost(6).times(1.0 / 6) }
