//go:build js

// Demo is the program behind the page in web/, which runs it in a Worker.
package main

import (
	"log"
	"testing/fstest"

	"github.com/weftgpu/weft/internal/apps/demo/race"
	"github.com/weftgpu/weft/models/embedding"
	"github.com/weftgpu/weft/wasm"
)

// page answers the page's requests. The first must be connect, and those that
// use a device must come one at a time.
type page struct {
	devices  race.Devices
	replaced bool // whether they stand in for devices that were lost

	files      fstest.MapFS // of the model, checked and waiting to be loaded
	model      *embedding.Model
	embeddings map[string][]float32 // of the last text, so that a new question or a small edit costs little
}

func main() {
	p := &page{files: fstest.MapFS{}}
	log.Fatal(wasm.Serve(map[string]any{
		"connect":      p.connect,
		"device":       p.device,
		"lineup":       p.lineup,
		"multiply":     p.multiply,
		"cases":        listCases,
		"verify":       p.verify,
		"modelFiles":   func() []string { return modelFiles },
		"missingFiles": p.missingFiles,
		"addFile":      p.addFile,
		"dropFiles":    func() { clear(p.files) },
		"loadModel":    p.loadModel,
		"passages":     passagesOf,
		"search":       p.search,
	}))
}
