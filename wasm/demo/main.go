//go:build js

// Demo is the program behind the page in web/, which runs it in a Worker.
package main

import (
	"context"
	"log"

	"github.com/weftgpu/weft/internal/apps/demo/race"
	"github.com/weftgpu/weft/internal/apps/models/minilm"
	"github.com/weftgpu/weft/wasm"
)

func main() {
	devices, err := race.OpenDevices(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	page := page{devices}
	index := &index{dev: devices.Main()}
	log.Fatal(wasm.Serve(map[string]any{
		"device":     page.device,
		"lineup":     page.lineup,
		"multiply":   page.multiply,
		"cases":      listCases,
		"verify":     page.verify,
		"modelFiles": func() []string { return minilm.Files },
		"loadModel":  index.load,
		"search":     index.search,
	}))
}
