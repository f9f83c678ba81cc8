package resnet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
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
			if marker == startOfScan {
				end = len(rest)
			}
			if end < 4 || end > len(rest) || !yield(marker, rest[4:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}
