package weft_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func Example() {
	ctx := context.Background()
	dev, err := weft.Open(ctx) // a GPU if there is one, else the CPU
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	s := ops.NewScope(ctx, dev) // owns what is made through it
	defer s.Close()
	x := ops.FromSlice(s, []float32{1, 2, 3, 4, 5, 6}, 2, 3)
	w := ops.FromSlice(s, []float32{1, 0, 0, 0, 1, -1}, 2, 3)
	y := s.Softmax(s.MatMul(x, w.T()), -1)

	out, err := tensor.Read[float32](ctx, y) // any earlier failure surfaces here
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", out)
	// Output: [0.881 0.119 0.993 0.007]
}
