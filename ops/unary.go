package ops

import (
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

func (s *Scope) unary(name string, fn ir.Func, x *tensor.Tensor) *tensor.Tensor {
	return s.op(name, x).result(func() *tensor.Tensor {
		if isConstant(x) {
			return s.foldFunc(fn, x)
		}
		if core(x).InMemory() && fn.Row().Accepts.Has(x.DType()) {
			return public(s.core().Apply(fn, core(x)))
		}
		var f formula
		return s.evaluate(f.load(x).apply(fn))
	})
}

// Neg returns -x.
func (s *Scope) Neg(x *tensor.Tensor) *tensor.Tensor { return s.unary("Neg", ir.Neg, x) }

// Abs returns |x|.
func (s *Scope) Abs(x *tensor.Tensor) *tensor.Tensor { return s.unary("Abs", ir.Abs, x) }

// Sign returns -1, 0 or 1 by the sign of x, and NaN for NaN.
func (s *Scope) Sign(x *tensor.Tensor) *tensor.Tensor { return s.unary("Sign", ir.Sign, x) }

// Floor returns x rounded down.
func (s *Scope) Floor(x *tensor.Tensor) *tensor.Tensor { return s.unary("Floor", ir.Floor, x) }

// Ceil returns x rounded up.
func (s *Scope) Ceil(x *tensor.Tensor) *tensor.Tensor { return s.unary("Ceil", ir.Ceil, x) }

// Round returns x rounded to the nearest whole number, ties to even.
func (s *Scope) Round(x *tensor.Tensor) *tensor.Tensor { return s.unary("Round", ir.Round, x) }

// Trunc returns x rounded towards zero.
func (s *Scope) Trunc(x *tensor.Tensor) *tensor.Tensor { return s.unary("Trunc", ir.Trunc, x) }

// Sqrt returns the square root of x.
func (s *Scope) Sqrt(x *tensor.Tensor) *tensor.Tensor { return s.unary("Sqrt", ir.Sqrt, x) }

// Rsqrt returns 1/√x.
func (s *Scope) Rsqrt(x *tensor.Tensor) *tensor.Tensor { return s.unary("Rsqrt", ir.Rsqrt, x) }

// Exp returns eˣ.
func (s *Scope) Exp(x *tensor.Tensor) *tensor.Tensor { return s.unary("Exp", ir.Exp, x) }

// Expm1 returns eˣ − 1, accurately near 0.
func (s *Scope) Expm1(x *tensor.Tensor) *tensor.Tensor { return s.unary("Expm1", ir.Expm1, x) }

// Log returns the natural logarithm of x.
func (s *Scope) Log(x *tensor.Tensor) *tensor.Tensor { return s.unary("Log", ir.Log, x) }

// Log1p returns log(1 + x), accurately near 0.
func (s *Scope) Log1p(x *tensor.Tensor) *tensor.Tensor { return s.unary("Log1p", ir.Log1p, x) }

// Sin returns the sine of x, in radians.
func (s *Scope) Sin(x *tensor.Tensor) *tensor.Tensor { return s.unary("Sin", ir.Sin, x) }

// Cos returns the cosine of x, in radians.
func (s *Scope) Cos(x *tensor.Tensor) *tensor.Tensor { return s.unary("Cos", ir.Cos, x) }

// Tan returns the tangent of x, in radians.
func (s *Scope) Tan(x *tensor.Tensor) *tensor.Tensor { return s.unary("Tan", ir.Tan, x) }

// Asin returns the arcsine of x.
func (s *Scope) Asin(x *tensor.Tensor) *tensor.Tensor { return s.unary("Asin", ir.Asin, x) }

// Acos returns the arccosine of x.
func (s *Scope) Acos(x *tensor.Tensor) *tensor.Tensor { return s.unary("Acos", ir.Acos, x) }

// Atan returns the arctangent of x.
func (s *Scope) Atan(x *tensor.Tensor) *tensor.Tensor { return s.unary("Atan", ir.Atan, x) }

// Sinh returns the hyperbolic sine of x.
func (s *Scope) Sinh(x *tensor.Tensor) *tensor.Tensor { return s.unary("Sinh", ir.Sinh, x) }

// Cosh returns the hyperbolic cosine of x.
func (s *Scope) Cosh(x *tensor.Tensor) *tensor.Tensor { return s.unary("Cosh", ir.Cosh, x) }

// Tanh returns the hyperbolic tangent of x.
func (s *Scope) Tanh(x *tensor.Tensor) *tensor.Tensor { return s.unary("Tanh", ir.Tanh, x) }

// Erf returns the error function of x.
func (s *Scope) Erf(x *tensor.Tensor) *tensor.Tensor { return s.unary("Erf", ir.Erf, x) }

// IsNaN returns whether x is NaN.
func (s *Scope) IsNaN(x *tensor.Tensor) *tensor.Tensor { return s.unary("IsNaN", ir.IsNaN, x) }

// IsInf returns whether x is infinite.
func (s *Scope) IsInf(x *tensor.Tensor) *tensor.Tensor { return s.unary("IsInf", ir.IsInf, x) }

// Not returns the negation of bools, or the complement of integers.
func (s *Scope) Not(x *tensor.Tensor) *tensor.Tensor { return s.unary("Not", ir.Not, x) }

// Sigmoid returns 1/(1 + e⁻ˣ).
func (s *Scope) Sigmoid(x *tensor.Tensor) *tensor.Tensor { return s.unary("Sigmoid", ir.Sigmoid, x) }

// ReLU returns max(x, 0).
func (s *Scope) ReLU(x *tensor.Tensor) *tensor.Tensor { return s.unary("ReLU", ir.ReLU, x) }

// GELU returns x·Φ(x), where Φ is the normal distribution function.
func (s *Scope) GELU(x *tensor.Tensor) *tensor.Tensor { return s.unary("GELU", ir.GELU, x) }

// GELUTanh returns the tanh approximation of GELU, which GPT-2 uses.
func (s *Scope) GELUTanh(x *tensor.Tensor) *tensor.Tensor { return s.unary("GELUTanh", ir.GELUTanh, x) }

// SiLU returns x·sigmoid(x).
func (s *Scope) SiLU(x *tensor.Tensor) *tensor.Tensor { return s.unary("SiLU", ir.SiLU, x) }
