//go:build !js

package gguf_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/internal/testing/filetest"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

const firstPart, secondPart = "split-00001-of-00002.gguf", "split-00002-of-00002.gguf"

func TestAnyPartOpensASplitFile(t *testing.T) {
	for _, name := range []string{firstPart, secondPart} {
		f, err := gguf.Open(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		if len(f.Tensors) != 3 || len(f.Metadata) != 1 || f.Metadata.Value("general.architecture") != "test" {
			t.Errorf("got %v and %v", f.Tensors, f.Metadata)
		}
		for _, info := range f.Tensors {
			filetest.WantCount(t, name, load(t, testenv.CPU(t), f, info.Name), info.Name, 2, 3)
		}
		if err := f.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestBrokenSplitFiles(t *testing.T) {
	first, second := filetest.Read(t, files, firstPart), filetest.Read(t, files, secondPart)
	for cause, folder := range map[string][][]byte{
		"part 2 of 2 is missing":        {first},
		"is not part 2 of 2":            {first, first},
		"must end in -00002-of-00002":   {second, first},
		secondPart + ": the file is tr": {first, second[:len(second)-20]},
		"should hold 3 tensors":         {first, saved(t, gguf.Metadata{{"split.no", uint16(1)}, {"split.count", uint16(2)}})},
	} {
		dir := t.TempDir()
		for i, data := range folder {
			if err := os.WriteFile(filepath.Join(dir, []string{firstPart, secondPart}[i]), data, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := gguf.Open(filepath.Join(dir, firstPart)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got the error %v, want %q", err, cause)
		}
	}
	if _, err := newFile(first); err == nil || !strings.Contains(err.Error(), "part 1 of 2") {
		t.Errorf("got the error %v", err)
	}
}
