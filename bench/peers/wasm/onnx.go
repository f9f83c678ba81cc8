//go:build js

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"syscall/js"
	"testing/fstest"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/onnxmodel"
	"github.com/weftgpu/weft/internal/testing/onnxcase"
)

// fetchONNX returns Weft at the ONNX model that the benchmark serves. The inputs
// stay on a CPU device of their own for as long as the page lives.
func fetchONNX(ctx context.Context, weft bench.Weft) (bench.Contender, error) {
	folder := fstest.MapFS{}
	for _, name := range []string{onnxcase.ModelFile, onnxcase.InputsFile, onnxcase.OutputsFile, onnxcase.ToleranceFile} {
		data, err := fetch("/onnx-model/" + name)
		if err != nil {
			return nil, err
		}
		folder[name] = &fstest.MapFile{Data: data}
	}
	host, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		return nil, err
	}
	c, err := onnxcase.Read(ctx, host, folder)
	if err != nil {
		return nil, err
	}
	return onnxmodel.Weft{Weft: weft, Folder: folder, Inputs: onnxmodel.ForBrowser(c).Inputs}, nil
}

// fetch gets a file from the benchmark's own server.
func fetch(path string) ([]byte, error) {
	response, err := http.Get(js.Global().Get("location").Get("origin").String() + path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}
