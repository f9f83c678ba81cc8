//go:build !js

package wgpu_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

func ExampleOpen() {
	ctx := context.Background()
	dev, err := wgpu.Open(ctx, wgpu.Options{LowPower: true})
	if errors.Is(err, wgpu.ErrNoAdapter) {
		dev, err = cpu.Open(ctx, cpu.Options{})
	}
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	s := ops.NewScope(ctx, dev)
	defer s.Close()
	x := ops.FromSlice(s, []float32{1, 2, 3, 4}, 2, 2)
	fmt.Println(tensor.Read[float32](ctx, s.MatMul(x, x)))
	// Output: [7 10 15 22] <nil>
}

func ExampleAdapters() {
	adapters, err := wgpu.Adapters(context.Background(), wgpu.Options{})
	if err != nil {
		log.Fatal(err) // which says how to get one
	}
	for _, a := range adapters {
		fmt.Println(a.Name, a.Class, a.API, a.Features)
	}
}
