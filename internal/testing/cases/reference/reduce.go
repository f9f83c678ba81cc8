package reference

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
)

// Sum adds over the given axes, or over all of them if there are none, as do
// the reductions below.
func Sum(x *Array, axes ...int) *Array {
	return reduce(x, accumulator(x.DType), axes, func(line []float64) (float64, float64) { return total(x.DType, line) })
}

// SquaredNorm adds squares.
func SquaredNorm(x *Array, axes ...int) *Array {
	x = x.As(accumulator(x.DType))
	return Sum(Mul.Of(x, x), axes...)
}

// Mean averages.
func Mean(x *Array, axes ...int) *Array {
	return reduce(x, x.DType, axes, func(line []float64) (float64, float64) { return mean(x.DType, line) })
}

// Var is the variance with ddof fewer degrees of freedom than elements.
func Var(x *Array, ddof int, axes ...int) *Array {
	return reduce(x, x.DType, axes, func(line []float64) (float64, float64) {
		center, drift := mean(x.DType, line)
		v, slack := meanSquare(x.DType, line, center, drift)
		scale := float64(len(line)) / float64(max(len(line)-ddof, 0))
		return v * scale, slack * scale
	})
}

// Std is the square root of [Var]. Its bound adds the error of the mean, and
// half the relative error of the variance, to that of the root.
func Std(x *Array, ddof int, axes ...int) *Array {
	return reduce(x, x.DType, axes, func(line []float64) (float64, float64) {
		line, exponent := rescaled(line)
		center, drift := mean(x.DType, line)
		variance, _ := meanSquare(x.DType, line, center, 0)
		scale := math.Sqrt(float64(len(line)) / float64(max(len(line)-ddof, 0)))
		v := math.Sqrt(variance)
		slack := (lengthError(len(line))+4)*Epsilon(x.DType)*v + drift
		return math.Ldexp(v*scale, exponent), math.Ldexp(slack*scale, exponent)
	})
}

// Length is the Euclidean norm.
func Length(x *Array, axes ...int) *Array {
	return reduce(x, x.DType, axes, func(line []float64) (float64, float64) {
		line, exponent := rescaled(line)
		v := math.Ldexp(length(line), exponent)
		return v, lengthError(len(line)) * Epsilon(x.DType) * v
	})
}

// Normalize divides each line along an axis by its length, or by 1e-12 if that is more.
func Normalize(x *Array, axis int) *Array {
	return alongAxis(x, x.DType, axis, func(line, out, slack []float64) {
		scaled, exponent := rescaled(line)
		for i, divisor := 0, length(scaled); i < len(line); i++ {
			if out[i] = scaled[i] / divisor; math.Ldexp(divisor, exponent) < 1e-12 {
				out[i] = line[i] / 1e-12
			}
			slack[i] = (lengthError(len(line)) + 3) * Epsilon(x.DType) * math.Abs(out[i])
		}
	})
}

// AllClose is numpy.allclose.
func AllClose(a, b *Array, rtol, atol float64, equalNaN bool) *Array {
	return All(Generate(dtype.Bool, broadcast(a.Shape, b.Shape), func(index []int) float64 {
		x, y := a.At(index...), b.At(index...)
		if math.IsInf(x, 0) || math.IsInf(y, 0) {
			return truth(x == y)
		}
		return truth(math.Abs(x-y) <= atol+rtol*math.Abs(y) || equalNaN && math.IsNaN(x) && math.IsNaN(y))
	}))
}

// rescaled returns a line divided by 2 to the exponent, so that no finite element exceeds 1.
func rescaled(line []float64) (scaled []float64, exponent int) {
	peak := 0.0
	for _, v := range line {
		peak = max(peak, math.Abs(v))
	}
	_, exponent = math.Frexp(peak)
	for _, v := range line {
		scaled = append(scaled, math.Ldexp(v, -exponent))
	}
	return scaled, exponent
}

func length(line []float64) float64 {
	squares := make([]float64, len(line))
	for i, v := range line {
		squares[i] = v * v
	}
	sum, _ := total(dtype.F64, squares)
	return math.Sqrt(sum)
}

// lengthError is in epsilons: half that of a sum of n squares, and that of the root.
func lengthError(n int) float64 { return (9+log2(n))/2 + 5 }

// Prod multiplies. A float may lose an epsilon with each factor.
func Prod(x *Array, axes ...int) *Array {
	dt := accumulator(x.DType)
	return reduce(x, dt, axes, func(line []float64) (float64, float64) {
		v, whole := 1.0, int64(1)
		for _, factor := range line {
			v, whole = v*factor, whole*int64(factor)
		}
		if !dt.IsFloat() {
			return wrapInteger(dt, whole), 0
		}
		return v, float64(len(line)) * Epsilon(dt) * math.Abs(v)
	})
}

// Max takes the largest element, or NaN if there is one.
func Max(x *Array, axes ...int) *Array { return reduce(x, x.DType, axes, exactly(slices.Max)) }

// Min takes the smallest element, or NaN if there is one.
func Min(x *Array, axes ...int) *Array { return reduce(x, x.DType, axes, exactly(slices.Min)) }

// Any reports whether some element is not zero.
func Any(x *Array, axes ...int) *Array {
	return reduce(x, dtype.Bool, axes, exactly(func(line []float64) float64 {
		return truth(slices.ContainsFunc(line, func(v float64) bool { return v != 0 }))
	}))
}

