package gpt2

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/apps/models/checkpoint"
)

// A download is a checkpoint.Download that notes when it is discarded.
type download struct {
	io.ReadCloser
	discard func()
}

func (d download) Discard(damage error) error {
	d.discard()
	return damage
}

func downloads(files map[string]string, discarded *[]string) checkpoint.Source {
	return func(name string) (io.ReadCloser, error) {
		return download{io.NopCloser(strings.NewReader(files[name])), func() { *discarded = append(*discarded, name) }}, nil
	}
}

func TestDamagedFileIsDiscarded(t *testing.T) {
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
	tokenizer, err := LoadTokenizer(downloads(whole, new([]string)))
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
		var discarded []string
		_, err := Load(t.Context(), nil, downloads(files, &discarded)) // which fails before it needs a device
		if err == nil || !strings.Contains(err.Error(), bad.want) || !slices.Equal(discarded, []string{bad.name}) {
			t.Errorf("%s as %q: got the error %v, and discarded %q", bad.name, bad.text, err, discarded)
		}
	}
}
