//go:build js

// Scene is the demo page's second program: the live scene, which is apart from
// the first because Ebitengine is large and needs a document.
package main

import (
	"context"
	"log"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/internal/apps/demo/scene"
	"github.com/weftgpu/weft/wasm"
	"github.com/weftgpu/weft/wgpu"
)

func main() {
	ctx := context.Background()
	// Like the rest of the page, prefer even a software adapter to the CPU.
	dev, err := wgpu.Open(ctx, wgpu.Options{})
	if err != nil {
		if dev, err = cpu.Open(ctx, cpu.Options{}); err != nil {
			log.Fatal(err)
		}
	}
	s := scene.New(dev)
	var failure error
	status := func() (scene.Status, error) { return s.Status(), failure }
	go func() { failure = s.Run(ctx) }()
	log.Fatal(wasm.Serve(map[string]any{"status": status, "choose": s.Choose, "clear": s.Clear}))
}
