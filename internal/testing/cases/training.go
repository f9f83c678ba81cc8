package cases

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func lossCases(t *table) {
	each := func(c *check, logits, labels operand, ignored int, smoothing float64) {
		opts := ops.CrossEntropyOptions{IgnoreLabel: &ignored, Smoothing: smoothing, Reduction: ops.ReduceNone}
		c.want(reference.CrossEntropy(logits.ref, labels.ref, ignored, smoothing)).from(c.s.CrossEntropy(logits.dev, labels.dev, opts))
	}
	for _, dt := range modelFloats {
		t.add(name("CrossEntropy", dt), func(c *check) {
			each(c, c.input(anyhow, c.between(dt, -6, 6, 3, 5, 37)), c.input(anyhow, c.between(dtype.I32, -1, 37, 3, 5)), -1, 0.125)
		})
		t.add(name("BinaryCrossEntropy", dt), func(c *check) {
			logits, targets := c.input(anyhow, c.varied(dt, []float64{0, 200, -200}, 5, 37)), c.input(anyhow, c.between(dt, 0, 1, 5, 37))
			c.want(reference.BinaryCrossEntropy(logits.ref, targets.ref)).from(c.s.BinaryCrossEntropy(logits.dev, targets.dev, ops.ReduceNone))
		})
	}
	for _, dt := range []dtype.DType{dtype.I32, dtype.I64, dtype.U8} {
		t.add(name("OneHot", dt), func(c *check) {
			c.everywhere = true
			labels := c.input(anyhow, c.between(dt, 0, 7, 3, 5))
			c.want(reference.OneHot(dtype.F32, labels.ref, 7)).from(c.s.OneHot(dtype.F32, labels.dev, 7))
			c.want(reference.OneHot(dtype.Bool, labels.ref, 9)).from(c.s.OneHot(dtype.Bool, labels.dev, 9))
		})
		t.add(name("CrossEntropy", dt, "labels"), func(c *check) {
			c.everywhere = true
			each(c, c.random(dense, dtype.F32, 40, 5), c.input(anyhow, c.between(dt, 0, 5, 40)), -100, 0)
		})
	}
	t.add("CrossEntropy/classes that are ruled out", func(c *check) {
		logits := c.input(dense, reference.New(dtype.F32, []int{2, 3}, 1, -inf, 2, nan, nan, nan))
		each(c, logits, c.input(dense, reference.Vector(dtype.I32, 2, -100)), -100, 0)
	})
	t.add("CrossEntropy/bad labels", func(c *check) {
		for _, n := range []int{2, 3000} { // the device checks the longer ones
			for _, bad := range []int64{-1, 3, 1<<32 - 100} {
				values := make([]int64, n)
				values[n-1] = bad
				labels := ops.FromSlice(c.s, values)
				c.refuses(c.s.CrossEntropy(c.s.Zeros(dtype.F32, n, 3), labels, ops.CrossEntropyOptions{}), tensor.ErrIndex)
				c.refuses(c.s.OneHot(dtype.F32, labels, 3), tensor.ErrIndex)
			}
		}
	})
}

func batchNormTrainingCases(t *table) {
	normalize := func(c *check, x operand, axes ...int) {
		weight, bias := c.random(anyhow, x.ref.DType, x.ref.Dim(1)), c.random(anyhow, x.ref.DType, x.ref.Dim(1))
		wide := x.ref
		if wide.DType != dtype.F64 {
			wide = wide.As(dtype.F32)
		}
		wants := []expectation{
			c.want(reference.BatchNormTraining(x.ref, weight.ref, bias.ref, 1e-5)),
			c.want(reference.Mean(wide, axes...)), c.want(reference.Var(wide, 0, axes...)),
		}
		y, mean, variance := c.s.BatchNormTraining(x.dev, ops.NormOptions{Weight: weight.dev, Bias: bias.dev})
		c.matchAll(wants, tensors{y, mean, variance})
	}
	for _, dt := range modelFloats {
		t.add(name("BatchNormTraining", dt), func(c *check) { normalize(c, c.random(anyhow, dt, 2, 5, 7, 9), 0, 2, 3) })
	}
	t.add("BatchNormTraining/large mean", func(c *check) { normalize(c, c.input(dense, c.between(dtype.F32, 998, 1002, 96, 5)), 0) })
}

// samplingCases pin the draws, which are the same on every device.
func samplingCases(t *table) {
	const seed = 0xfeed_0123_8000_4567
	words := func(c *check) *tensor.Tensor { return ops.FromSlice(c.s, []uint32{seed & math.MaxUint32, seed >> 32}) }
	for _, r := range [][2]int64{{-3, 7}, {5, 6}, {0, 3 << 29}, {math.MinInt32, math.MaxInt32}} {
		t.add(name("RandomInts", r[0], r[1]), func(c *check) {
			c.want(reference.RandomInts(r[0], r[1], seed, 7, 331)).from(c.s.RandomInts(int(r[0]), int(r[1]), words(c), 7, 331))
		})
	}
	for _, n := range []int{1031, 1, 0} {
		t.add(name("Permutation", n), func(c *check) { c.want(reference.Permutation(n, seed)).from(c.s.Permutation(n, words(c))) })
	}
	for _, dt := range modelFloats {
		t.add(name("Categorical", dt), func(c *check) {
			logits := c.input(anyhow, c.sprinkled(c.ordinary(dt, 3, 20, 9), -inf, -inf))
			c.want(reference.Categorical(logits.ref, seed)).from(c.s.Categorical(logits.dev, words(c)))
		})
		t.add(name("Dropout", dt), func(c *check) {
			x := c.edgy(anyhow, dt, 7, 131)
			for _, p := range []float64{0.5, 0, 1} {
				c.want(reference.Dropout(x.ref, p, seed)).from(c.s.Dropout(x.dev, p, words(c)))
			}
		})
	}
	t.add("Categorical/large logits", func(c *check) {
		even := reference.New(dtype.F32, []int{40, 3}, 0)
		c.want(reference.Categorical(even, seed)).from(c.s.Categorical(c.s.Full(dtype.F32, -1e9, 40, 3), words(c)))
	})
	t.add("Categorical/rows without probabilities", func(c *check) {
		for _, bad := range [][]float64{{0, nan}, {0, inf}, {-inf, -inf}} {
			for _, rows := range []int{1, 5000} { // few are checked on the host, and many on the device
				logits := c.s.Concat(0, c.s.Zeros(dtype.F32, rows, 2), ops.FromSliceAs(c.s, dtype.F32, bad, 1, 2))
				c.refuses(c.s.Categorical(logits, words(c)), tensor.ErrIndex)
			}
		}
	})
	t.add("Dropout/gradient", func(c *check) {
		x := c.random(anyhow, dtype.F32, 7, 131)
		c.want(reference.Dropout(reference.New(dtype.F32, x.ref.Shape, 1), 0.3, seed)).
			from(gradientOfSum(c.s, tensors{x.dev}, func(s *ops.Scope) *tensor.Tensor { return s.Dropout(x.dev, 0.3, words(c)) })[0])
	})
}
