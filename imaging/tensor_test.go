package imaging_test

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/imaging"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// everyType returns random images of each standard type, as parts of larger ones, and behind a bare interface.
func everyType() (images []image.Image) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func() color.Color {
		alpha := []uint16{0, 0xffff, uint16(rng.Uint32())}[min(rng.IntN(6), 2)]
		return color.NRGBA64{uint16(rng.Uint32()), uint16(rng.Uint32()), uint16(rng.Uint32()), alpha}
	}
	r := image.Rect(-3, 5, 10, 14)
	for _, img := range []draw.Image{
		image.NewGray(r), image.NewGray16(r), image.NewAlpha(r), image.NewAlpha16(r), image.NewCMYK(r),
		image.NewRGBA(r), image.NewRGBA64(r), image.NewNRGBA(r), image.NewNRGBA64(r), image.NewPaletted(r, palette.Plan9),
		image.NewPaletted(r, color.Palette{color.Transparent, color.NRGBA{200, 90, 3, 77}, color.Gray{9}}),
		image.NewPaletted(r, color.Palette{random(), random(), random(), random()}),
	} {
		for i := range r.Dx() * r.Dy() {
			img.Set(r.Min.X+i%r.Dx(), r.Min.Y+i/r.Dx(), random())
		}
		images = append(images, img)
	}
	for ratio := range image.YCbCrSubsampleRatio410 + 1 {
		img := image.NewNYCbCrA(r, ratio)
		for _, plane := range [][]uint8{img.Y, img.Cb, img.Cr, img.A} {
			for i := range plane {
				plane[i] = uint8(rng.Uint32())
			}
		}
		images = append(images, img, &img.YCbCr)
	}
	for _, img := range slices.Clone(images) {
		part := img.(interface {
			SubImage(image.Rectangle) image.Image
		}).SubImage(image.Rect(1, 7, 10, 14))
		images = append(images, part, struct{ image.Image }{part})
	}
	return images
}

func TestEveryTypeGivesItsColours(t *testing.T) {
	s := newScope(t)
	for _, img := range everyType() {
		read := func(opts imaging.Options) []float32 {
			opts.ChannelsLast = true
			return must(tensor.Read[float32](t.Context(), imaging.ToTensor(s, img, opts)))
		}
		flat, straight, multiplied := read(imaging.Options{}), read(imaging.Options{Channels: 4}), read(imaging.Options{Channels: 4, Premultiplied: true})
		bounds, tolerance := img.Bounds(), 1.5/0xff
		if name := fmt.Sprintf("%T", img); strings.HasSuffix(name, "16") || strings.HasSuffix(name, "64") {
			tolerance = 1.5 / 0xffff
		}
		for i := range bounds.Dx() * bounds.Dy() {
			r, g, b, a := img.At(bounds.Min.X+i%bounds.Dx(), bounds.Min.Y+i/bounds.Dx()).RGBA()
			for c, v := range []uint32{r, g, b} {
				got := []float32{flat[3*i+c], straight[4*i+c] * straight[4*i+3], multiplied[4*i+c], straight[4*i+3], multiplied[4*i+3]}
				want := []uint32{v + 0xffff - a, v, v, a, a}
				if !slices.EqualFunc(got, want, func(got float32, want uint32) bool { return math.Abs(float64(got)-float64(want)/0xffff) <= tolerance }) {
					t.Fatalf("%T %v: channel %d of pixel %d: got %v, want %v over 65535", img, bounds, c, i, got, want)
				}
			}
		}
	}
}

