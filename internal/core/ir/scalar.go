package ir

import "math"

type number interface{ float64 | int64 }

func truth[T number](b bool) T {
	if b {
		return 1
	}
	return 0
}

func same(a int64) int64           { return a }
func neg[T number](a T) T          { return -a }
func relu[T number](a T) T         { return max(a, 0) }
func add[T number](a, b T) T       { return a + b }
func sub[T number](a, b T) T       { return a - b }
func mul[T number](a, b T) T       { return a * b }
func lesser[T number](a, b T) T    { return min(a, b) }
func greater[T number](a, b T) T   { return max(a, b) }
func equal[T number](a, b T) T     { return truth[T](a == b) }
func notEqual[T number](a, b T) T  { return truth[T](a != b) }
func less[T number](a, b T) T      { return truth[T](a < b) }
func lessEqual[T number](a, b T) T { return truth[T](a <= b) }

func sign[T number](a T) T {
	if math.IsNaN(float64(a)) {
		return a
	}
	return truth[T](a > 0) - truth[T](a < 0)
}

func sigmoid(a float64) float64 { return 1 / (1 + math.Exp(-a)) }

func gelu(a float64) float64 { return a * 0.5 * math.Erfc(-a/math.Sqrt2) }

func geluSlope(a float64) float64 {
	a = max(-40, min(a, 40)) // past which it is 0 or 1, and so that an infinity gives no NaN
	return 0.5*math.Erfc(-a/math.Sqrt2) + a*math.Exp(-a*a/2)/(math.Sqrt2*math.SqrtPi)
}

// geluTanh uses (1+tanh(u))/2 = sigmoid(2u), which does not cancel for u < 0.
func geluTanh(a float64) float64 {
	return a * sigmoid(2*math.Sqrt2/math.SqrtPi*(a+0.044715*a*a*a))
}

func mod(a, b float64) float64 {
	r := math.Mod(a, b)
	switch {
	case r == 0:
		return math.Copysign(0, b)
	case (r < 0) != (b < 0):
		return r + b
	default:
		return r
	}
}

// floorDiv starts from the exact remainder, so that it agrees with mod even
// where a/b rounds up to a whole number.
func floorDiv(a, b float64) float64 {
	if b == 0 {
		return a / b
	}
	r := math.Mod(a, b)
	q := math.Round((a - r) / b)
	if r != 0 && (r < 0) != (b < 0) {
		q--
	}
	if q == 0 {
		return math.Copysign(0, a/b)
	}
	return q
}

func divInt(a, b int64) int64 {
	if b == 0 {
		return 0
	}
	return a / b
}

func remInt(a, b int64) int64 {
	if b == 0 {
		return 0
	}
	return a % b
}

// roundsUp is 1 if truncation takes a/b above its floor, else 0.
func roundsUp(a, b int64) int64 { return truth[int64](remInt(a, b) != 0 && (a < 0) != (b < 0)) }

func floorDivInt(a, b int64) int64 { return divInt(a, b) - roundsUp(a, b) }
func modInt(a, b int64) int64      { return remInt(a, b) + b*roundsUp(a, b) }

func powInt(base, power int64) int64 {
	if power < 0 {
		if base != 1 && base != -1 {
			return 0
		}
		power &= 1
	}
	result := int64(1)
	for ; power > 0; power >>= 1 {
		if power&1 == 1 {
			result *= base
		}
		base *= base
	}
	return result
}

func index(i, n int64) int64 {
	switch {
	case i < -n || i >= n:
		return -1
	case i < 0:
		return i + n
	default:
		return i
	}
}

// atan2 restores the sign that math.Atan2 loses when y/x underflows.
func atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }
