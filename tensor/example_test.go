package tensor_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/tensor"
)

func Example() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	x, err := tensor.FromSlice(dev, []float32{1, 2, 3, 4, 5, 6.5}, 2, 3)
	if err != nil {
		log.Fatal(err)
	}
	defer x.Release()

	// A write through a view shows in the tensor.
	if err := tensor.Write(x.Select(1, 0), []float32{-1, -4}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x.T())
	fmt.Printf("%.2f\n", x.Select(1, -1))
	fmt.Println(tensor.Read[float32](ctx, x.Select(0, -1)))
	// Output:
	// [[-1.  -4. ]
	//  [ 2.   5. ]
	//  [ 3.   6.5]]
	// [3.00 6.50]
	// [-4 5 6.5] <nil>
}
