//go:build !js

package embedding_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/modeltest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/embedding"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

// modules returns a modules.json of those that follow the encoder, each given as "Class:folder".
func modules(more ...string) string {
	var list []string
	for _, m := range append([]string{"Transformer:"}, more...) {
		class, folder, _ := strings.Cut(m, ":")
		list = append(list, fmt.Sprintf(`{"type": "sentence_transformers.models.%s", "path": %q}`, class, folder))
	}
	return "[" + strings.Join(list, ",") + "]"
}

func TestWhatCannotBeHonouredIsRefused(t *testing.T) {
	dev := testenv.CPU(t)
	for _, c := range []struct{ file, change, want string }{
		{"config.json", `{"model_type": "modernbert"}`, `model type "modernbert"`},
		{"config.json", `{"hidden_act": "mish"}`, `activation "mish"`},
		{"config.json", `{"position_embedding_type": "relative_key"}`, "relative_key"},
		{"config.json", `{"is_decoder": true}`, "is_decoder"},
		{"config.json", `{"auto_map": {"AutoModel": "own.Model"}}`, "auto_map"},
		{"config.json", `{"quantization_config": {"bits": 4}}`, "quantization_config"},
		{"adapter_config.json", `{}`, "adapter"},
		{"modules.json", modules(), "no Pooling"},
		{"modules.json", modules("CNN:cnn", "Pooling:pooling"), `"CNN"`},
		{"modules.json", modules("Pooling:pooling", "Router:router"), `"Router"`},
		{"modules.json", `[{"type": "own.Transformer"}]`, `"own.Transformer"`},
		{"pooling/config.json", `{"pooling_mode": "median"}`, `"median"`},
		{"pooling/config.json", `{"pooling_mode_attention": true}`, "pooling_mode_attention"},
		{"dense/config.json", `{"activation_function": "torch.nn.modules.activation.Mish"}`, "Mish"},
		{"dense/config.json", `{"module_input_name": "token_embeddings"}`, "token_embeddings"},
		{"normalize/config.json", `{"module_output_name": "other"}`, `"other"`},
		{"sentence_bert_config.json", `{"processing_kwargs": {"text": {"max_length": 5}}}`, "processing_kwargs"},
		{"sentence_bert_config.json", `{"transformer_task": "fill-mask"}`, "fill-mask"},
		{"sentence_bert_config.json", `{"modality_config": {"text": {"method": "forward", "method_output_name": "pooler_output"}}}`, "pooler_output"},
		{"config_sentence_transformers.json", `{"model_type": "SparseEncoder"}`, "SparseEncoder"},
		{"tokenizer_config.json", `{"split_special_tokens": true}`, "split_special_tokens"},
	} {
		_, files := tinyReference(t, "modules")
		edit(files, c.file, c.change)
		_, err := embedding.Load(t.Context(), dev, files, embedding.Options{})
		if wantError(t, err, c.want); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%v does not match errors.ErrUnsupported", err)
		}
	}
}

func TestDamagedModelsAreRefusedAndLeakNothing(t *testing.T) {
	const removed = ""
	dev := testenv.CPU(t)
	before := dev.Memory().Live
	for _, c := range []struct{ file, change, want string }{
		{"config.json", removed, "config.json"},
		{"config.json", "<html>", "config.json is damaged"},
		{"config.json", `{"model_type": ""}`, "no model_type"},
		{"config.json", `{"num_attention_heads": 0}`, "must all be positive"},
		{"config.json", `{"num_attention_heads": 3}`, "cannot be split"},
		{"config.json", `{"num_hidden_layers": 2000000000}`, `no tensor "encoder.layer.2.attention.self.query.weight"`},
		{"config.json", `{"intermediate_size": 13}`, "has shape [12 8], where the model needs [13 8]"},
		{"modules.json", `[]`, "no modules"},
		{"modules.json", modules("Pooling:../pooling"), "../pooling"},
		{"pooling/config.json", removed, "pooling/config.json"},
		{"dense/config.json", `{"out_features": 4}`, "dense/model.safetensors"},
		{"dense/model.safetensors", removed, "pytorch_model.bin"},
		{"model.safetensors", "version https://git-lfs.github.com/spec/v1\n", "model.safetensors"},
		{"tokenizer.json", removed, "tokenizer.json"},
		{"tokenizer.json", `{"normalizer": {"type": "Rot13"}}`, "Rot13"},
		{"sentence_bert_config.json", `{"max_seq_length": 2}`, "leaves no room"},
		{"config_sentence_transformers.json", `{"default_prompt_name": "query"}`, "default_prompt_name"},
	} {
		_, files := tinyReference(t, "modules")
		if edit(files, c.file, c.change); c.change == removed {
			delete(files, c.file)
		}
		_, err := embedding.Load(t.Context(), dev, files, embedding.Options{})
		wantError(t, err, c.want)
	}
	if live := dev.Memory().Live; live != before {
		t.Errorf("%d bytes are live, and %d were before", live, before)
	}
}

