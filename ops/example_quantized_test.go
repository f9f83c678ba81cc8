package ops_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
)

func ExampleQuantize() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	weight := s.Mul(s.Ones(dtype.F32, 3, 64), ops.FromSlice(s, []float32{1, 2, -0.5}, 3, 1))
	q, err := ops.Quantize(ctx, weight, ops.Q4_0)
	if err != nil {
		log.Fatal(err)
	}
	defer q.Release()

	y := s.QuantizedLinear(s.Ones(dtype.F32, 64), q, ops.GemmOptions{Activation: ops.ReLU})
	fmt.Printf("%v %v: %.0f\n", q.Format(), q.Shape(), y)
	// Output: Q4_0 [3 64]: [ 64 128   0]
}
