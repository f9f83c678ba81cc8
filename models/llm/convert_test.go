//go:build !js

package llm_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/models/tokenizer"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func folderOf(t *testing.T, files fstest.MapFS) string {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, files))
	return dir
}

func converted(t *testing.T, model string, format ops.BlockFormat) (*gguf.File, string) {
	t.Helper()
	var b bytes.Buffer
	check(t, llm.Convert(t.Context(), &b, model, llm.ConvertOptions{Format: format}))
	path := filepath.Join(t.TempDir(), "model.gguf")
	check(t, os.WriteFile(path, b.Bytes(), 0o666))
	f, err := gguf.NewFile(bytes.NewReader(b.Bytes()), int64(b.Len()))
	check(t, err)
	return f, path
}

func storedBytes(t *testing.T, f *gguf.File, name string) []byte {
	t.Helper()
	r, err := f.Data(name)
	check(t, err)
	data, err := io.ReadAll(r)
	check(t, err)
	return data
}

func storedValues(t *testing.T, f *gguf.File, name string) []float32 {
	t.Helper()
	x, err := f.Load(t.Context(), testenv.CPU(t), name)
	check(t, err)
	defer x.Release()
	values, err := tensor.ReadAs[float32](t.Context(), x)
	check(t, err)
	return values
}

func TestAConvertedModelIsTheOneQuantisedAtLoad(t *testing.T) {
	for _, r := range references(t, "tiny.json") {
		files := edit(t, tinyFiles(t, r.Model), "config.json", string(r.Edits))
		if r.Name == "late-window" {
			wantError(t, llm.Convert(t.Context(), io.Discard, folderOf(t, files), llm.ConvertOptions{}), errors.ErrUnsupported, "sliding window")
			continue
		}
		f, _ := converted(t, folderOf(t, files), ops.Q4_0)
		got, want := loadGGUF(t, testenv.CPU(t), f, llm.Options{}), load(t, testenv.CPU(t), files, llm.Options{Quantize: ops.Q4_0})
		wantClose(t, r.Name, logitsAfter(t, newDecoder(t, got), r.IDs...), logitsAfter(t, newDecoder(t, want), r.IDs...), 1e-4)
		e, err := got.Tokenizer().Encode(r.Prompt, tokenizer.EncodeOptions{})
		if check(t, err); !slices.Equal(e.IDs, r.IDs) {
			t.Errorf("%s: the prompt's tokens are %v, want %v", r.Name, e.IDs, r.IDs)
		}
	}
}

// The tiny GGUF files are those of llama.cpp's converter, in floats.
func TestConvertingAgreesWithLlamaCpp(t *testing.T) {
	ownChoices := []string{"general.name", "tokenizer.ggml.scores", "tokenizer.ggml.token_type"}
	for _, name := range []string{"llama2", "llama3", "mistral", "qwen2", "qwen3"} {
		got, _ := converted(t, "testdata/tiny/"+name, ops.Q8_0)
		want, _ := converted(t, "testdata/tiny/"+name+".gguf", ops.Q8_0)
		for _, entry := range want.Metadata {
			value := got.Metadata.Value(entry.Key)
			isNeeded := strings.HasPrefix(entry.Key, want.Metadata.Value("general.architecture").(string)) || strings.HasSuffix(entry.Key, "_id")
			if (value != nil || isNeeded) && !slices.Contains(ownChoices, entry.Key) && !reflect.DeepEqual(value, entry.Value) {
				t.Errorf("%s: %s is %#v, want %#v", name, entry.Key, value, entry.Value)
			}
		}
		if !reflect.DeepEqual(got.Tensors, want.Tensors) || len(got.Tensors) != len(tinyGGUF(t, name).Tensors) {
			t.Fatalf("%s: the tensors are %v, want %v", name, got.Tensors, want.Tensors)
		}
		for _, info := range got.Tensors {
			if info.Name == "rope_freqs.weight" { // which each converter computes
				wantClose(t, info.Name, storedValues(t, got, info.Name), storedValues(t, want, info.Name), 1e-6)
			} else if !bytes.Equal(storedBytes(t, got, info.Name), storedBytes(t, want, info.Name)) {
				t.Errorf("%s: %s differs", name, info.Name)
			}
		}
	}
}

func TestAConvertedModelIsNamedForItsFolder(t *testing.T) {
	t.Chdir("testdata/tiny/qwen3")
	if f, _ := converted(t, ".", 0); f.Metadata.Value("general.name") != "qwen3" {
		t.Errorf("the name is %q", f.Metadata.Value("general.name"))
	}
}

func TestConvertingQuantisesAnew(t *testing.T) {
	wide, path := converted(t, "testdata/tiny/llama2", 0)
	narrow, _ := converted(t, path, ops.Q4_0)
	for name, want := range map[string]gguf.Type{
		"token_embd.weight": gguf.Q4_0, "blk.1.attn_q.weight": gguf.Q4_0, "output.weight": gguf.Q8_0,
		"blk.0.ffn_down.weight": gguf.F16, "output_norm.weight": gguf.F32,
	} {
		if info, _ := narrow.Info(name); info.Type != want {
			t.Errorf("%s is %v, want %v", name, info.Type, want)
		}
	}
	const name = "blk.1.attn_q.weight"
	s := ops.NewScope(t.Context(), testenv.CPU(t))
	defer s.Close()
	q, err := ops.Quantize(t.Context(), ops.FromSlice(s, storedValues(t, wide, name), 32, 32), ops.Q4_0)
	check(t, err)
	defer q.Release()
	var want bytes.Buffer
	if check(t, q.Write(t.Context(), &want)); !bytes.Equal(storedBytes(t, narrow, name), want.Bytes()) {
		t.Errorf("%s is not its Q8_0 values in Q4_0", name)
	}
}

func TestConvertingRefusesBeforeWriting(t *testing.T) {
	for cause, files := range map[string]fstest.MapFS{
		"no tensor":    edit(t, tinyFiles(t, "qwen2"), "config.json", `{"num_hidden_layers": 3}`),
		"a model with": edit(t, tinyFiles(t, "qwen2"), "config.json", `{"num_hidden_layers": 1}`),
		"cannot descr": edit(t, tinyFiles(t, "qwen2"), "tokenizer.json", `{"normalizer": {"type": "Lowercase"}}`),
	} {
		var b bytes.Buffer
		if err := llm.Convert(t.Context(), &b, folderOf(t, files), llm.ConvertOptions{}); err == nil || !strings.Contains(err.Error(), cause) || b.Len() > 0 {
			t.Errorf("got %v, with %d bytes written; want %q", err, b.Len(), cause)
		}
	}
	wantError(t, llm.Convert(t.Context(), io.Discard, "testdata/tiny/qwen2", llm.ConvertOptions{Format: ops.Q6_K}), tensor.ErrArgument, "Q6_K")
}

func TestConvertingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var reports []int
	err := llm.Convert(ctx, io.Discard, "testdata/tiny/qwen2", llm.ConvertOptions{Progress: func(done, _ int) {
		if reports = append(reports, done); done == 2 {
			cancel()
		}
	}})
	if cancel(); !errors.Is(err, context.Canceled) || !slices.Equal(reports, []int{0, 1, 2}) {
		t.Errorf("got %v after the reports %v", err, reports)
	}
}
