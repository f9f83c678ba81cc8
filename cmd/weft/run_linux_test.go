package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestRunReadsANamedPipeOnce(t *testing.T) {
	t.Chdir("testdata")
	pipe, model := filepath.Join(t.TempDir(), "model"), readFile(t, "layer.onnx")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	written := make(chan error, 1)
	go func() { written <- os.WriteFile(pipe, model, 0o600) }()
	wantLayerOutputs(t, []byte(succeed(t, "run", pipe, "layer.npz", "-o", "-", "--device", "cpu")))
	if err := <-written; err != nil {
		t.Error(err)
	}
}
