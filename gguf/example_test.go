//go:build !js

package gguf_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/ops"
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

	weights, err := ops.Quantize(ctx, s.Ones(dtype.F32, 4, 64), ops.Q4_0)
	if err != nil {
		log.Fatal(err)
	}
	defer weights.Release()
	var file bytes.Buffer
	err = gguf.Save(ctx, &file, gguf.Metadata{{Key: "general.name", Value: "layer"}}, []gguf.Source{
		gguf.FromQuantized("weight", weights),
		gguf.FromTensor("bias", s.Zeros(dtype.F32, 4)),
	})
	if err != nil {
		log.Fatal(err)
	}

	f, err := gguf.NewFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Metadata.String("general.name"))
	for _, t := range f.Tensors {
		fmt.Println(t.Name, t.Type, t.Shape, t.Bytes)
	}
	// Output:
	// layer <nil>
	// weight Q4_0 [4 64] 144
	// bias F32 [4] 16
}
