package nn_test

import (
	"cmp"
	"context"
	"fmt"
	"log"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/nn/optim"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

type MLP struct {
	Hidden, Output nn.Linear
}

func (m MLP) Forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	return m.Output.Forward(s, s.ReLU(m.Hidden.Forward(s, x)))
}

// This trains a perceptron to compute exclusive or.
func Example() {
	ctx := context.Background()
	dev, err := weft.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	random := nn.NewRandom(s, 1)
	model := MLP{nn.NewLinear(s, random, 2, 16), nn.NewLinear(s, random, 16, 2)}
	params, err := nn.Parameters(model)
	if err != nil {
		log.Fatal(err)
	}
	optimizer, err := optim.NewAdamW(s, params, optim.AdamWOptions{})
	if err != nil {
		log.Fatal(err)
	}

	step := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		x, labels, rate := in[0], in[1], in[2]
		loss, grads := s.Grad(params.Tensors(), func(s *ops.Scope) *tensor.Tensor {
			return s.CrossEntropy(model.Forward(s, x), labels, ops.CrossEntropyOptions{})
		})
		_ = optimizer.Step(s, grads, rate) // its error is that of the scope too
		return []*tensor.Tensor{loss}
	})
	defer step.Close()

	x, labels := ops.FromSlice(s, []float32{0, 0, 0, 1, 1, 0, 1, 1}, 4, 2), ops.FromSlice(s, []int32{0, 1, 1, 0})
	rate := optim.Cosine(0.05, 0, 100)
	for i := range 100 {
		turn := s.Child()
		step.Run(turn, x, labels, turn.Scalar(rate(i)))
		turn.Close()
	}
	answers, err := tensor.Read[int32](ctx, s.ArgMax(model.Forward(s, x), -1))
	if err := cmp.Or(s.Err(), err); err != nil {
		log.Fatal(err)
	}
	fmt.Println(params[0].Name, answers)
	// Output: hidden.weight [0 1 1 0]
}
