//go:build js

// Scene is the demo page's second program: the live scene, which is apart from
// the first because Ebitengine is large and needs a document.
package main

import (
	"context"
	"log"
	"time"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/internal/apps/demo/scene"
	"github.com/weftgpu/weft/wasm"
	"github.com/weftgpu/weft/wgpu"
)

// A stage answers the page's requests. The first must be start.
type stage struct {
	scene   *scene.Scene
	failure error
}

func main() {
	s := &stage{}
	log.Fatal(wasm.Serve(map[string]any{
		"start":  s.start,
		"status": func() (scene.Status, error) { return s.scene.Status(), s.failure },
		"choose": func(pattern int) { s.scene.Choose(pattern) },
		"clear":  func() { s.scene.Clear() },
	}))
}

// start runs the scene. The browser has so many milliseconds to offer a GPU.
func (s *stage) start(ctx context.Context, patience float64) error {
	limited, cancel := context.WithTimeout(ctx, time.Duration(patience)*time.Millisecond)
	defer cancel()
	// Like the rest of the page, prefer even a software adapter to the CPU.
	dev, err := wgpu.Open(limited, wgpu.Options{})
	if err != nil {
		if dev, err = cpu.Open(ctx, cpu.Options{}); err != nil {
			return err
		}
	}
	s.scene = scene.New(dev)
	go func() { s.failure = s.scene.Run(context.Background()) }()
	return nil
}
