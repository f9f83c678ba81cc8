package resnet

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // the formats that image.Decode tries
	_ "image/png"
	"io"
	"math"

	"github.com/bep/imagemeta"
	"golang.org/x/image/draw"
)

const (
	// Size is the height and width of the model's input.
	Size = 224

	resized   = 235         // the shorter side, before the middle 95% is cut out
	maxPixels = 250_000_000 // above the largest photographs of phones
	maxAspect = 16          // past this, resizing all of a strip would waste memory
)

// The channels' statistics in ImageNet, with which the model was trained.
var (
	mean      = [3]float32{0.485, 0.456, 0.406}
	deviation = [3]float32{0.229, 0.224, 0.225}
)

// ReadImage turns a JPEG or PNG into the model's input, [3, Size, Size]. It
// takes the picture as a viewer shows it: upright, and over white.
func ReadImage(r io.Reader) ([]float32, error) {
	var start bytes.Buffer
	config, format, err := image.DecodeConfig(io.TeeReader(r, &start))
	switch {
	case errors.Is(err, image.ErrFormat):
		return nil, errors.New("this is not a JPEG or PNG image")
	case err != nil:
		return nil, fmt.Errorf("the image cannot be decoded: %w", err)
	case min(config.Width, config.Height) < 1 || config.Width > maxPixels/config.Height:
		return nil, fmt.Errorf("the image is %d×%d, and must have 1 to %d pixels", config.Width, config.Height, maxPixels)
	}
	file, err := io.ReadAll(io.MultiReader(&start, r))
	if err != nil {
		return nil, err
	}
	picture, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("the image is truncated or corrupt: %w", err)
	}
	return crop(resize(picture), readOrientation(file, format)), nil
}

// resize scales the shorter side to resized, with the bicubic filter of training.
func resize(picture image.Image) *image.RGBA {
	from := picture.Bounds()
	short := min(from.Dx(), from.Dy())
	trim := image.Pt(max(from.Dx()-maxAspect*short, 0)/2, max(from.Dy()-maxAspect*short, 0)/2)
	from = image.Rectangle{Min: from.Min.Add(trim), Max: from.Max.Sub(trim)}
	small := image.NewRGBA(image.Rect(0, 0, from.Dx()*resized/short, from.Dy()*resized/short))
	draw.Draw(small, small.Rect, image.White, image.Point{}, draw.Src)
	draw.CatmullRom.Scale(small, small.Rect, picture, from, draw.Over, nil)
	return small
}

// crop returns the normalized channels of the upright picture's middle.
func crop(stored *image.RGBA, o orientation) []float32 {
	width, height := stored.Rect.Dx(), stored.Rect.Dy()
	if o.transposed {
		width, height = height, width
	}
	margin := func(side int) int { return int(math.RoundToEven(float64(side-Size) / 2)) }
	left, top := margin(width), margin(height)
	planes := make([]float32, 3*Size*Size)
	for i := range Size * Size {
		pixel := stored.Pix[stored.PixOffset(o.locate(left+i%Size, top+i/Size, width, height)):]
		for c := range 3 {
			planes[c*Size*Size+i] = (float32(pixel[c])/255 - mean[c]) / deviation[c]
		}
	}
	return planes
}

// An orientation leads from the upright picture to the stored one: first the
// mirrors, then the transposition.
type orientation struct{ mirrorX, mirrorY, transposed bool }

// orientations is indexed by the value of the EXIF tag.
var orientations = map[uint16]orientation{
	2: {mirrorX: true},
	3: {mirrorX: true, mirrorY: true},
	4: {mirrorY: true},
	5: {transposed: true},
	6: {transposed: true, mirrorX: true},
	7: {transposed: true, mirrorX: true, mirrorY: true},
	8: {transposed: true, mirrorY: true},
}

func (o orientation) locate(x, y, width, height int) (int, int) {
	if o.mirrorX {
		x = width - 1 - x
	}
	if o.mirrorY {
		y = height - 1 - y
	}
	if o.transposed {
		return y, x
	}
	return x, y
}

func readOrientation(file []byte, format string) orientation {
	var value uint16
	// Like a viewer, this shows a picture with broken metadata as it is stored.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R:           bytes.NewReader(file),
		ImageFormat: map[string]imagemeta.ImageFormat{"jpeg": imagemeta.JPEG, "png": imagemeta.PNG}[format],
		Sources:     imagemeta.EXIF,
		HandleTag: func(tag imagemeta.TagInfo) error {
			if tag.Tag == "Orientation" {
				value, _ = tag.Value.(uint16)
			}
			return nil
		},
	})
	return orientations[value]
}