// An unreachableFile is a model of which one file cannot be fetched.
type unreachableFile struct {
	files fs.FS
	name  string
}

var errNetwork = errors.New("the network is down")

func (u unreachableFile) Open(name string) (fs.File, error) {
	if name == u.name {
		return nil, errNetwork
	}
	return u.files.Open(name)
}

func TestAFileThatCannotBeFetchedIsNotTakenForAbsent(t *testing.T) {
	_, files := tinyReference(t, "bert")
	for _, name := range []string{
		"modules.json", "config_sentence_transformers.json", "sentence_bert_config.json", "adapter_config.json",
		"tokenizer.json", "tokenizer_config.json", "model.safetensors",
	} {
		if _, err := embedding.Load(t.Context(), testenv.CPU(t), unreachableFile{files, name}, embedding.Options{}); !errors.Is(err, errNetwork) {
			t.Errorf("without %s: got %v", name, err)
		}
	}
}

func TestModelsOfTheOtherKindAreRefused(t *testing.T) {
	dev := testenv.CPU(t)
	_, files := tinyReference(t, "bert reranker")
	_, err := embedding.Load(t.Context(), dev, files, embedding.Options{})
	wantError(t, err, "open it as a reranker")
	for change, want := range map[string]string{
		`{"id2label": {"0": "no", "1": "yes"}}`:              "2 labels",
		`{"architectures": ["BertModel"]}`:                   "not a cross-encoder",
		`{"sbert_ce_default_activation_function": "os.nap"}`: "os.nap",
	} {
		files := maps.Clone(files)
		edit(files, "config.json", change)
		_, err := embedding.LoadReranker(t.Context(), dev, files, embedding.Options{})
		wantError(t, err, want)
	}
	_, err = embedding.Load(t.Context(), nil, files, embedding.Options{})
	wantError(t, err, "nil")
}

func TestAVocabularyIsNotEnoughForEveryTokenizer(t *testing.T) {
	for _, file := range []string{"tokenizer_config.json", "config.json"} {
		files := fstest.MapFS{}
		for name, data := range modeltest.TinyMiniLM(t) {
			files[name] = &fstest.MapFile{Data: data}
		}
		edit(files, file, `{"tokenizer_class": "BertJapaneseTokenizer"}`)
		_, err := embedding.Load(t.Context(), testenv.CPU(t), files, embedding.Options{})
		if wantError(t, err, "BertJapaneseTokenizer"); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%v does not match errors.ErrUnsupported", err)
		}
	}
}

func TestTheFolderAboveAModelGivesAHint(t *testing.T) {
	_, err := embedding.Load(t.Context(), testenv.CPU(t), fstest.MapFS{"minilm/config.json": {}}, embedding.Options{})
	wantError(t, err, `the folder "minilm", pass that, with fs.Sub`)
}

