//go:build js

package wasm_test

import (
	"context"
	"fmt"
	"log"
	"syscall/js"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wasm"
	"github.com/weftgpu/weft/wgpu"
)

// JavaScript calls this program with `await go.softmax(new Float32Array([1, 2, 3]))`.
func ExampleServe() {
	dev, err := weft.Open(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(wasm.Serve(map[string]any{
		"softmax": func(ctx context.Context, xs []float32) ([]float32, error) {
			s := ops.NewScope(ctx, dev)
			defer s.Close()
			return tensor.Read[float32](ctx, s.Softmax(ops.FromSlice(s, xs), -1))
		},
	}))
}

// JavaScript calls this program with `await go.count(100, {signal, onProgress})`.
func ExampleProgress() {
	log.Fatal(wasm.Serve(map[string]any{
		"count": func(ctx context.Context, n int) error {
			for i := range n {
				if err := wasm.Progress(ctx, float64(i)/float64(n)); err != nil {
					return err
				}
			}
			return nil
		},
	}))
}

// This prints "warp and weft <nil>".
func ExampleAwait() {
	blob := js.Global().Get("Blob").New([]any{"warp and weft"})
	text, err := wasm.Await(context.Background(), blob.Call("text"))
	fmt.Println(text.String(), err)
}

func ExampleTuningCache() {
	dev, err := wgpu.Open(context.Background(), wgpu.Options{TuningCache: wasm.TuningCache()})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
}
