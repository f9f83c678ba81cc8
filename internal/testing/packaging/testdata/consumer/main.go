// Consumer is a user's program that does nothing but multiply.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func main() {
	if err := multiply(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func multiply(ctx context.Context) error {
	dev, err := weft.Open(ctx)
	if err != nil {
		return err
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()
	x := ops.FromSlice(s, []float32{1, 2, 3, 4, 5, 6}, 2, 3)
	product, err := tensor.Read[float32](ctx, s.MatMul(x, x.T()))
	fmt.Printf("%v api=%s driver=%s\n", product, dev.Info().API, dev.Info().Driver)
	return err
}
