//go:build !js

package resnet_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/examples/classify/resnet"
	"github.com/weftgpu/weft/internal/testing/modeltest"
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
	planes, err := resnet.ReadImage(bytes.NewReader(data))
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

// withOrientation gives a JPEG an EXIF orientation, stored as one of TIFF's types.
func withOrientation(jpeg []byte, tiffType, orientation byte) []byte {
	exif := "Exif\x00\x00II*\x00\x08\x00\x00\x00" + "\x01\x00" + // one entry follows
		string([]byte{0x12, 0x01, tiffType, 0, 1, 0, 0, 0, orientation, 0, 0, 0}) + "\x00\x00\x00\x00"
	return slices.Concat(jpeg[:2], []byte{0xff, 0xe1, 0, byte(2 + len(exif))}, []byte(exif), jpeg[2:])
}

func TestOrientationMayBeAnyInteger(t *testing.T) {
	const short, quarterTurn = 3, 6
	plain := file(t, "grey.jpg")
	want := pixels(t, withOrientation(plain, short, quarterTurn))
	if slices.Equal(want, pixels(t, plain)) {
		t.Fatal("the picture was not turned")
	}
	for name, tiffType := range map[string]byte{"BYTE": 1, "LONG": 4, "SSHORT": 8, "SLONG": 9} {
		if !slices.Equal(pixels(t, withOrientation(plain, tiffType, quarterTurn)), want) {
			t.Errorf("an orientation stored as %s was ignored", name)
		}
	}
}

func TestValidJPEGsAreNotCalledCorrupt(t *testing.T) {
	for want, data := range map[string][]byte{
		"restart markers":   file(t, "unsupported/restarts.jpg"),
		"subsampled colour": append(file(t, "unsupported/restarts.jpg"), "a camera's trailer"...),
		"arithmetic coding": bytes.Replace(file(t, "grey.jpg"), []byte("\xff\xc0"), []byte("\xff\xc9"), 1),
		"precision":         bytes.Replace(file(t, "grey.jpg"), []byte("\xff\xc0\x00\x0b\x08"), []byte("\xff\xc1\x00\x0b\x0c"), 1),
	} {
		_, err := resnet.ReadImage(bytes.NewReader(data))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "save it again") {
			t.Errorf("got %v, want %q and what to do", err, want)
		}
	}
}

func TestOddSizes(t *testing.T) {
	for _, size := range []image.Point{{1, 1}, {1, 50_000}, {50_000, 3}} {
		var data bytes.Buffer
		if err := png.Encode(&data, image.NewGray(image.Rectangle{Max: size})); err != nil {
			t.Fatal(err)
		}
		if red := pixels(t, data.Bytes())[:resnet.Size*resnet.Size]; slices.Max(red) > -2.11 {
			t.Errorf("a black picture of size %v has a red of %v", size, slices.Max(red))
		}
	}
}

func TestBadImages(t *testing.T) {
	huge := file(t, "colour.png")
	binary.BigEndian.PutUint64(huge[16:], 100_000<<32|100_000)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for want, data := range map[string][]byte{
		"not a JPEG or PNG": []byte("<html>"),
		"truncated":         file(t, "colour.jpg")[:2000],
		"truncated or":      file(t, "unsupported/restarts.jpg")[:900],
		"100000×100000":     huge,
	} {
		if _, err := resnet.ReadImage(bytes.NewReader(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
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
