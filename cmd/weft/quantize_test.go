//go:build !js

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestQuantize(t *testing.T) {
	const model = "../../models/llm/testdata/tiny/qwen3"
	dir := t.TempDir()
	output := filepath.Join(dir, "model.gguf")
	if got := succeed(t, "quantize", model, "--type", "Q4_0", "-o", output); !strings.HasPrefix(got, output+": Q4_0, ") {
		t.Errorf("got %q", got)
	}
	if got := succeed(t, "inspect", output); !strings.Contains(got, "Q4_0    quantised") {
		t.Errorf("got %s", got)
	}
	succeed(t, "generate", output, "the cat", "--tokens", "2", "--device", "cpu")
	piped := succeed(t, "quantize", model, "--type", "q4_0", "-o", "-")

	fail(t, "--type must be q8_0 or q4_0", "quantize", model, "--type", "q4_k", "-o", output)
	fail(t, "needs an output file", "quantize", model)
	fail(t, "would replace the model", "quantize", output, "-o", output)
	fail(t, "cannot write", "quantize", model, "-o", filepath.Join(dir, "missing", "model.gguf"))
	fail(t, "converting "+dir, "quantize", dir, "-o", output)
	fail(t, "not a GGUF file", "quantize", "testdata/double.npz", "-o", output)
	entries, _ := os.ReadDir(dir)
	if data, err := os.ReadFile(output); err != nil || string(data) != piped || len(entries) != 1 {
		t.Errorf("the failures changed the output, or left one of %v: %v", entries, err)
	}
}

func TestQuantizeSparesTheModelsFiles(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../models/llm/testdata/tiny/qwen3")); err != nil {
		t.Fatal(err)
	}
	fail(t, "would replace the model", "quantize", dir, "-o", filepath.Join(dir, "model.safetensors"))
	for range 2 {
		succeed(t, "quantize", dir, "-o", filepath.Join(dir, "model.gguf"))
	}
}
