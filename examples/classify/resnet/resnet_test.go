//go:build !js

package resnet_test

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/examples/classify/resnet"
	"github.com/weftgpu/weft/imaging"
	"github.com/weftgpu/weft/internal/testing/modeltest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

type reference struct {
	File    string
	Top     []int32
	Logits  []float64
	Patches []float64 // the means of a 4×4 grid over each channel of the input
}

func file(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func pixels(t testing.TB, data []byte) []float32 {
	t.Helper()
	picture, err := imaging.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	s := ops.NewScope(t.Context(), testenv.CPU(t))
	defer s.Close()
	planes, err := tensor.Read[float32](t.Context(), resnet.Input(s, picture))
	if err != nil {
		t.Fatal(err)
	}
	return planes
}

func TestImagesAreReadAsShown(t *testing.T) {
	const side, oneLevel = resnet.Size / 4, 1 / 255.0 / 0.224
	for _, c := range modeltest.Reference[reference](t) {
		patches := make([]float64, 3*4*4)
		for i, v := range pixels(t, file(t, c.File)) {
			patches[i/resnet.Size/side*4+i%resnet.Size/side] += float64(v) / (side * side)
		}
		for i, want := range c.Patches {
			if math.Abs(patches[i]-want) > oneLevel {
				t.Errorf("%s: patch %d is %.3f, want %.3f", c.File, i, patches[i], want)
			}
		}
	}
}

func load(t testing.TB, dev *tensor.Device) *resnet.Model {
	t.Helper()
	m, err := resnet.Load(t.Context(), dev, modeltest.Files(t, resnet.Repo))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

func topFive(t *testing.T, dev *tensor.Device, m *resnet.Model, name string) ([]int32, []float32) {
	t.Helper()
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	input := ops.FromSlice(s, pixels(t, file(t, name)), 1, 3, resnet.Size, resnet.Size)
	values, indices := s.TopK(m.Forward(s, input), 5, -1)
	classes, classesErr := tensor.Read[int32](t.Context(), indices)
	logits, logitsErr := tensor.Read[float32](t.Context(), values)
	if err := errors.Join(classesErr, logitsErr); err != nil {
		t.Fatal(err)
	}
	return classes, logits
}

func TestSlowTopFiveMatchReference(t *testing.T) {
	modeltest.EachBackend(t, func(t *testing.T, dev *tensor.Device) {
		m := load(t, dev)
		for _, c := range modeltest.Reference[reference](t) {
			plain, lossless := strings.HasPrefix(c.File, "colour."), strings.HasSuffix(c.File, ".png")
			if !plain && dev.Info().API != "cpu" {
				continue // the others differ only in how the host reads them
			}
			classes, logits := topFive(t, dev, m, c.File)
			if !plain && !lossless {
				// JPEG decoders may round differently, and these small pictures
				// have classes as close as 0.02.
				slices.Sort(classes[1:])
				slices.Sort(c.Top[1:])
			}
			if !slices.Equal(classes, c.Top) {
				t.Errorf("%s: got classes %v, want %v", c.File, classes, c.Top)
			}
			near := func(got float32, want float64) bool { return math.Abs(float64(got)-want) < 0.002 }
			if lossless && !slices.EqualFunc(logits, c.Logits, near) {
				t.Errorf("%s: got logits %v, want %v", c.File, logits, c.Logits)
			}
		}
	})
}

// BenchmarkForward classifies one 224×224 picture.
func BenchmarkForward(b *testing.B) {
	input := pixels(b, file(b, "colour.png"))
	modeltest.EachBackend(b, func(b *testing.B, dev *tensor.Device) {
		m := load(b, dev)
		modeltest.Measure(b, dev, func(s *ops.Scope) *tensor.Tensor {
			return m.Forward(s, ops.FromSlice(s, input, 1, 3, resnet.Size, resnet.Size))
		})
	})
}
