//go:build llamacpp

// This comparison needs llama.cpp's source:
//
//	go test ./models/llm/internal/vocabulary -tags llamacpp -llama-models path/to/llama.cpp/models

package vocabulary

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/models/tokenizer"
)

var llamaModels = flag.String("llama-models", "", "a `folder` of vocabularies and their expected tokens, such as models in llama.cpp's source")

// TestMatchesLlamaCpp holds each vocabulary of a supported kind to the texts in NAME.gguf.inp and the ids in NAME.gguf.out.
func TestMatchesLlamaCpp(t *testing.T) {
	inputs, _ := filepath.Glob(filepath.Join(*llamaModels, "*.gguf.inp"))
	if len(inputs) == 0 {
		t.Fatal("the folder has no cases")
	}
	for _, input := range inputs {
		path := strings.TrimSuffix(input, ".inp")
		t.Run(filepath.Base(path), func(t *testing.T) {
			f, err := gguf.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer f.Close()
			if _, err := read(f.Metadata); err != nil && strings.Contains(err.Error(), "is not supported") {
				t.Skip(err)
			}
			tok := load(t, f.Metadata)
			texts := readParts(t, input, "\n__ggml_vocab_test__\n")
			for i, line := range readParts(t, path+".out", "\n") {
				got := strings.Fields(strings.Trim(fmt.Sprint(encode(t, tok, texts[i], tokenizer.EncodeOptions{OmitSpecial: true})), "[]"))
				if !slices.Equal(got, strings.Fields(line)) {
					t.Errorf("%q:\ngot  %v\nwant %v", texts[i], got, line)
				}
			}
		})
	}
}

func readParts(t *testing.T, path, ending string) []string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(data), ending), ending)
}
