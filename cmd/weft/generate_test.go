//go:build !js

package main

import (
	"strings"
	"testing"
)

// The tiny models have random weights. Package llm holds their texts to Transformers'.
const (
	tinyFolder, tinyGGUF = "../../models/llm/testdata/tiny/qwen3", "../../models/llm/testdata/tiny/qwen3.gguf"
	tinyPrompt           = "the cat sat on the mat, and the quick brown fox"
)

func TestGenerate(t *testing.T) {
	t.Setenv("WEFT_DEVICE", "cpu")
	for _, model := range []string{tinyFolder, tinyGGUF} {
		if got := succeed(t, "generate", model, tinyPrompt, "--tokens", "12"); got != " t tt|atw,w,w,w\n" {
			t.Errorf("%s: got %q", model, got)
		}
	}
	if got := succeed(t, "generate", tinyGGUF, tinyPrompt, "--stop", "never", "--stop", "tw"); got != " t tt|a\n" {
		t.Errorf("with stop strings, got %q", got)
	}
	draw := func(flags ...string) string {
		return succeed(t, append([]string{"generate", tinyGGUF, "the", "--temperature", "2", "--quantize", "Q4_0"}, flags...)...)
	}
	if first := draw("--seed", "0"); first != draw("--seed", "0") || first == draw("--seed", "1") {
		t.Errorf("the seed does not decide the text %q", first)
	}
}

func TestGenerateRefusals(t *testing.T) {
	t.Setenv("WEFT_DEVICE", "cpu")
	for flags, cause := range map[string]string{
		"extra":             "a prompt in quotes",
		"--tokens 0":        "at least 1",
		"--top-p 2":         "from 0 to 1",
		"--temperature NaN": "finite",
		"--seed -1":         "not negative",
		"--quantize q4_k":   "q8_0 or q4_0",
		"--context 5":       "and the model's context holds 5",
		"--context 601":     "longer than the model's own",
	} {
		fail(t, cause, append([]string{"generate", tinyGGUF, tinyPrompt}, strings.Fields(flags)...)...)
	}
	fail(t, "loading absent.gguf: ", "generate", "absent.gguf", "the")
	fail(t, "GGUF", "generate", "testdata/layer.onnx", "the")
	fail(t, "config.json", "generate", "testdata", "the")
}

func TestATerminalGetsNoControlCharacters(t *testing.T) {
	if got := printableLines("a\x1b[2J\tb\r\né\r"); got != "a\\x1b[2J\tb\né\\r" {
		t.Errorf("got %q", got)
	}
}

func TestAPromptsEncoding(t *testing.T) {
	for _, input := range []string{"é\n", "\ufeffé\n", "\xff\xfe\xe9\x00\n\x00"} {
		if got, err := readPrompt(strings.NewReader(input)); got != "é\n" || err != nil {
			t.Errorf("%q: got %q and %v", input, got, err)
		}
	}
	for _, input := range []string{"caf\xe9", "a\x00b\x00"} {
		if _, err := readPrompt(strings.NewReader(input)); err == nil || !strings.Contains(err.Error(), "not UTF-8") {
			t.Errorf("%q: got %v", input, err)
		}
	}
}
