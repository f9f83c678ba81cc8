package simd

import "math"

// portable returns the kernels in plain Go. They define what the assembly must do.
func portable[T Float]() kernels[T] {
	return kernels[T]{
		add:             addGo[T],
		sub:             subGo[T],
		mul:             mulGo[T],
		div:             divGo[T],
		min:             minGo[T],
		max:             maxGo[T],
		addScalar:       addScalarGo[T],
		mulScalar:       mulScalarGo[T],
		divScalar:       divScalarGo[T],
		scalarDiv:       scalarDivGo[T],
		addScaled:       addScaledGo[T],
		mulAdd:          mulAddGo[T],
		normalize:       normalizeGo[T],
		fill:            fillGo[T],
		neg:             negGo[T],
		abs:             absGo[T],
		sqrt:            sqrtGo[T],
		relu:            reluGo[T],
		exp:             mapped[T](exp),
		log:             mapped[T](log),
		sin:             mapped[T](func(x float64) float64 { return turnedSine(x, 0) }),
		cos:             mapped[T](func(x float64) float64 { return turnedSine(x, 1) }),
		tanh:            mapped[T](math.Tanh),
		erf:             mapped[T](math.Erf),
		sigmoid:         mapped[T](sigmoid),
		silu:            mapped[T](silu),
		gelu:            mapped[T](gelu),
		geluSlope:       mapped[T](geluSlope),
		geluTanh:        mapped[T](geluTanh),
		sum:             sumGo[T],
		maxOf:           maxOfGo[T],
		minOf:           minOfGo[T],
		squaredDistance: squaredDistanceGo[T],
		expSum:          expSumGo[T],
	}
}

func addGo[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

func subGo[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

func mulGo[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func divGo[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

func minGo[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = min(a[i], b[i])
	}
}

func maxGo[T Float](dst, a, b []T) {
	for i := range dst {
		dst[i] = max(a[i], b[i])
	}
}

func addScalarGo[T Float](dst, a []T, s T) {
	for i := range dst {
		dst[i] = a[i] + s
	}
}

func mulScalarGo[T Float](dst, a []T, s T) {
	for i := range dst {
		dst[i] = a[i] * s
	}
}

func divScalarGo[T Float](dst, a []T, s T) {
	for i := range dst {
		dst[i] = a[i] / s
	}
}

func scalarDivGo[T Float](dst, a []T, s T) {
	for i := range dst {
		dst[i] = s / a[i]
	}
}

func addScaledGo[T Float](dst, a, b []T, s T) {
	for i := range dst {
		dst[i] = a[i] + b[i]*s
	}
}

func mulAddGo[T Float](dst, a, b, c []T) {
	for i := range dst {
		dst[i] = a[i]*b[i] + c[i]
	}
}

func normalizeGo[T Float](dst, a []T, mean, scale T) {
	for i := range dst {
		dst[i] = (a[i] - mean) * scale
	}
}

func fillGo[T Float](dst []T, s T) {
	for i := range dst {
		dst[i] = s
	}
}

func negGo[T Float](dst, a []T) {
	for i := range dst {
		dst[i] = -a[i]
	}
}

func absGo[T Float](dst, a []T) {
	for i := range dst {
		dst[i] = T(math.Abs(float64(a[i])))
	}
}

func sqrtGo[T Float](dst, a []T) {
	for i := range dst {
		dst[i] = T(math.Sqrt(float64(a[i])))
	}
}

func reluGo[T Float](dst, a []T) {
	for i := range dst {
		dst[i] = max(a[i], 0)
	}
}

// mapped makes a kernel of a scalar function.
func mapped[T Float](f func(float64) float64) func(dst, a []T) {
	return func(dst, a []T) {
		for i := range dst {
			dst[i] = T(f(float64(a[i])))
		}
	}
}

// exp avoids the arguments for which math.Exp overflows too early on amd64.
func exp(x float64) float64 {
	if x > 709 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

// log avoids subnormal arguments, which math.Log gets wrong on amd64.
func log(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p52) - 52*math.Ln2
	}
	return math.Log(x)
}

// sigmoid never takes the exponential of a positive number, which could overflow.
func sigmoid(x float64) float64 {
	e := math.Exp(-math.Abs(x))
	if x < 0 {
		return e / (1 + e)
	}
	return 1 / (1 + e)
}

func silu(x float64) float64 { return x * sigmoid(x) }
func gelu(x float64) float64 { return x * 0.5 * math.Erfc(-x/math.Sqrt2) }

func geluSlope(x float64) float64 {
	x = max(-40, min(x, 40)) // past which it is 0 or 1, and so that an infinity gives no NaN
	return 0.5*math.Erfc(-x/math.Sqrt2) + x*math.Exp(-x*x/2)/(math.Sqrt2*math.SqrtPi)
}

func geluTanh(x float64) float64 {
	return x * sigmoid(2*math.Sqrt2/math.SqrtPi*(x+0.044715*x*x*x))
}

// The portable sums have no lanes to spread their error over, so they add in float64.

func sumGo[T Float](a []T) T {
	var sum float64
	for _, x := range a {
		sum += float64(x)
	}
	return T(sum)
}

func squaredDistanceGo[T Float](a []T, center T) T {
	var sum float64
	for _, x := range a {
		d := float64(x - center)
		sum += d * d
	}
	return T(sum)
}

func expSumGo[T Float](dst, a []T, shift T) T {
	for i := range dst {
		dst[i] = T(exp(float64(a[i] - shift)))
	}
	return sumGo(dst)
}

func maxOfGo[T Float](a []T) T {
	best := T(math.Inf(-1))
	for _, x := range a {
		best = max(best, x)
	}
	return best
}

func minOfGo[T Float](a []T) T {
	best := T(math.Inf(1))
	for _, x := range a {
		best = min(best, x)
	}
	return best
}
