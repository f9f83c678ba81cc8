package imaging

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"iter"
)

// The markers that begin some of a JPEG's segments.
const (
	progressiveFrame     = 0xc2
	firstArithmeticFrame = 0xc9
	lastArithmeticFrame  = 0xcf
	endOfImage           = 0xd9
	startOfScan          = 0xda
	restartInterval      = 0xdd
	application1         = 0xe1
)

// explainFailure returns the error for a file that did not decode. It tells a
// damaged file from a sound JPEG that uses something which image/jpeg lacks.
func explainFailure(file []byte, err error) error {
	feature := unreadableFeature(file)
	if unsupported, ok := errors.AsType[jpeg.UnsupportedError](err); ok && feature == "" {
		feature = string(unsupported)
	}
	if feature == "" {
		return fmt.Errorf("the image is truncated or corrupt: %w", err)
	}
	return fmt.Errorf("this kind of JPEG is not supported (%s): save it again as a PNG or a baseline JPEG", feature)
}

// unreadableFeature names what in a JPEG's header image/jpeg fails on without
// saying so, if anything.
func unreadableFeature(file []byte) string {
	var subsampled, restarts, whole bool
	for marker, body := range segments(file) {
		switch {
		case firstArithmeticFrame <= marker && marker <= lastArithmeticFrame:
			return "arithmetic coding"
		case marker == progressiveFrame && len(body) > 7:
			components, lumaSampling := body[5], body[7]
			subsampled = components > 1 && lumaSampling != 0x11
		case marker == restartInterval:
			restarts = !bytes.Equal(body, []byte{0, 0})
		case marker == startOfScan:
			whole = bytes.Contains(body, []byte{0xff, endOfImage})
		}
	}
	// In a scan of one component the restart interval counts single blocks.
	// Package jpeg counts groups of them, and so meets each marker too early.
	if subsampled && restarts && whole {
		return "progressive, with restart markers and subsampled colour"
	}
	return ""
}

// segments yields the marker and the body of each segment up to the first scan.
// A scan does not state its length, so its body is the rest of the file.
func segments(file []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		rest, isJPEG := bytes.CutPrefix(file, []byte("\xff\xd8"))
		for isJPEG && len(rest) >= 4 && rest[0] == 0xff {
			marker, end := rest[1], 2+int(binary.BigEndian.Uint16(rest[2:]))
			switch marker {
			case 0xff: // any marker may have fill bytes before it
				rest = rest[1:]
				continue
			case startOfScan:
				end = len(rest)
			}
			if end < 4 || end > len(rest) || !yield(marker, rest[4:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// exifOf returns a JPEG's EXIF metadata, which is laid out as a TIFF file, or nil.
func exifOf(file []byte) []byte {
	for marker, body := range segments(file) {
		if tiff, ok := bytes.CutPrefix(body, []byte("Exif\x00\x00")); ok && marker == application1 {
			return tiff
		}
	}
	return nil
}

// upsampleChroma converts a JPEG whose colour samples each cover two columns, two rows or both.
// It interpolates them as libjpeg does. Package image would repeat them, which is enough to
// reorder a classifier's close classes. Any other image is returned as it is.
func upsampleChroma(img image.Image) image.Image {
	ycc, ok := img.(*image.YCbCr)
	if !ok {
		return img
	}
	// libjpeg rounds alternate pixels up and down, so that it adds no tint.
	var across, down int
	var bias [2][2]int // in sixteenths, by the parities of the row and the column
	switch ycc.SubsampleRatio {
	case image.YCbCrSubsampleRatio420:
		across, down, bias = 1, 1, [2][2]int{{8, 7}, {8, 7}}
	case image.YCbCrSubsampleRatio422:
		across, down, bias = 1, 0, [2][2]int{{4, 8}, {4, 8}}
	case image.YCbCrSubsampleRatio440:
		across, down, bias = 0, 1, [2][2]int{{4, 4}, {8, 8}}
	default:
		return img
	}
	if across == 1 && ycc.Rect.Dx() <= 4 { // libjpeg too repeats the samples, if a row has only two
		return img
	}
	out := newRaster(format{}, ycc.Rect.Size())
	for y := range out.size.Y {
		nearY, farY := chromaSamples(y, out.size.Y, down)
		near, far, row := nearY*ycc.CStride, farY*ycc.CStride, out.row(y)
		for x, luma := range ycc.Y[y*ycc.YStride:][:out.size.X] {
			nearX, farX := chromaSamples(x, out.size.X, across)
			cb := 9*int(ycc.Cb[near+nearX]) + 3*(int(ycc.Cb[near+farX])+int(ycc.Cb[far+nearX])) + int(ycc.Cb[far+farX])
			cr := 9*int(ycc.Cr[near+nearX]) + 3*(int(ycc.Cr[near+farX])+int(ycc.Cr[far+nearX])) + int(ycc.Cr[far+farX])
			r, g, b := color.YCbCrToRGB(luma, uint8((cb+bias[y&1][x&1])>>4), uint8((cr+bias[y&1][x&1])>>4))
			*(*[4]uint8)(row[4*x:]) = [4]uint8{r, g, b, 0xff}
		}
	}
	return out.image()
}

// chromaSamples returns the two colour samples nearest to the i'th of n pixels, where each covers
// 1<<shift pixels. They are the same at an edge, and if the shift is 0.
func chromaSamples(i, n, shift int) (near, far int) {
	return i >> shift, min(max(i+(i&1*2-1)*shift, 0), n-1) >> shift
}
