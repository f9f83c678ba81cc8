package reference

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/weftgpu/weft/dtype"
)

// CrossEntropy returns the loss of each row of logits, which is 0 if its label is ignored.
func CrossEntropy(logits, labels *Array, ignored int, smoothing float64) *Array {
	logs, classes := LogSoftmax(logits, -1), logits.Dim(-1)
	return Approximate(logits.DType, labels.Shape, func(at []int) (loss, slack float64) {
		label := int(labels.At(at...))
		for class := 0; class < classes && label != ignored; class++ {
			share, i := smoothing/float64(classes), logs.position(append(slices.Clone(at), class))
			if class == label {
				share += 1 - smoothing
			}
			if share > 0 {
				loss, slack = loss-share*logs.Data[i], slack+share*logs.Slack[i]
			}
		}
		return loss, slack + (10+log2(classes))*Epsilon(logits.DType)*loss
	})
}

// BinaryCrossEntropy returns the loss of each logit.
func BinaryCrossEntropy(logits, targets *Array) *Array {
	softplus := func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
	return Approximate(logits.DType, logits.Shape, func(at []int) (float64, float64) {
		x, t := logits.At(at...), targets.At(at...)
		return t*softplus(-x) + (1-t)*softplus(x), Epsilon(logits.DType) * (24 + 4*math.Abs(x))
	})
}

// OneHot has a 1 at each label, on a new last axis.
func OneHot(dt dtype.DType, labels *Array, classes int) *Array {
	return Generate(dt, append(slices.Clone(labels.Shape), classes), func(at []int) float64 {
		if last := len(at) - 1; labels.At(at[:last]...) == float64(at[last]) {
			return 1
		}
		return 0
	})
}

// BatchNormTraining is [Norm] over all axes of x but its channels.
func BatchNormTraining(x, weight, bias *Array, eps float64) *Array {
	swapped := x.Transpose(0, 1)
	rows := swapped.View(x.Dim(1), len(x.Data)/x.Dim(1))
	y := Norm(rows, weight.Unsqueeze(1), bias.Unsqueeze(1), eps, true)
	y.Shape = swapped.Shape
	return Approximate(x.DType, x.Shape, func(at []int) (float64, float64) {
		i := y.position(slices.Concat([]int{at[1], at[0]}, at[2:]))
		return y.Data[i], y.Slack[i]
	})
}

// RandomInts scales the 64 bits of each element's two words to [low, high).
func RandomInts(low, high int64, seed uint64, shape ...int) *Array {
	a := New(dtype.I32, shape, 0)
	for i := range a.Data {
		first, second := words(seed, i)
		offset, _ := bits.Mul64(first|second>>32, uint64(high-low))
		a.Data[i] = float64(low + int64(offset))
	}
	return a
}

// Permutation is the order of the elements' second words, shuffled by that of their first.
func Permutation(n int, seed uint64) *Array {
	var orders [2][]int
	for w := range orders {
		key := func(i int) uint64 { first, second := words(seed, i); return [2]uint64{first, second}[w] }
		orders[w] = upTo(n)
		slices.SortStableFunc(orders[w], func(i, j int) int { return cmp.Compare(key(i), key(j)) })
	}
	return Generate(dtype.I32, []int{n}, func(at []int) float64 { return float64(orders[1][orders[0][at[0]]]) })
}

// Categorical takes the greatest logit of each row after Gumbel noise is added.
func Categorical(logits *Array, seed uint64) *Array {
	noisy := New(dtype.F64, logits.Shape, 0)
	for i, logit := range logits.Data {
		first, _ := words(seed, i)
		noisy.Data[i] = logit - math.Log(-math.Log1p(-fraction(first, 23)-0x1p-24))
	}
	return ArgMax(noisy, -1)
}

// Dropout zeroes the elements for which Uniform gives less than p.
func Dropout(x *Array, p float64, seed uint64) *Array {
	u := Uniform(dtype.F32, seed, x.Shape...)
	return Approximate(x.DType, x.Shape, func(at []int) (float64, float64) {
		if u.At(at...) < p {
			return 0, 0
		}
		v := x.At(at...) / (1 - p)
		return v, 2 * Epsilon(x.DType) * math.Abs(v)
	})
}
