package simd

// Exp sets dst = eᵃ.
func Exp[T Float](dst, a []T) { of[T]().exp(dst, fit(a, len(dst))) }

// Log sets dst = ln(a).
func Log[T Float](dst, a []T) { of[T]().log(dst, fit(a, len(dst))) }

// Tanh sets dst = tanh(a).
func Tanh[T Float](dst, a []T) { of[T]().tanh(dst, fit(a, len(dst))) }

// Erf sets dst = erf(a).
func Erf[T Float](dst, a []T) { of[T]().erf(dst, fit(a, len(dst))) }

// Sigmoid sets dst = 1 / (1 + e⁻ᵃ).
func Sigmoid[T Float](dst, a []T) { of[T]().sigmoid(dst, fit(a, len(dst))) }

// SiLU sets dst = a·sigmoid(a).
func SiLU[T Float](dst, a []T) { of[T]().silu(dst, fit(a, len(dst))) }

// GELU sets dst = a·Φ(a), where Φ is the normal distribution function.
func GELU[T Float](dst, a []T) { of[T]().gelu(dst, fit(a, len(dst))) }

// GELUTanh sets dst = a·(1 + tanh(√(2/π)·(a + 0.044715·a³)))/2.
func GELUTanh[T Float](dst, a []T) { of[T]().geluTanh(dst, fit(a, len(dst))) }
