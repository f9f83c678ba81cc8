//go:build js

// Program is what the tests of weft.js load.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"syscall/js"

	"github.com/weftgpu/weft/wasm"
)

func main() {
	if js.Global().Get("failAtStart").Truthy() {
		os.Exit(4)
	}
	log.Fatal(wasm.Serve(map[string]any{
		"echo":        func(xs []float32) []float32 { return xs },
		"options":     func(o struct{ Signal string }) string { return o.Signal },
		"hasDocument": js.Global().Get("document").Truthy,
		"fail":        func() error { return errors.New("no luck") },
		"crash":       func() { panic("ouch") },
		"loadTuning":  wasm.TuningCache().Load,
		"saveTuning":  wasm.TuningCache().Save,
		"exit":        os.Exit,
		"hang":        func(ctx context.Context) { <-ctx.Done() },
		"count": func(ctx context.Context, n int) error {
			for i := range n {
				if err := wasm.Progress(ctx, i); err != nil {
					return err
				}
			}
			return nil
		},
	}))
}