func TestRoundTripsAreExact(t *testing.T) {
	s := newScope(t)
	for _, img := range everyType() {
		base, ok := map[reflect.Type]imaging.Options{
			reflect.TypeFor[*image.Gray]():    {Channels: 1},
			reflect.TypeFor[*image.Gray16]():  {Channels: 1, SixteenBits: true},
			reflect.TypeFor[*image.NRGBA]():   {Channels: 4},
			reflect.TypeFor[*image.NRGBA64](): {Channels: 4, SixteenBits: true},
			reflect.TypeFor[*image.RGBA]():    {Channels: 4, Premultiplied: true},
			reflect.TypeFor[*image.RGBA64]():  {Channels: 4, Premultiplied: true, SixteenBits: true},
			reflect.TypeFor[*image.YCbCr]():   {},
		}[reflect.TypeOf(img)]
		for variant := 0; ok && variant < 16; variant++ {
			opts := base
			opts.ChannelsLast, opts.BGR = variant&1 != 0, variant&2 != 0
			if opts.DType = []dtype.DType{dtype.F32, dtype.F64, dtype.F16, dtype.U8}[variant/4]; opts.DType.Size() >= 4 {
				opts.Mean, opts.Std = []float64{0.4}, []float64{0.3}
			} else if opts.SixteenBits {
				continue
			}
			got := must(imaging.FromTensor(t.Context(), imaging.ToTensor(s, img, opts), opts))
			if !reflect.DeepEqual(got, must(imaging.Crop(img, img.Bounds()))) {
				t.Errorf("%T changed, with %+v", img, opts)
			}
		}
	}
}

