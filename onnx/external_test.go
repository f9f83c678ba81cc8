//go:build !js

package onnx_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/onnx"
)

// external returns a model that gives 64 floats from the fifth byte of a file, and the first four as one more.
func external(location string) part {
	at := func(offset string) part {
		return slices.Concat(field(13, names(1, "location"), field(2, part(location))), field(13, names(1, "offset"), names(2, offset)), number(14, 1))
	}
	return model(13, stored("w", f32, []int{64}, at("4")), stored("small", f32, nil, at("0")), outputs("w small"))
}

var (
	externalData = slices.Concat(floats(9).bytes(), waves(1, 64).bytes())
	externalWant = arrays{"w": waves(1, 64), "small": floats(9).in()}
)

func write(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func link(t *testing.T, target, path string) {
	t.Helper()
	if err := os.Symlink(target, path); err != nil {
		t.Skip(err)
	}
}

func TestExternalData(t *testing.T) {
	ctx, dev, root := t.Context(), testenv.CPU(t), t.TempDir()
	check := func(m *onnx.Model, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		wantOutputs(t, dev, m, nil, externalWant)
	}
	write(t, filepath.Join(root, "data", "w.bin"), externalData)
	for _, location := range []string{"data/w.bin", "./data/w.bin", `data\w.bin`} {
		check(onnx.LoadPath(ctx, dev, write(t, filepath.Join(root, "m.onnx"), external(location)), onnx.Options{}))
	}
	check(onnx.Load(ctx, dev, bytes.NewReader(external("w")), onnx.Options{ExternalData: fstest.MapFS{"w": {Data: externalData}}}))

	// In Hugging Face's cache, both files are links into one other folder.
	snapshot := filepath.Dir(write(t, filepath.Join(root, "snapshot", "README"), nil))
	link(t, write(t, filepath.Join(root, "blobs", "1"), external("w.bin")), filepath.Join(snapshot, "m.onnx"))
	link(t, write(t, filepath.Join(root, "blobs", "2"), externalData), filepath.Join(snapshot, "w.bin"))
	check(onnx.LoadPath(ctx, dev, filepath.Join(snapshot, "m.onnx"), onnx.Options{}))
}

func TestExternalDataStaysInTheFolder(t *testing.T) {
	ctx, dev, root := t.Context(), testenv.CPU(t), t.TempDir()
	secret, folder := write(t, filepath.Join(root, "secret"), externalData), filepath.Join(root, "model")
	write(t, filepath.Join(folder, "short"), externalData[:100])
	link(t, secret, filepath.Join(folder, "link"))
	link(t, root, filepath.Join(folder, "up"))
	const outside = "outside the model's folder"
	for location, cause := range map[string]string{
		"../secret": outside, `..\secret`: outside, secret: outside, "C:secret": outside, "link": outside, "up/secret": outside,
		"missing": "no such file beside the model", "short": "truncated", "": "not a regular file",
	} {
		_, err := onnx.LoadPath(ctx, dev, write(t, filepath.Join(folder, "m.onnx"), external(location)), onnx.Options{})
		wantError(t, err, cause, `tensor "w"`)
	}
	_, err := onnx.Load(ctx, dev, bytes.NewReader(external("w")), onnx.Options{})
	wantError(t, err, "Options.ExternalData")
	_, err = onnx.LoadPath(ctx, dev, folder, onnx.Options{})
	wantError(t, err, "is a folder")
}
