package imaging_test

import (
	"embed"
	"encoding/json"
	"hash/crc32"
	"image"
	"image/color"
	"reflect"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/imaging"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

//go:embed testdata/*.json testdata/*.jpg testdata/*.png
var testdata embed.FS

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func file(name string) []byte { return must(testdata.ReadFile("testdata/" + name)) }

func newScope(t *testing.T) *ops.Scope { return ops.NewScope(t.Context(), testenv.CPU(t)) }

// A storedCase has the CRC-32 of a result, which must be the same to the last bit.
type storedCase struct {
	Mode     string
	From, To [2]int
	Short    int
	Filter   imaging.Filter
	Sum      uint32
}

func stored(t *testing.T) (results struct {
	Resizes, Preparations []storedCase
	Orientations          []uint32
	Gray, Crop            uint32
},
) {
	if err := json.Unmarshal(file("pillow.json"), &results); err != nil || len(results.Resizes) == 0 {
		t.Fatal("no stored results: ", err)
	}
	return results
}

func pix(img image.Image) []byte { return reflect.ValueOf(img).Elem().FieldByName("Pix").Bytes() }

// noise returns the image that make_imaging.py's function of the same name does.
func noise(mode string, width, height int) image.Image {
	bounds := image.Rect(-3, 5, width-3, height+5)
	img := map[string]image.Image{
		"L": image.NewGray(bounds), "I;16B": image.NewGray16(bounds),
		"RGB": image.NewRGBA(bounds), "RGBA": image.NewNRGBA(bounds), "CMYK": image.NewCMYK(bounds),
	}[mode]
	data := pix(img)
	for i := range data {
		h := uint32(i) * 2654435761
		data[i] = uint8((h ^ h>>15) * 2246822519 >> 24)
		switch {
		case mode == "I;16B" && i%2 == 0:
			data[i] >>= 1
		case mode == "RGB" && i%4 == 3:
			data[i] = 0xff
		}
	}
	return img
}

var background = color.RGBA{10, 200, 255, 255}

func TestResizeEqualsPillow(t *testing.T) {
	for _, c := range stored(t).Resizes {
		got := must(imaging.Resize(noise(c.Mode, c.From[0], c.From[1]), image.Pt(c.To[0], c.To[1]), c.Filter))
		if crc32.ChecksumIEEE(pix(got)) != c.Sum {
			t.Errorf("%+v differs", c)
		}
	}
}

func TestPrepareEqualsTorchvision(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := ops.NewScope(t.Context(), dev)
		defer s.Close()
		for _, c := range stored(t).Preparations {
			opts := imaging.PrepareOptions{ShortSide: c.Short, Filter: c.Filter, Crop: image.Pt(c.To[0], c.To[1]), Options: imaging.ImageNet()}
			opts.Background = background
			x := imaging.Prepare(s, []image.Image{noise(c.Mode, c.From[0], c.From[1])}, opts)
			if crc32.ChecksumIEEE(element.Bytes(must(tensor.Read[float32](t.Context(), x)))) != c.Sum {
				t.Errorf("%+v differs", c)
			}
		}
	})
}

func TestGrayEqualsPillow(t *testing.T) {
	x := imaging.ToTensor(newScope(t), noise("RGBA", 200, 200), imaging.Options{Channels: 1, DType: dtype.U8, Background: background})
	if crc32.ChecksumIEEE(must(tensor.Read[uint8](t.Context(), x))) != stored(t).Gray {
		t.Error("the pixels differ")
	}
}

func TestCropEqualsPillow(t *testing.T) {
	img := noise("RGBA", 9, 7)
	if got := must(imaging.Crop(img, image.Rect(-2, 3, 6, 11).Add(img.Bounds().Min))); crc32.ChecksumIEEE(pix(got)) != stored(t).Crop {
		t.Error("the pixels differ")
	}
}
