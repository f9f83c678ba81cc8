package resnet

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // the formats that image.Decode tries
	_ "image/png"
	"io"
	"strconv"

	"github.com/bep/imagemeta"
)

const (
	// Size is the height and width of the model's input.
	Size = 224

	resized   = 235         // the shorter side, before the middle 95% is cut out
	maxPixels = 250_000_000 // above the largest photographs of phones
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
		return nil, explainFailure(start.Bytes(), err)
	case min(config.Width, config.Height) < 1 || config.Width > maxPixels/config.Height:
		return nil, fmt.Errorf("the image is %d×%d, and must have 1 to %d pixels", config.Width, config.Height, maxPixels)
	}
	file, err := io.ReadAll(io.MultiReader(&start, r))
	if err != nil {
		return nil, err
	}
	picture, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, explainFailure(file, err)
	}
	return prepare(upright(overWhite(picture), readOrientation(file, format))), nil
}

// prepare scales the shorter side to resized, cuts out the middle, and normalizes.
func prepare(p raster) []float32 {
	short := min(p.width, p.height)
	columns := cubicFilter(p.width, p.width*resized/short)
	rows := cubicFilter(p.height, p.height*resized/short)
	p = p.resample(columns, rows)
	planes := make([]float32, 3*Size*Size)
	for i := range Size * Size {
		for c, v := range p.at(i%Size, i/Size) {
			planes[c*Size*Size+i] = (float32(v)/255 - mean[c]) / deviation[c]
		}
	}
	return planes
}

// upright undoes what the value of an EXIF orientation tag says was done.
func upright(p raster, orientation int) raster {
	switch orientation {
	case 2:
		return p.mirror()
	case 3:
		return p.mirror().flip()
	case 4:
		return p.flip()
	case 5:
		return p.transpose()
	case 6:
		return p.transpose().mirror()
	case 7:
		return p.transpose().mirror().flip()
	case 8:
		return p.transpose().flip()
	}
	return p
}

func readOrientation(file []byte, format string) (value int) {
	// Like a viewer, this shows a picture with broken metadata as it is stored.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R:           bytes.NewReader(file),
		ImageFormat: map[string]imagemeta.ImageFormat{"jpeg": imagemeta.JPEG, "png": imagemeta.PNG}[format],
		Sources:     imagemeta.EXIF,
		HandleTag: func(tag imagemeta.TagInfo) error {
			if tag.Tag == "Orientation" {
				// The standard asks for a 16-bit integer, but writers use every size.
				value, _ = strconv.Atoi(fmt.Sprint(tag.Value))
			}
			return nil
		},
	})
	return value
}
