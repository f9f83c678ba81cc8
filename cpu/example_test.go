package cpu_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func ExampleOpen() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	s := ops.NewScope(ctx, dev)
	defer s.Close()
	x := ops.FromSlice(s, []float64{1, 2, 3, 4}, 2, 2)
	fmt.Println(tensor.Read[float64](ctx, s.MatMul(x, x.T())))
	// Output: [5 11 11 25] <nil>
}

// A server can hold a device to a share of the machine.
func ExampleOptions() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{Threads: 2, MemoryBudget: 1 << 20})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	s := ops.NewScope(ctx, dev)
	defer s.Close()
	fmt.Println(errors.Is(s.Ones(dtype.F32, 1024, 1024).Err(), tensor.ErrOutOfMemory))
	fmt.Println(tensor.Read[float32](ctx, s.Sum(s.Ones(dtype.F32, 100, 100))))
	// Output:
	// true
	// [10000] <nil>
}
