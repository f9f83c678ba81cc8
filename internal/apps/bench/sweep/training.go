package sweep

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func trainingRows() (t table) {
	labels := array(side).indices(side)
	t.add("CrossEntropy", "F.cross_entropy(a, b)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.CrossEntropy(x[0], x[1], ops.CrossEntropyOptions{})
	}, on(f32, long, labels), on(f32, short, array(million/4).indices(4)))
	t.add("BinaryCrossEntropy", "F.binary_cross_entropy_with_logits(a, b)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.BinaryCrossEntropy(x[0], x[1], ops.ReduceMean)
	}, on(f32, flat, flat.in(0, 1)))
	t.add("OneHot", "F.one_hot(a, 1000)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.OneHot(dtype.I64, x[0], side)
	}, on([]dtype.DType{dtype.I64}, labels))
	t.add("BatchNormTraining", "F.batch_norm(a, None, None, training=True)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		y, _, _ := s.BatchNormTraining(x[0], ops.NormOptions{})
		return y
	}, on(f32, array(16, 64, 32, 32)), on(f32, long))

	addRandom := func(op, formula string, from distribution, in []input, f call) {
		t.add(op, formula, f, in)
		t[len(t)-1].random = &from
	}
	below := func(n float64) distribution {
		return distribution{mean: (n - 1) / 2, deviation: math.Sqrt((n*n - 1) / 12)}
	}
	addRandom("RandomInts", "rng.integers(0, 1000, a.size, a.dtype)", below(side), on(i32, flat), func(s *ops.Scope, _ ...*tensor.Tensor) *tensor.Tensor {
		return s.RandomInts(0, side, s.Scalar(1), million)
	})
	addRandom("Permutation", "rng.permutation(a.size)", below(million), on(i32, flat), func(s *ops.Scope, _ ...*tensor.Tensor) *tensor.Tensor {
		return s.Permutation(million, s.Scalar(1))
	})
	addRandom("Categorical", "torch.multinomial(a.softmax(-1), 1)", below(100), on(f32, array(10000, 100)), func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.Categorical(x[0], s.Scalar(1))
	})
	// The operand is uniform in ±4, and what is kept of it doubles.
	addRandom("Dropout", "F.dropout(a, 0.5)", distribution{deviation: math.Sqrt(32.0 / 3)}, on(f32, flat), func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.Dropout(x[0], 0.5, s.Scalar(1))
	})
	return t
}
