package optim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/nn/optim"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// This finds the lowest point of (x − 3)², with clipped gradients and a falling rate.
func Example() {
	ctx := context.Background()
	dev, err := weft.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	x := s.Zeros(dtype.F32)
	params := nn.Params{{Name: "x", Value: x}}
	optimizer, err := optim.NewSGD(s, params, optim.SGDOptions{Momentum: 0.5})
	if err != nil {
		fmt.Println(err)
		return
	}
	rate := optim.Cosine(0.2, 0, 45).WithWarmup(5)
	for i := range 50 {
		turn := s.Child()
		_, grads := turn.Grad(params.Tensors(), func(s *ops.Scope) *tensor.Tensor {
			miss := s.Sub(x, s.Scalar(3))
			return s.Mul(miss, miss)
		})
		grads, _ = optim.ClipNorm(turn, grads, 1)
		_ = optimizer.Step(turn, grads, turn.Scalar(rate(i))) // its error is that of s too
		turn.Close()
	}
	fmt.Printf("%.2f %v\n", x, s.Err())
	// Output: 3.00 <nil>
}
