//go:build !js

package safetensors_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/testing/filetest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/safetensors"
)

const (
	index       = "model.safetensors.index.json"
	firstShard  = "model-00001-of-00002.safetensors"
	secondShard = "model-00002-of-00002.safetensors"
)

// changedModel copies the sharded model and rewrites one file, or removes it
// if there are no contents.
func changedModel(t *testing.T, name, contents string) string {
	t.Helper()
	dir := t.TempDir()
	err := os.CopyFS(dir, os.DirFS("testdata/sharded"))
	if err == nil && contents == "" {
		err = os.Remove(filepath.Join(dir, name))
	} else if err == nil {
		err = os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestLoadPath(t *testing.T) {
	for path, want := range map[string]int{"": 3, index: 3, firstShard: 2} {
		path = filepath.Join("testdata/sharded", path)
		f, err := safetensors.LoadPath(t.Context(), testenv.CPU(t), path, safetensors.Options{})
		if err != nil || len(f.Tensors) != want || f.Metadata["format"] != "pt" {
			t.Fatalf("%s: got %v, %v", path, f, err)
		}
		for name, x := range f.Tensors {
			filetest.WantCount(t, name, x, name, 2, 3)
		}
		f.Release()
		if h, err := safetensors.StatPath(t.Context(), path); err != nil || len(h.Tensors) != want {
			t.Errorf("%s: StatPath gives %v, %v", path, h, err)
		}
	}
}

func TestOnlyNumberedFilesAreTakenForShards(t *testing.T) {
	for name, isShard := range map[string]bool{
		"bag-of-words": false, "best-of-10": false, "1-of-k-encoder": false, "model-00001-of-00001": false, "model-1-of-1": false,
		"model-00001-of-00002": true, "model-00001-of-000010": true, "part3-of-12": true,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, name+".safetensors"), withHeader("{}", 0), 0o644); err != nil {
			t.Fatal(err)
		}
		_, err := safetensors.StatPath(t.Context(), dir)
		if (err != nil) != isShard || isShard && !strings.Contains(err.Error(), "but no index") {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}

func TestSelectNeedsOnlyItsShards(t *testing.T) {
	opts := safetensors.Options{Select: func(name string) bool { return name == "i32" }}
	f, err := safetensors.LoadPath(t.Context(), testenv.CPU(t), changedModel(t, secondShard, ""), opts)
	if err != nil || len(f.Tensors) != 1 {
		t.Errorf("got %v, %v", f, err)
	}
	f.Release()
}

func TestBadModelsNameTheCause(t *testing.T) {
	dev := testenv.CPU(t)
	for cause, dir := range map[string]string{
		"holds no .safetensors file":         t.TempDir(),
		"a shard is missing":                 changedModel(t, secondShard, ""),
		secondShard + ": this is a Git LFS":  changedModel(t, secondShard, filetest.Impostors["Git LFS pointer"]),
		"name one file, or an index":         changedModel(t, index, ""),
		"it has no weight_map":               changedModel(t, index, "{}"),
		"HTML page, not an index":            changedModel(t, index, filetest.Impostors["HTML page"]),
		"outside its folder":                 changedModel(t, index, `{"weight_map": {"a": "../a"}}`),
		`tensor "lost" in this shard, which`: changedModel(t, index, `{"weight_map": {"f32": "`+firstShard+`", "lost": "`+firstShard+`"}}`),
	} {
		filetest.WantRefusal(t, dev, cause, func() error {
			_, err := safetensors.LoadPath(t.Context(), dev, dir, safetensors.Options{})
			return err
		})
	}
}
