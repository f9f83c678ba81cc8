package nn

import (
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Dropout is a layer of [ops.Scope.Dropout]. The zero value drops nothing.
type Dropout struct {
	P      float64 // the probability that an element is dropped
	Random Random  // which is no part of a model's state
}

// Forward drops elements of x in training. Otherwise it returns x itself.
func (d Dropout) Forward(s *ops.Scope, x *tensor.Tensor, training bool) *tensor.Tensor {
	if !training || d.P == 0 {
		return x
	}
	return s.Dropout(x, d.P, d.Random.Next(s))
}
