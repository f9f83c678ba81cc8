package gpt2

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weftgpu/weft/models/tokenizer"
)

func inMemory(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

func TestDamagedFileIsRefused(t *testing.T) {
	whole := map[string]string{
		"config.json": `{"model_type": "gpt2", "activation_function": "gelu_new", "n_layer": 1, "n_head": 1}`,
		"vocab.json":  `{"a": 0, "b": 1, "c": 2, "ab": 3, "abc": 4, "<|endoftext|>": 5, "[PAD]": 6}`,
		"merges.txt":  "\ufeff#version: 0.2\r\na b\r\nab c\r\n",
	}
	tok, err := LoadTokenizer(inMemory(whole))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := tok.Encode("abc"+endOfText, tokenizer.EncodeOptions{}); err != nil || !slices.Equal(got.IDs, []int32{4, 5}) {
		t.Fatalf("the whole files give %v, %v", got, err)
	}

	for _, bad := range []struct{ name, text, want string }{
		{"merges.txt", "#version: 0.2\na b\n", "has 1 merges, but vocab.json needs 2"},
		{"merges.txt", "#version: 0.2\n", "has 0 merges"},
		{"merges.txt", "Please sign in\n", "line 1 does not join"},
		{"vocab.json", `{"code": 429}`, "lacks " + endOfText},
		{"config.json", `{"error": "try later"}`, "does not describe a GPT-2 model"},
	} {
		files := maps.Clone(whole)
		files[bad.name] = bad.text
		_, err := Load(t.Context(), nil, inMemory(files)) // which fails before it needs a device
		if err == nil || !strings.Contains(err.Error(), bad.want) || !strings.HasPrefix(err.Error(), bad.name) {
			t.Errorf("%s as %q: got the error %v", bad.name, bad.text, err)
		}
	}
}