func TestMaxTokensOption(t *testing.T) {
	r, _ := tinyReference(t, "max_seq_length")
	_, files := tinyReference(t, "bert")
	m, err := embedding.Load(t.Context(), testenv.CPU(t), files, embedding.Options{MaxTokens: r.MaxTokens})
	check(t, err)
	defer m.Close()
	r.checkVectors(t, m)
	for limit, want := range map[int]string{141: "positions for 140", -1: "leaves no room", 2: "leaves no room"} {
		_, err := embedding.Load(t.Context(), testenv.CPU(t), files, embedding.Options{MaxTokens: limit})
		wantError(t, err, want)
	}
	// A pair has a third special token, so every document would get the same score.
	_, files = tinyReference(t, "bert reranker")
	_, err = embedding.LoadReranker(t.Context(), testenv.CPU(t), files, embedding.Options{MaxTokens: 3})
	wantError(t, err, "leaves no room")
}

// rewriteWeights saves a model's tensors again, each in the file and under the name that f gives.
func rewriteWeights(t *testing.T, files fstest.MapFS, f func(s *ops.Scope, name string, x *tensor.Tensor) (file, newName string, y *tensor.Tensor)) {
	s := ops.NewScope(t.Context(), testenv.CPU(t))
	defer s.Close()
	old, err := safetensors.Load(t.Context(), s.Device(), bytes.NewReader(files["model.safetensors"].Data), safetensors.Options{})
	check(t, err)
	defer old.Release()
	delete(files, "model.safetensors")
	shards, index := map[string]map[string]*tensor.Tensor{}, map[string]string{}
	for name, x := range old.Tensors {
		file, name, y := f(s, name, x)
		if shards[file] == nil {
			shards[file] = map[string]*tensor.Tensor{}
		}
		shards[file][name], index[name] = y, file
	}
	for file, tensors := range shards {
		var data bytes.Buffer
		check(t, safetensors.Save(t.Context(), &data, tensors, nil))
		files[file] = &fstest.MapFile{Data: data.Bytes()}
	}
	text, err := json.Marshal(map[string]any{"weight_map": index})
	check(t, err)
	edit(files, "model.safetensors.index.json", string(text))
}

func TestOtherWaysToStoreAModel(t *testing.T) {
	for name, change := range map[string]func(files fstest.MapFS){
		"shards of f64 under the first names": func(files fstest.MapFS) {
			first := strings.NewReplacer("bert.", "", "LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta")
			rewriteWeights(t, files, func(s *ops.Scope, name string, x *tensor.Tensor) (string, string, *tensor.Tensor) {
				return fmt.Sprintf("part%d.safetensors", len(name)%3), first.Replace(name), s.Cast(x, dtype.F64)
			})
		},
		"the encoder in a folder": func(files fstest.MapFS) {
			for _, name := range []string{"config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"} {
				files["0_Transformer/"+name] = files[name]
				delete(files, name)
			}
			edit(files, "modules.json", strings.Replace(modules("Pooling:pooling", "Dropout:none"), `""`, `"0_Transformer"`, 1))
		},
		"no modules": func(files fstest.MapFS) {
			delete(files, "modules.json")
			edit(files, "config.json", `{"architectures": ["BertModel"]}`)
		},
		"padding and truncation left in the tokenizer": func(files fstest.MapFS) {
			edit(files, "tokenizer.json", `{"truncation": {"max_length": 4}, "padding": {"strategy": {"Fixed": 32}, "pad_id": 0}}`)
		},
		"a byte order mark": func(files fstest.MapFS) { edit(files, "config.json", "\ufeff"+string(files["config.json"].Data)) },
		"vocab.txt with CRLF": func(files fstest.MapFS) {
			var file struct {
				Model struct{ Vocab map[string]int }
			}
			check(t, json.Unmarshal(files["tokenizer.json"].Data, &file))
			ids := file.Model.Vocab
			edit(files, "vocab.txt", strings.Join(slices.SortedFunc(maps.Keys(ids), func(a, b string) int { return ids[a] - ids[b] }), "\r\n"))
			delete(files, "tokenizer.json")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, files := tinyReference(t, "bert")
			change(files)
			r.checkVectors(t, load(t, testenv.CPU(t), files))
		})
	}
}
