//go:build !js

package main

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"gemm --shapes 512 --layouts nn --peers openblas --budget 1s -o x": "1 works, 0 models, 0 rows, 1 peers",
		"models --peers pytorch,onnxruntime":                               "0 works, 4 models, 0 rows, 2 peers",
		"gemv minilm --shapes 512 --peers ort-wasm":                        "1 works, 1 models, 0 rows, 1 peers",
		"sweep --threads 1 --rows ^Floor\\s":                               "0 works, 0 models, 2 rows, 0 peers",

		"sweep gemm":             "runs alone",
		"tokenize gemm":          "runs alone",
		"llm --peers pytorch":    "runs alone",
		"llm q2_k":               "unknown format",
		"sweep --dtypes f64":     "runs alone",
		"sweep --rows Flor":      "no row matches",
		"sweep --rows (":         "missing closing )",
		"gemm --rows Floor":      "is for the sweep",
		"gemm --rounds 0":        "at least 1",
		"gemm --threads -1":      "at least 1",
		"gemm --peers tensorfly": "unknown peer",
		"resnet":                 "unknown op",
	} {
		o, err := parse(strings.Fields(line), io.Discard)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d works, %d models, %d rows, %d peers", len(o.works), len(o.models), len(o.rows), len(o.peers))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestONNXCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"onnx":                          "11 models, 2 peers",
		"onnx minilm --peers ort-web":   "1 models, 1 peers",
		"onnx vit whisper-dynamo piper": "4 models, 2 peers",
		"onnx mini":                     "unknown ONNX model",
		"onnx --peers pytorch":          "only onnxruntime and ort-web",
	} {
		o, err := parse(strings.Fields(line), io.Discard)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d models, %d peers", len(o.onnx), len(o.peers))
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