func TestOrderOfChannels(t *testing.T) {
	s, img := newScope(t), &image.NRGBA{Pix: []uint8{1, 2, 3, 255, 4, 5, 6, 255}, Stride: 8, Rect: image.Rect(0, 0, 2, 1)}
	for want, opts := range map[string]imaging.Options{
		"[2 3 1 2] [1 4 2 5 3 6]":         {},
		"[2 1 2 3] [1 2 3 4 5 6]":         {ChannelsLast: true},
		"[2 4 1 2] [3 6 2 5 1 4 255 255]": {BGR: true, Channels: 4},
	} {
		opts.DType = dtype.U8
		x := imaging.Prepare(s, []image.Image{noise("L", 2, 1), img}, imaging.PrepareOptions{Options: opts})
		if got := fmt.Sprintf("%d %d", x.Shape(), must(tensor.Read[uint8](t.Context(), x.Select(0, 1)))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCropsOfUnequalMargins(t *testing.T) {
	s := newScope(t)
	row := &image.Gray{Pix: []uint8{1, 2, 3, 4}, Stride: 4, Rect: image.Rect(0, 0, 4, 1)}
	for want, opts := range map[string]imaging.PrepareOptions{
		"[3]":         {Crop: image.Pt(1, 1)},
		"[2]":         {Crop: image.Pt(1, 1), RoundCropDown: true},
		"[1 2 3 4 0]": {Crop: image.Pt(5, 1)},
		"[0 1 2 3 4]": {Crop: image.Pt(5, 1), RoundCropDown: true},
	} {
		opts.Channels, opts.DType = 1, dtype.U8
		if got := fmt.Sprintf("%d", must(tensor.Read[uint8](t.Context(), imaging.Prepare(s, []image.Image{row}, opts)))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPrepareKeepsSixteenBitsIfAsked(t *testing.T) {
	s, img := newScope(t), &image.Gray16{Pix: []uint8{0x03, 0xe8}, Stride: 2, Rect: image.Rect(0, 0, 1, 1)}
	for deep, want := range map[bool]float32{false: 4.0 / 255, true: 1000.0 / 65535} {
		x := imaging.Prepare(s, []image.Image{img}, imaging.PrepareOptions{ShortSide: 2, Options: imaging.Options{SixteenBits: deep}})
		if got := must(tensor.Read[float32](t.Context(), x))[0]; got != want {
			t.Errorf("with SixteenBits %v: got %v, want %v", deep, got, want)
		}
	}
}

func TestStripsCostNoMoreThanSquares(t *testing.T) {
	s := newScope(t)
	for _, size := range []image.Point{{1, 1}, {1, 50_000}, {50_000, 3}} {
		img := image.NewGray(image.Rectangle{Max: size})
		draw.Draw(img, img.Rect, image.NewUniform(color.Gray{77}), image.Point{}, draw.Src)
		x := imaging.Prepare(s, []image.Image{img}, imaging.PrepareOptions{ShortSide: 235, Crop: image.Pt(224, 224)})
		if v := must(tensor.Read[float32](t.Context(), x)); slices.Min(v) != 77.0/255 || slices.Max(v) != 77.0/255 {
			t.Errorf("size %v: got %v to %v", size, slices.Min(v), slices.Max(v))
		}
	}
}

func TestResizedImagesAreValidAndNew(t *testing.T) {
	for _, img := range everyType() {
		for _, size := range []image.Point{{31, 20}, img.Bounds().Size()} {
			got := must(imaging.Resize(img, size, imaging.Lanczos))
			for i := range size.X * size.Y {
				if r, g, b, a := got.At(i%size.X, i/size.X).RGBA(); max(r, g, b) > a {
					t.Fatalf("%T: pixel %d has a colour above its alpha", img, i)
				}
			}
			clear(pix(got))
		}
	}
	img := noise("L", 3, 2)
	if clear(pix(must(imaging.Resize(img, image.Pt(3, 2), imaging.Box)))); slices.Max(pix(img)) == 0 {
		t.Error("the result shares the image's memory")
	}
}

func TestErrors(t *testing.T) {
	s, img := newScope(t), noise("RGB", 4, 3)
	to := func(img image.Image, opts imaging.Options) error { return imaging.ToTensor(s, img, opts).Err() }
	prepare := func(opts imaging.PrepareOptions, images ...image.Image) error {
		return imaging.Prepare(s, images, opts).Err()
	}
	errorOf := func(_ image.Image, err error) error { return err }
	from := func(x *tensor.Tensor, opts imaging.Options) error {
		return errorOf(imaging.FromTensor(t.Context(), x, opts))
	}
	for want, err := range map[string]error{
		"imaging.ToTensor: the image is nil":     to(nil, imaging.Options{}),
		"the image is nil":                       to((*image.RGBA)(nil), imaging.Options{}),
		"the image is 0×0":                       to(new(image.RGBA), imaging.Options{}),
		"the image is 2000000000×2000000000":     to(image.White, imaging.Options{}),
		"do not hold 3 rows of 16 bytes":         to(&image.RGBA{Pix: make([]uint8, 47), Stride: 16, Rect: img.Bounds()}, imaging.Options{}),
		"index 0, and a palette of 0":            to(image.NewPaletted(img.Bounds(), nil), imaging.Options{}),
		"Channels must be 1, 3 or 4, not 2":      to(img, imaging.Options{Channels: 2}),
		"needs a float dtype or u8, not i32":     to(img, imaging.Options{DType: dtype.I32}),
		"Mean and Std need a float":              to(img, imaging.Options{DType: dtype.U8, Mean: []float64{1}}),
		"do not fit 3 channels":                  to(img, imaging.Options{Mean: []float64{1, 2}}),
		"Std must be finite and not 0":           to(img, imaging.Options{Std: []float64{0}}),
		"scope":                                  imaging.ToTensor(nil, img, imaging.Options{}).Err(),
		"there are no images":                    prepare(imaging.PrepareOptions{}),
		"image 1: the image is nil":              prepare(imaging.PrepareOptions{}, img, nil),
		"image 1 comes to 2×2, and image 0":      prepare(imaging.PrepareOptions{}, img, noise("L", 2, 2)),
		"only one of ShortSide and Size":         prepare(imaging.PrepareOptions{ShortSide: 1, Size: image.Pt(1, 1)}, img),
		"Crop is 5×0":                            prepare(imaging.PrepareOptions{Crop: image.Pt(5, 0)}, img),
		"the resized image is 40000×30000":       prepare(imaging.PrepareOptions{ShortSide: 30000}, img),
		"the new size is -1×2":                   errorOf(imaging.Resize(img, image.Pt(-1, 2), imaging.Box)),
		"there is no filter 9":                   errorOf(imaging.Resize(img, image.Pt(1, 2), 9)),
		"the rectangle is 0×0":                   errorOf(imaging.Crop(img, image.Rectangle{})),
		"[5 6 3] is not [channels, height":       from(s.Zeros(dtype.F32, 5, 6, 3), imaging.Options{}),
		"has 3 channels, but Channels is 4":      from(s.Zeros(dtype.F32, 3, 6, 3), imaging.Options{Channels: 4}),
		"the image is 6×0":                       from(s.Zeros(dtype.F32, 0, 6), imaging.Options{}),
		"channel 0 is NaN in row 1, column 0":    from(ops.FromSlice(s, []float64{0, math.NaN()}, 2, 1), imaging.Options{}),
		"FromTensor: needs a float dtype or u8,": from(s.Zeros(dtype.Bool, 2, 2), imaging.Options{}),
	} {
		if _, named := errors.AsType[*tensor.OpError](err); !named || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "tensor_test.go") {
			t.Errorf("got %v, want %q and the caller's line", err, want)
		}
	}
}
