package simd

// The activations multiply a by a factor. Where that factor is subnormal, their
// bounds count in its ulps times |a|.

// Exp sets dst = eᵃ, within 1.5 ulps.
func Exp[T Float](dst, a []T) { of[T]().exp(dst, fit(a, len(dst))) }

// Log sets dst = ln(a), within 1.5 ulps.
func Log[T Float](dst, a []T) { of[T]().log(dst, fit(a, len(dst))) }

// Tanh sets dst = tanh(a), within 3 ulps.
func Tanh[T Float](dst, a []T) { of[T]().tanh(dst, fit(a, len(dst))) }

// Erf sets dst = erf(a), within 2 ulps.
func Erf[T Float](dst, a []T) { of[T]().erf(dst, fit(a, len(dst))) }

// Sigmoid sets dst = 1 / (1 + e⁻ᵃ), within 3 ulps.
func Sigmoid[T Float](dst, a []T) { of[T]().sigmoid(dst, fit(a, len(dst))) }

// SiLU sets dst = a·sigmoid(a), within 4 ulps.
func SiLU[T Float](dst, a []T) { of[T]().silu(dst, fit(a, len(dst))) }

// GELU sets dst = a·Φ(a), where Φ is the normal distribution function,
// within 2 ulps of a. So, as in PyTorch, it may be 0 for a ≤ −6.
func GELU[T Float](dst, a []T) { of[T]().gelu(dst, fit(a, len(dst))) }

// GELUSlope sets dst to the derivative of GELU at a, within 2 ulps of 1.
func GELUSlope[T Float](dst, a []T) { of[T]().geluSlope(dst, fit(a, len(dst))) }

// GELUTanh sets dst = a·(1 + tanh(u))/2 for u = √(2/π)·(a + 0.044715·a³),
// within 4 ulps, and 8·|u| more where u < 0.
func GELUTanh[T Float](dst, a []T) { of[T]().geluTanh(dst, fit(a, len(dst))) }