// All reports whether no element is zero.
func All(x *Array, axes ...int) *Array {
	return reduce(x, dtype.Bool, axes, exactly(func(line []float64) float64 { return truth(!slices.Contains(line, 0)) }))
}

// ArgMax finds the first largest element along an axis, or the first NaN.
func ArgMax(x *Array, axis int) *Array { return find(x, axis, slices.Max) }

// ArgMin finds the first smallest element along an axis, or the first NaN.
func ArgMin(x *Array, axis int) *Array { return find(x, axis, slices.Min) }

// LogSumExp is the logarithm of the sum of exponentials.
func LogSumExp(x *Array, axes ...int) *Array {
	return reduce(x, x.DType, axes, func(line []float64) (float64, float64) {
		if len(line) == 0 {
			return math.Inf(-1), 0
		}
		peak, sum := exponentials(line)
		if math.IsInf(peak, 0) {
			return peak, 0
		}
		v := peak + math.Log(sum)
		return v, Epsilon(x.DType) * (softmaxError(len(line)) + 4*math.Log(sum) + math.Abs(v))
	})
}

// CumSum is the running sum along an axis. It may be added up in order, so it
// has the bound of a dot product.
func CumSum(x *Array, axis int) *Array {
	dt := accumulator(x.DType)
	return alongAxis(x, dt, axis, func(line, out, slack []float64) {
		var sum dot
		for i, v := range line {
			sum.add(v, 1)
			out[i], slack[i] = sum.result(dt)
		}
	})
}

// CumProd is the running product along an axis, with the bound of [Prod].
func CumProd(x *Array, axis int) *Array {
	dt := accumulator(x.DType)
	return alongAxis(x, dt, axis, func(line, out, slack []float64) {
		v, whole := 1.0, int64(1)
		for i, factor := range line {
			v, whole = v*factor, whole*int64(factor)
			if out[i], slack[i] = v, float64(i+1)*Epsilon(dt)*math.Abs(v); !dt.IsFloat() {
				out[i] = wrapInteger(dt, whole)
			}
		}
	})
}

// accumulator is the dtype of a sum of elements of type dt.
func accumulator(dt dtype.DType) dtype.DType {
	switch dt {
	case dtype.I8, dtype.Bool:
		return dtype.I32
	case dtype.U8:
		return dtype.U32
	default:
		return dt
	}
}

// total has the bound of pairwise summation, (8 + log₂n)·ε·Σ|x|. It compensates
// for its own rounding, in order to be a fair judge of f64.
func total(dt dtype.DType, line []float64) (v, slack float64) {
	var lost, magnitude float64
	for _, term := range line {
		next := v + term
		if taken := next - v; !math.IsInf(next, 0) {
			lost += (v - (next - taken)) + (term - taken)
		}
		v, magnitude = next, magnitude+math.Abs(term)
	}
	return v + lost, (8 + log2(len(line))) * Epsilon(dt) * magnitude
}

func mean(dt dtype.DType, line []float64) (v, slack float64) {
	v, slack = total(dt, line)
	n := float64(len(line))
	return v / n, slack / n
}

// meanSquare averages (x-center)². A center that is off by drift adds only
// drift², so this bound fails a variance computed as E[x²]-E[x]².
func meanSquare(dt dtype.DType, line []float64, center, drift float64) (v, slack float64) {
	squares := make([]float64, len(line))
	for i, x := range line {
		squares[i] = (x - center) * (x - center)
	}
	v, slack = mean(dt, squares)
	return v, slack + 8*Epsilon(dt)*v + drift*drift
}

func log2(n int) float64 { return math.Log2(float64(max(n, 1))) }

func find(x *Array, axis int, best func([]float64) float64) *Array {
	return reduce(x, dtype.I32, []int{axis}, exactly(func(line []float64) float64 {
		winner := best(line)
		return float64(slices.IndexFunc(line, func(v float64) bool { return v == winner || math.IsNaN(v) }))
	}))
}

type fold func(line []float64) (v, slack float64)

func exactly(f func([]float64) float64) fold {
	return func(line []float64) (float64, float64) { return f(line), 0 }
}

func reduce(x *Array, dt dtype.DType, axes []int, f fold) *Array {
	var kept, folded []int
	for axis := range x.Shape {
		if len(axes) == 0 || listed(axes, axis, len(x.Shape)) {
			folded = append(folded, axis)
		} else {
			kept = append(kept, axis)
		}
	}
	x = x.Permute(slices.Concat(kept, folded)...)
	n, rest := Count(x.Shape[len(kept):]), x.Data
	return Approximate(dt, x.Shape[:len(kept)], func([]int) (float64, float64) {
		line := rest[:n]
		rest = rest[n:]
		return f(line)
	})
}

// alongAxis has f turn each line along an axis into a line of the result.
func alongAxis(x *Array, dt dtype.DType, axis int, f func(line, out, slack []float64)) *Array {
	x = x.Transpose(axis, -1)
	out, slack := New(dtype.F64, x.Shape, 0), New(dtype.F64, x.Shape, 0)
	for at, n := 0, x.Dim(-1); at < len(x.Data); at += n {
		f(x.Data[at:at+n], out.Data[at:at+n], slack.Data[at:at+n])
	}
	out, slack = out.Transpose(axis, -1), slack.Transpose(axis, -1)
	return Approximate(dt, out.Shape, func(index []int) (float64, float64) { return out.At(index...), slack.At(index...) })
}
