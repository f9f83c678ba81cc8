package imaging

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/png" // which image.Decode then tries, as it does JPEG
	"io"
	"strconv"

	"github.com/bep/imagemeta"

	"github.com/weftgpu/weft/internal/core/engine"
)

// Decode reads a JPEG, a PNG, or any other format that the program has registered with package image.
// It does three things that [image.Decode] does not:
//
//   - It turns the picture upright, as its EXIF orientation says.
//   - It interpolates a JPEG's subsampled colour, as libjpeg and so Pillow do.
//   - It refuses a picture beyond the package's limits before making room for it.
//
// An error tells a damaged file from a sound JPEG of a kind that Go cannot read.
func Decode(r io.Reader) (image.Image, error) {
	if err := engine.NotNil("reader", r); err != nil {
		return nil, err
	}
	source := &recordingReader{r: r}
	config, name, err := image.DecodeConfig(source)
	switch {
	case source.err != nil:
		return nil, source.err
	case errors.Is(err, image.ErrFormat):
		return nil, errors.New("this is not a JPEG or PNG image")
	case err != nil:
		return nil, explainFailure(source.file.Bytes(), err)
	}
	if err := checkSize("the image", image.Pt(config.Width, config.Height)); err != nil {
		return nil, err
	}
	if _, err := source.file.ReadFrom(r); err != nil {
		return nil, err
	}
	file := source.file.Bytes()
	img, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, explainFailure(file, err)
	}
	if name == "jpeg" {
		img = upsampleChroma(img)
	}
	return upright(img, readOrientation(file, name))
}

// A recordingReader keeps what it has read, and its reader's error, which is no fault of the file's.
type recordingReader struct {
	r    io.Reader
	file bytes.Buffer
	err  error
}

func (r *recordingReader) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	if r.file.Write(p[:n]); err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

// upright undoes what the value of an EXIF orientation tag says was done.
func upright(img image.Image, orientation int) (image.Image, error) {
	if orientation < 2 || orientation > 8 {
		return img, nil
	}
	r, err := rasterOf(img)
	if err != nil {
		return nil, err
	}
	turn := [...]struct{ transpose, mirror, flip bool }{
		2: {mirror: true},
		3: {mirror: true, flip: true},
		4: {flip: true},
		5: {transpose: true},
		6: {transpose: true, mirror: true},
		7: {transpose: true, mirror: true, flip: true},
		8: {transpose: true, flip: true},
	}[orientation]
	size := r.size
	if turn.transpose {
		size = image.Pt(size.Y, size.X)
	}
	return generate(r.format, size, func(x, y int) pixel {
		if turn.mirror {
			x = size.X - 1 - x
		}
		if turn.flip {
			y = size.Y - 1 - y
		}
		if turn.transpose {
			x, y = y, x
		}
		return r.pixel(r.pix[y*r.stride:], x)
	}).image(), nil
}

func readOrientation(file []byte, name string) (value int) {
	if name == "jpeg" { // package imagemeta would lose its place at a fill byte
		file, name = exifOf(file), "tiff"
	}
	container, ok := map[string]imagemeta.ImageFormat{"png": imagemeta.PNG, "tiff": imagemeta.TIFF, "webp": imagemeta.WebP}[name]
	if !ok {
		return 0
	}
	// Like a viewer, this shows a picture with broken metadata as it is stored.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R:           bytes.NewReader(file),
		ImageFormat: container,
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
