package gpt2

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func inMemory(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

func TestDamagedFileIsRefused(t *testing.T) {
	vocabulary := map[string]int{"ab": 256, "abc": 257, endOfText: 258, "[PAD]": 259}
	for b, letter := range alphabet() {
		vocabulary[string(letter)] = b
	}
	encoded, err := json.Marshal(vocabulary)
	if err != nil {
		t.Fatal(err)
	}
	whole := map[string]string{
		"config.json": `{"model_type": "gpt2", "activation_function": "gelu_new", "n_layer": 1, "n_head": 1}`,
		"vocab.json":  string(encoded),
		"merges.txt":  "#version: 0.2\na b\nab c\n",
	}
	tokenizer, err := LoadTokenizer(inMemory(whole))
	if err != nil || !slices.Equal(tokenizer.Encode("abc"), []int32{257}) {
		t.Fatalf("the whole files do not work: %v", err)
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
