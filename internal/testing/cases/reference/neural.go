package reference

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
)

// exponentials returns the largest of a line, and the sum of exp(x - largest).
func exponentials(line []float64) (peak, sum float64) {
	peak = slices.Max(line)
	terms := make([]float64, len(line))
	for i, x := range line {
		terms[i] = math.Exp(x - peak)
	}
	sum, _ = total(dtype.F64, terms)
	return peak, sum
}

// softmaxError is the relative error, in epsilons, of dividing by such a sum of n terms.
func softmaxError(n int) float64 { return 24 + 3*log2(n) }

// Softmax normalises exponentials along an axis.
func Softmax(x *Array, axis int) *Array {
	return alongAxis(x, x.DType, axis, func(line, out, slack []float64) {
		peak, sum := exponentials(line)
		for i, v := range line {
			out[i] = math.Exp(v-peak) / sum
			slack[i] = Epsilon(x.DType) * relative(softmaxError(len(line)), 3)(v-peak, out[i])
		}
	})
}

// LogSoftmax is the logarithm of Softmax.
func LogSoftmax(x *Array, axis int) *Array {
	return alongAxis(x, x.DType, axis, func(line, out, slack []float64) {
		peak, sum := exponentials(line)
		for i, v := range line {
			out[i] = v - peak - math.Log(sum)
			slack[i] = Epsilon(x.DType) * (softmaxError(len(line)) + 6*math.Abs(out[i]))
		}
	})
}

// Norm is layer norm over the last axis, or RMS norm unless centered.
// The weight and the bias may be nil.
func Norm(x, weight, bias *Array, eps float64, centered bool) *Array {
	return affine(weight, bias, alongAxis(x, x.DType, -1, func(line, out, slack []float64) {
		var center, drift float64
		if centered {
			center, drift = mean(x.DType, line)
		}
		variance, doubt := meanSquare(x.DType, line, center, drift)
		deviation := math.Sqrt(variance + eps)
		for i, v := range line {
			out[i] = (v - center) / deviation
			slack[i] = drift/deviation + math.Abs(out[i])*(8*Epsilon(x.DType)+doubt/(variance+eps))
		}
	}))
}

// BatchNorm normalises axis 1 of x with given statistics. Its bound lets them
// be folded into one scale and one shift.
func BatchNorm(x, center, variance, weight, bias *Array, eps float64) *Array {
	return affine(perChannel(weight, x), perChannel(bias, x), Approximate(x.DType, x.Shape, func(at []int) (float64, float64) {
		v, m, deviation := x.At(at...), center.At(at[1]), math.Sqrt(variance.At(at[1])+eps)
		return (v - m) / deviation, 10 * Epsilon(x.DType) * (math.Abs(v) + math.Abs(m)) / deviation
	}))
}

// GroupNorm is layer norm over each group of the channels of x [N, C, ...].
func GroupNorm(x, weight, bias *Array, groups int, eps float64) *Array {
	unit := Norm(x.View(x.Dim(0), groups, Count(x.Shape[1:])/groups), nil, nil, eps, true)
	unit.Shape = x.Shape
	return affine(perChannel(weight, x), perChannel(bias, x), unit)
}

// perChannel makes a vector, which may be nil, broadcast along axis 1 of x.
func perChannel(a, x *Array) *Array {
	if a == nil {
		return nil
	}
	return a.Unsqueeze(upTo(len(x.Shape) - 1)[1:]...)
}

func affine(weight, bias, x *Array) *Array {
	return Approximate(x.DType, x.Shape, func(at []int) (float64, float64) {
		scale, shift := 1.0, 0.0
		if weight != nil {
			scale = weight.At(at...)
		}
		if bias != nil {
			shift = bias.At(at...)
		}
		v := x.At(at...) * scale
		return v + shift, math.Abs(scale)*x.Slack[x.position(at)] + 2*Epsilon(x.DType)*(math.Abs(v)+math.Abs(shift))
	})
}

// RoPE rotates pairs of the first Features features by angles that grow with
// the position. A pair is neighbours if Interleaved, else Features/2 apart.
type RoPE struct {
	Base        float64
	Frequencies *Array // takes the place of Base; may be nil
	Features    int
	Interleaved bool
}

// Of rotates x [..., L, D] for positions [..., L].
func (o RoPE) Of(x, positions *Array) *Array {
	half := o.Features / 2
	return Approximate(x.DType, x.Shape, func(at []int) (float64, float64) {
		feature := at[len(at)-1]
		if feature >= o.Features {
			return x.At(at...), 0
		}
		pair, partner := feature%half, (feature+half)%(2*half)
		if o.Interleaved {
			pair, partner = feature/2, feature^1
		}
		own, other := x.At(at...), x.At(with(at, -1, partner)...)
		if partner > feature {
			other = -other
		}
		frequency, epsilons := o.frequency(pair)
		turn := positions.At(at[:len(at)-1]...) * frequency
		bound := (math.Abs(own) + math.Abs(other)) * (10 + math.Abs(turn)*epsilons)
		return own*math.Cos(turn) + other*math.Sin(turn), Epsilon(x.DType) * bound
	})
}

// frequency returns a pair's radians for each position, and the relative error
// that its angles may have.
func (o RoPE) frequency(pair int) (radians, epsilons float64) {
	if o.Frequencies != nil {
		return o.Frequencies.At(pair), 2
	}
	decay := math.Log(o.Base) * float64(pair) / float64(o.Features/2)
	return math.Exp(-decay), 8 + 4*decay
}
