//go:build !js

package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/weftgpu/weft/examples/search/prose"
	"github.com/weftgpu/weft/internal/testing/modeltest"
	"github.com/weftgpu/weft/models/hub"
)

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestEncodingsAndLineEnds(t *testing.T) {
	const text = "Crème brûlée\n\ncosts “€5”.\n"
	for name, e := range map[string]encoding.Encoding{
		"UTF-8":          unicode.UTF8,
		"UTF-8 with BOM": unicode.UTF8BOM,
		"UTF-16LE":       unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":       unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"bare UTF-16LE":  unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-32":         utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		"Windows-1252":   charmap.Windows1252,
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			raw, err := e.NewEncoder().String(strings.ReplaceAll(text, "\n", end))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := readText(filepath.Join(folder(t, map[string]string{"a": raw}), "a")); got != text {
				t.Errorf("%s with %q: got %q, %v", name, end, got, err)
			}
		}
	}
}

func TestOnlyVisibleTextIsRead(t *testing.T) {
	root := folder(t, map[string]string{
		"notes/a.txt": "Words.", "empty": "", ".git/config": "Hidden.", ".env": "Hidden.",
		"photo.png": "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "paper.pdf": "%PDF-1.7\nobj",
	})
	skipped := 0
	got, err := readPassages(t.Context(), root, func(error) { skipped++ })
	if want := []passage{{filepath.Join(root, "notes", "a.txt"), 1, "Words."}}; err != nil || !slices.Equal(got, want) || skipped != 2 {
		t.Errorf("got %v, %v, with %d skipped", got, err, skipped)
	}
	if _, err := readPassages(t.Context(), t.TempDir(), nil); err == nil {
		t.Error("an empty folder gives no error")
	}
}

func TestSplit(t *testing.T) {
	body := strings.TrimSpace(strings.Repeat("word ", 20))
	got := split("f", "\n# Title\n\n"+body+"\nmore\n\nEnd.")
	if want := []passage{{"f", 2, "# Title " + body + " more"}, {"f", 7, "End."}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	unspaced, joined := strings.Repeat("東京", 1000), ""
	for _, p := range split("f", unspaced) {
		if joined += p.text; len(p.text) > prose.MaxPassage || !utf8.ValidString(p.text) {
			t.Errorf("bad passage %q", p.text)
		}
	}
	if joined != unspaced {
		t.Error("text without spaces was not kept whole")
	}
}

func TestSplitKeepsSentencesWhole(t *testing.T) {
	const sentence = "The results were sent to Dr. Smith\nand to the rest of the team on Monday.\n"
	nine := strings.Join(strings.Fields(strings.Repeat(sentence, 9)), " ")
	if got, want := split("f", strings.Repeat(sentence, 18)), []passage{{"f", 1, nine}, {"f", 19, nine}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSlowFindsByMeaning(t *testing.T) {
	modeltest.Need(t)
	root := folder(t, map[string]string{
		"a.txt": "Interest rates rose again this quarter.",
		"b.txt": "Knead the dough and bake it for an hour.",
		"c.txt": "The striker scored twice before half time.",
	})
	var out strings.Builder
	if err := run(t.Context(), []string{root, "making bread", "--top", "1"}, &out); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); !strings.Contains(got, "b.txt:1\n") || strings.Count(got, "\n") != 2 {
		t.Errorf("got %q", got)
	}
}

func TestSlowModelFolderNeedsNoSubfolders(t *testing.T) {
	modeltest.Need(t)
	files := map[string]string{}
	for _, name := range []string{"config.json", "vocab.txt", "model.safetensors", "modules.json"} {
		path, err := hub.Download(t.Context(), "sentence-transformers/all-MiniLM-L6-v2", name, hub.Options{})
		if err != nil {
			t.Fatal(err)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(data)
	}
	texts := folder(t, map[string]string{"a.txt": "Interest rates rose.", "b.txt": "Knead the dough."})
	var out strings.Builder
	if err := run(t.Context(), []string{texts, "bread", "--top", "1", "--model", folder(t, files)}, &out); err != nil || !strings.Contains(out.String(), "b.txt") {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
