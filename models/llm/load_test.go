package llm_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

// wantRefused checks that loading fails, and leaves nothing on the device.
func wantRefused(t *testing.T, files fs.FS, opts llm.Options, cause error, text string) {
	t.Helper()
	dev := testenv.CPU(t)
	_, err := llm.Load(t.Context(), dev, files, opts)
	if wantError(t, err, cause, text); dev.Memory().Live != 0 {
		t.Errorf("%d bytes are left after %v", dev.Memory().Live, err)
	}
}

func TestConfigsThatCannotBeHonoured(t *testing.T) {
	for change, text := range map[string]string{
		`{"model_type": "gemma3"}`:                              `the architecture "gemma3" is not supported`,
		`{"architectures": ["LlamaForSequenceClassification"]}`: "does not generate text",
		`{"hidden_act": "gelu"}`:                                `the activation "gelu"`,
		`{"quantization_config": {"quant_method": "awq"}}`:      `the quantisation "awq"`,
		`{"rope_scaling": {"type": "dynamic", "factor": 2}}`:    `the RoPE scaling "dynamic"`,
		`{"partial_rotary_factor": 0.5}`:                        "partial_rotary_factor",
		`{"is_causal": false}`:                                  "not causal",
		`{"rope_parameters": {"full_attention": {}}}`:           "settings for each kind of layer",
		`{"num_hidden_layers": 1}`:                              `a model with the tensor "model.layers.1.input_layernorm.weight"`,
	} {
		wantRefused(t, edit(t, tinyFiles(t, "llama2"), "config.json", change), llm.Options{}, errors.ErrUnsupported, text)
	}
	alternating := edit(t, tinyFiles(t, "mistral"), "config.json", `{"layer_types": ["sliding_attention", "full_attention"]}`)
	wantRefused(t, alternating, llm.Options{}, errors.ErrUnsupported, "full attention after")
}

// Transformers gives each of these the results of the reference that it is listed with.
func TestOtherWaysToWriteAConfig(t *testing.T) {
	for change, name := range map[string]string{
		`{"tie_word_embeddings": true}`:                                                   "llama2", // whose output layer is not its embeddings
		`{"layer_types": ["full_attention", "full_attention"]}`:                           "no-window",
		`{"layer_types": ["sliding_attention", "sliding_attention"]}`:                     "mistral",
		`{"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 600}`: "no-window",
		`{"original_max_position_embeddings": 64, "rope_parameters": {"rope_type": "llama3", "rope_theta": 500, "factor": 8,
			"low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 512}}`: "llama3",
	} {
		r := tinyReference(t, name)
		t.Run(name, func(t *testing.T) {
			r.checkTiny(t, load(t, testenv.CPU(t), edit(t, tinyFiles(t, r.Model), "config.json", change), llm.Options{}))
		})
	}
}

func TestTiedWeightsThatAreStoredTwiceLoadOnce(t *testing.T) {
	size := func(files fs.FS) int {
		dev := testenv.CPU(t)
		load(t, dev, files, llm.Options{})
		return dev.Memory().Live
	}
	twice := rewritten(t, "llama3", func(_ *ops.Scope, all map[string]*tensor.Tensor) {
		all["lm_head.weight"] = all["model.embed_tokens.weight"]
	})
	if got, want := size(twice), size(tinyFiles(t, "llama3")); got != want {
		t.Errorf("the weights take %d bytes, want %d", got, want)
	}
}

func TestDamagedConfigs(t *testing.T) {
	for change, text := range map[string]string{
		`{"num_hidden_layers": 3}`:               `no tensor "model.layers.2.input_layernorm.weight"`,
		`{"num_hidden_layers": 2000000000}`:      "number of layers is 2000000000",
		`{"num_attention_heads": 0}`:             "number of heads is 0",
		`{"num_key_value_heads": 3}`:             "4 heads cannot share 3",
		`{"head_dim": 7}`:                        "must be even",
		`{"vocab_size": 16000000}`:               "has shape [41 32], where the model needs [16000000 32]",
		`{"rms_norm_eps": -1}`:                   "epsilon",
		`{"hidden_size": "wide"}`:                "config.json is damaged",
		`{"rope_scaling": {"type": "linear"}}`:   "factor of RoPE's scaling is 0",
		`{"rope_parameters": {"rope_theta": 0}}`: "base of RoPE is 0",
	} {
		wantRefused(t, edit(t, tinyFiles(t, "llama2"), "config.json", change), llm.Options{}, nil, text)
	}
}

func TestMissingAndTruncatedFiles(t *testing.T) {
	for model, names := range map[string][]string{
		"llama2": {"config.json", "tokenizer.json", "model.safetensors"},
		"qwen2":  {"model-00002-of-00002.safetensors"},
	} {
		for _, name := range names {
			files := tinyFiles(t, model)
			files[name].Data = files[name].Data[:len(files[name].Data)-9]
			wantRefused(t, files, llm.Options{}, nil, name)
			delete(files, name)
			wantRefused(t, files, llm.Options{}, fs.ErrNotExist, name)
		}
	}
}

func TestWrongLoadingOptions(t *testing.T) {
	files := tinyFiles(t, "llama2")
	wantRefused(t, files, llm.Options{Quantize: ops.Q4_K}, tensor.ErrArgument, "not Q4_K")
	wantRefused(t, files, llm.Options{ContextLength: -1}, tensor.ErrArgument, "-1")
	wantRefused(t, files, llm.Options{ContextLength: 601}, tensor.ErrArgument, "longer than the model's own, of 600")
	wantRefused(t, nil, llm.Options{}, tensor.ErrArgument, "nil")
}

