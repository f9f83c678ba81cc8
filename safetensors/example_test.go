//go:build !js

package safetensors_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

func Example() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	var file bytes.Buffer
	weights := map[string]*tensor.Tensor{
		"encoder.weight": s.Ones(dtype.BF16, 4, 2),
		"decoder.weight": s.Ones(dtype.BF16, 2, 4),
	}
	if err := safetensors.Save(ctx, &file, weights, map[string]string{"step": "100"}); err != nil {
		log.Fatal(err)
	}

	encoder, err := safetensors.Load(ctx, dev, &file, safetensors.Options{
		Select: func(name string) bool { return strings.HasPrefix(name, "encoder.") },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer encoder.Release()
	for name, t := range encoder.Tensors {
		fmt.Println(name, t.DType(), t.Shape(), encoder.Metadata)
	}
	// Output: encoder.weight bf16 [4 2] map[step:100]
}
