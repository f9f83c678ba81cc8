package onnx_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/onnx"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// file is a small model, which adds up the pairs of its input.
var file = model(13, input("pairs", f32, "count", 2), weight("w", floats(1, 1)), node("sums = MatMul pairs w"), outputs("sums"))

func Example() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{}) // or weft.Open, for a GPU
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	model, err := onnx.Load(ctx, dev, bytes.NewReader(file), onnx.Options{}) // or onnx.LoadPath
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()

	s := ops.NewScope(ctx, dev)
	defer s.Close()
	outputs, err := model.Run(s, map[string]*tensor.Tensor{"pairs": ops.FromSlice(s, []float32{1, 2, 30, 40}, 2, 2)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Read[float32](ctx, outputs["sums"]))
	// Output: [3 70] <nil>
}

func ExampleStat() {
	info, err := onnx.Stat(context.Background(), bytes.NewReader(file))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(info.Inputs[0], info.Operators, info.Unsupported)
	// Output: pairs f32[count 2] map[MatMul:1] []
}
