package modeltest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

// TinyMiniLM returns the files, by name, of a one-layer model of MiniLM's kind
// with random weights. It knows no meanings, but a text is nearest to itself.
func TinyMiniLM(t testing.TB) map[string][]byte {
	t.Helper()
	const width, positions = 32, 256
	vocabulary := []string{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"}
	for letter := 'a'; letter <= 'z'; letter++ {
		vocabulary = append(vocabulary, string(letter), "##"+string(letter))
	}

	s := ops.NewScope(t.Context(), testenv.CPU(t))
	defer s.Close()
	numbers := rand.New(rand.NewPCG(1, 2))
	random := func(rows int, scale float32) *tensor.Tensor {
		values := make([]float32, rows*width)
		for i := range values {
			values[i] = scale * float32(numbers.NormFloat64())
		}
		return ops.FromSlice(s, values, rows, width)
	}
	tensors := map[string]*tensor.Tensor{
		"embeddings.word_embeddings.weight":       random(len(vocabulary), 1),
		"embeddings.position_embeddings.weight":   random(positions, 0.1),
		"embeddings.token_type_embeddings.weight": random(2, 0.1),
	}
	add := func(name string, weight *tensor.Tensor) {
		tensors[name+".weight"], tensors[name+".bias"] = weight, random(1, 0.1).Select(0, 0)
	}
	const layer = "encoder.layer.0."
	for _, name := range []string{"embeddings.", layer + "attention.output.", layer + "output."} {
		add(name+"LayerNorm", random(1, 1).Select(0, 0))
	}
	for _, name := range []string{
		"attention.self.query", "attention.self.key", "attention.self.value",
		"attention.output.dense", "intermediate.dense", "output.dense",
	} {
		add(layer+name, random(width, 0.1))
	}
	var weights bytes.Buffer
	if err := safetensors.Save(t.Context(), &weights, tensors, nil); err != nil {
		t.Fatal(err)
	}

	return map[string][]byte{
		"config.json": fmt.Appendf(nil, `{"model_type": "bert", "hidden_act": "gelu", "num_hidden_layers": 1,
			"num_attention_heads": 2, "hidden_size": %[1]d, "intermediate_size": %[1]d, "vocab_size": %d,
			"max_position_embeddings": %d, "type_vocab_size": 2, "layer_norm_eps": 1e-12}`, width, len(vocabulary), positions),
		"vocab.txt":         []byte(strings.Join(vocabulary, "\n") + "\n"),
		"model.safetensors": weights.Bytes(),
	}
}

// WriteFolder returns a temporary folder that holds a model's files.
func WriteFolder(t testing.TB, files map[string][]byte) string {
	t.Helper()
	folder := t.TempDir()
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}
