package simd

// Add sets dst = a + b.
func Add[T Float](dst, a, b []T) { of[T]().add(dst, fit(a, len(dst)), fit(b, len(dst))) }

// Sub sets dst = a − b.
func Sub[T Float](dst, a, b []T) { of[T]().sub(dst, fit(a, len(dst)), fit(b, len(dst))) }

// Mul sets dst = a · b.
func Mul[T Float](dst, a, b []T) { of[T]().mul(dst, fit(a, len(dst)), fit(b, len(dst))) }

// Div sets dst = a / b.
func Div[T Float](dst, a, b []T) { of[T]().div(dst, fit(a, len(dst)), fit(b, len(dst))) }

// Min sets dst = min(a, b), as Go's min does: NaN wins, and −0 < 0.
func Min[T Float](dst, a, b []T) { of[T]().min(dst, fit(a, len(dst)), fit(b, len(dst))) }

// Max sets dst = max(a, b), as Go's max does: NaN wins, and −0 < 0.
func Max[T Float](dst, a, b []T) { of[T]().max(dst, fit(a, len(dst)), fit(b, len(dst))) }

// AddScalar sets dst = a + s.
func AddScalar[T Float](dst, a []T, s T) { of[T]().addScalar(dst, fit(a, len(dst)), s) }

// MulScalar sets dst = a · s.
func MulScalar[T Float](dst, a []T, s T) { of[T]().mulScalar(dst, fit(a, len(dst)), s) }

// DivScalar sets dst = a / s.
func DivScalar[T Float](dst, a []T, s T) { of[T]().divScalar(dst, fit(a, len(dst)), s) }

// ScalarDiv sets dst = s / a.
func ScalarDiv[T Float](dst, a []T, s T) { of[T]().scalarDiv(dst, fit(a, len(dst)), s) }

// SubScalar sets dst = a − s.
func SubScalar[T Float](dst, a []T, s T) { AddScalar(dst, a, -s) }

// AddScaled sets dst = a + b·s.
func AddScaled[T Float](dst, a, b []T, s T) {
	of[T]().addScaled(dst, fit(a, len(dst)), fit(b, len(dst)), s)
}

// MulAdd sets dst = a·b + c.
func MulAdd[T Float](dst, a, b, c []T) {
	of[T]().mulAdd(dst, fit(a, len(dst)), fit(b, len(dst)), fit(c, len(dst)))
}

// Normalize sets dst = (a − mean)·scale.
func Normalize[T Float](dst, a []T, mean, scale T) {
	of[T]().normalize(dst, fit(a, len(dst)), mean, scale)
}

// Fill sets dst = s.
func Fill[T Float](dst []T, s T) { of[T]().fill(dst, s) }

// Neg sets dst = −a.
func Neg[T Float](dst, a []T) { of[T]().neg(dst, fit(a, len(dst))) }

// Abs sets dst = |a|.
func Abs[T Float](dst, a []T) { of[T]().abs(dst, fit(a, len(dst))) }

// Sqrt sets dst = √a.
func Sqrt[T Float](dst, a []T) { of[T]().sqrt(dst, fit(a, len(dst))) }

// ReLU sets dst = max(a, 0), as Max does.
func ReLU[T Float](dst, a []T) { of[T]().relu(dst, fit(a, len(dst))) }
