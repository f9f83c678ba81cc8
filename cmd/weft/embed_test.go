//go:build !js

package main

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/weftgpu/weft/internal/testing/modeltest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/models/embedding"
	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/tensor"
)

func writeText(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "texts.txt")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLinesAsPeopleSaveThem(t *testing.T) {
	want := []string{"Crème brûlée", "", " 東京 🙂"}
	for name, e := range map[string]encoding.Encoding{
		"UTF-8":          unicode.UTF8,
		"UTF-8 with BOM": unicode.UTF8BOM,
		"UTF-16LE":       unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":       unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			for _, last := range []string{"", end} {
				raw, err := e.NewEncoder().String(strings.Join(want, end) + last)
				if err != nil {
					t.Fatal(err)
				}
				if got, err := readLines(writeText(t, raw)); !slices.Equal(got, want) {
					t.Errorf("%s with %q: got %q, %v", name, end, got, err)
				}
			}
		}
	}
}

func TestEmbedWritesARowForEachLine(t *testing.T) {
	folder, dev := modeltest.WriteFolder(t, modeltest.TinyMiniLM(t)), testenv.CPU(t)
	model, err := embedding.Open(t.Context(), dev, folder, embedding.Options{MaxTokens: 8})
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	lines := append(make([]string, embedChunk-1), "a", "a much longer line", "b")
	result, err := model.EmbedWith(t.Context(), lines, embedding.EmbedOptions{Prompt: "q ", Normalize: true})
	if err != nil {
		t.Fatal(err)
	}

	file := succeed(t, "embed", folder, writeText(t, strings.Join(lines, "\n")), "-o", "-", "--device=cpu", "--max-tokens=8", "--prompt=q ", "--normalize")
	vectors, err := npy.Load(t.Context(), dev, bytes.NewReader([]byte(file)))
	if err != nil {
		t.Fatal(err)
	}
	defer vectors.Release()
	got, err := tensor.Read[float32](t.Context(), vectors)
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }
	if err != nil || vectors.Dim(0) != len(lines) || !slices.EqualFunc(got, slices.Concat(result.Vectors...), near) {
		t.Errorf("the file has shape %v, and not the model's vectors: %v", vectors.Shape(), err)
	}
}

func TestEmbedFailures(t *testing.T) {
	model, texts := modeltest.WriteFolder(t, modeltest.TinyMiniLM(t)), writeText(t, "a\n")
	output := writeText(t, "old")
	fail(t, "a model and a text file", "embed", model, "-o", output)
	fail(t, "an output file", "embed", model, texts)
	fail(t, "would replace the texts", "embed", model, output, "-o", output)
	fail(t, "is empty", "embed", model, writeText(t, ""), "-o", output)
	fail(t, "line 2 is not UTF-8", "embed", model, writeText(t, "tea\ncaf\xe9\n"), "-o", output)
	fail(t, "line 1 is not UTF-8", "embed", model, writeText(t, "a\x00b\x00"), "-o", output)
	fail(t, "config.json", "embed", t.TempDir(), texts, "-o", output)
	fail(t, "cannot write", "embed", t.TempDir(), texts, "-o", filepath.Join(t.TempDir(), "absent", "v.npy"))
	fail(t, "name no prompts", "embed", model, texts, "-o", output, "--prompt-name", "query")
	fail(t, "positions for 256", "embed", model, texts, "-o", output, "--max-tokens", "257")
	if kept, err := os.ReadFile(output); string(kept) != "old" {
		t.Errorf("the output is now %q, %v", kept, err)
	}
}

func TestEmbedNotices(t *testing.T) {
	for _, c := range []struct {
		lines     []string
		truncated []int
		want      string
	}{
		{[]string{"a"}, nil, ""},
		{[]string{"a", "", "b", " \t"}, nil, "weft: blank lines have rows too: lines 2, 4\n"},
		{nil, []int{0}, "weft: the model read only the first 8 tokens of line 1\n"},
		{nil, []int{0, 1, 2, 3, 4, 5, 6}, "weft: the model read only the first 8 tokens of lines 1, 2, 3, 4, 5 and 2 more\n"},
	} {
		var got strings.Builder
		if printNotices(&got, c.lines, c.truncated, 8); got.String() != c.want {
			t.Errorf("got %q, want %q", &got, c.want)
		}
	}
}