func TestLoadingEndsWithItsContext(t *testing.T) {
	dev, files := testenv.CPU(t), tinyFiles(t, "qwen3")
	for checks := 0; ; checks += 1 + checks/4 {
		m, err := llm.Load(endingAfter(t, checks), dev, files, llm.Options{Quantize: ops.Q8_0})
		if err == nil {
			m.Close()
			return
		}
		if wantError(t, err, context.Canceled, ""); dev.Memory().Live != 0 {
			t.Fatalf("%d bytes are left after %d checks", dev.Memory().Live, checks)
		}
	}
}

// rewritten returns a tiny model's files, with its tensors changed.
func rewritten(t *testing.T, model string, change func(*ops.Scope, map[string]*tensor.Tensor)) fstest.MapFS {
	t.Helper()
	files, s := tinyFiles(t, model), ops.NewScope(t.Context(), testenv.CPU(t))
	f, err := safetensors.Load(t.Context(), s.Device(), bytes.NewReader(files["model.safetensors"].Data), safetensors.Options{})
	check(t, err)
	change(s, f.Tensors)
	var saved bytes.Buffer
	check(t, safetensors.Save(t.Context(), &saved, f.Tensors, nil))
	files["model.safetensors"].Data = saved.Bytes()
	return files
}

const valueWeight = "model.layers.0.self_attn.v_proj.weight"

func TestMixedDTypesAndLeftoverTensorsLoad(t *testing.T) {
	files := rewritten(t, "llama3", func(s *ops.Scope, all map[string]*tensor.Tensor) {
		all[valueWeight] = s.Cast(all[valueWeight], dtype.F32)
		all["lm_head.weight"] = all["model.embed_tokens.weight"]
		all["model.layers.0.self_attn.rotary_emb.inv_freq"] = s.Ones(dtype.F32, 4)
	})
	onEachBackend(t, func(t *testing.T, dev *tensor.Device) {
		tinyReference(t, "llama3").checkTiny(t, load(t, dev, sequentialFS{files}, llm.Options{}))
	})
}

// A sequentialFS has files that can only be read in order, as a zip archive does.
type sequentialFS struct{ fs.FS }

func (s sequentialFS) Open(name string) (fs.File, error) {
	file, err := s.FS.Open(name)
	return struct{ fs.File }{file}, err
}

func TestDamagedWeights(t *testing.T) {
	integers := rewritten(t, "llama2", func(s *ops.Scope, all map[string]*tensor.Tensor) {
		all[valueWeight] = s.Cast(all[valueWeight], dtype.I8)
	})
	wantRefused(t, integers, llm.Options{}, errors.ErrUnsupported, "the type I8 of the tensor")

	infinite := rewritten(t, "llama2", func(s *ops.Scope, all map[string]*tensor.Tensor) {
		all[valueWeight] = s.Div(all[valueWeight], s.Scalar(0))
	})
	wantRefused(t, infinite, llm.Options{Quantize: ops.Q4_0}, tensor.ErrArgument, "model.layers.0.self_attn")
	wantError(t, collect(load(t, testenv.CPU(t), infinite, llm.Options{}).Generate(t.Context(), "the", llm.GenerateOptions{})).err, nil, "not finite")
}

func TestGGUFFilesThatCannotRun(t *testing.T) {
	dev := testenv.CPU(t)
	for _, c := range []struct {
		key   string
		value any
		cause error
		text  string
	}{
		{"general.architecture", "mamba", errors.ErrUnsupported, `the architecture "mamba" is not supported`},
		{"general.architecture", "qwen2", gguf.ErrNotFound, "qwen2."},
		{"llama.expert_count", uint32(8), errors.ErrUnsupported, "mixture of experts"},
		{"llama.rope.dimension_count", uint32(4), errors.ErrUnsupported, "a part of each head"},
		{"llama.rope.scaling.type", "longrope", errors.ErrUnsupported, "longrope"},
		{"llama.attention.causal", false, errors.ErrUnsupported, "does not generate text"},
		{"llama.block_count", uint32(1), errors.ErrUnsupported, `"blk.1.attn_k.weight"`},
		{"llama.attention.head_count_kv", []int32{4, 4}, nil, "head_count_kv"},
		{"llama.attention.head_count", uint32(0), nil, "number of heads is 0"},
		{"llama.feed_forward_length", uint32(64), nil, `"blk.0.ffn_gate.weight" has shape [40 32]`},
		{"tokenizer.chat_template", uint32(1), nil, "tokenizer.chat_template"},
	} {
		f := tinyGGUF(t, "llama2")
		f.Metadata.Set(c.key, c.value)
		_, err := llm.LoadGGUF(t.Context(), dev, f, llm.Options{})
		wantError(t, err, c.cause, c.text)
	}
}

// A shrunkenFile has lost its end since its header was read.
type shrunkenFile struct{ data []byte }

func (f *shrunkenFile) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

func TestAFileThatShrinksWhileItLoads(t *testing.T) {
	data, err := testdata.ReadFile("testdata/tiny/llama2.gguf")
	check(t, err)
	for size := len(data) - 1; size > len(data)/4; size -= 1024 {
		file := &shrunkenFile{data}
		f, err := gguf.NewFile(file, int64(len(data)))
		check(t, err)
		file.data = data[:size]
		_, err = llm.LoadGGUF(t.Context(), testenv.CPU(t), f, llm.Options{})
		wantError(t, err, io.ErrUnexpectedEOF, ".weight")
	}
}
