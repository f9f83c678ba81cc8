package imaging_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/weftgpu/weft/imaging"
)

func decode(data []byte) (image.Image, error) { return imaging.Decode(bytes.NewReader(data)) }

// Decoders of JPEG may differ by a level in each of Y, Cb and Cr. Repeating the colour samples
// would put these pictures off by tens of levels.
func TestJPEGsAreNearPillows(t *testing.T) {
	for _, name := range []string{"444", "422", "420", "narrow"} {
		want := must(decode(file(name + ".png")))
		got := must(imaging.Crop(must(decode(file(name+".jpg"))), want.Bounds()))
		for i, v := range pix(want) {
			if d := int(pix(got)[i]) - int(v); max(d, -d) > 3 {
				t.Fatalf("%s: byte %d is off by %d", name, i, d)
			}
		}
	}
}

// exif returns metadata with an orientation, stored as one of TIFF's types.
func exif(tiffType, orientation byte) []byte {
	const header = "II*\x00\x08\x00\x00\x00" + "\x01\x00" // one entry follows
	return append([]byte(header), 0x12, 0x01, tiffType, 0, 1, 0, 0, 0, orientation, 0, 0, 0, 0, 0, 0, 0)
}

const tiffShort = 3

func TestOrientationsEqualPillows(t *testing.T) {
	var plain bytes.Buffer
	if err := png.Encode(&plain, noise("RGBA", 5, 3)); err != nil {
		t.Fatal(err)
	}
	const endOfHeader = 33
	for i, want := range stored(t).Orientations {
		body := append([]byte("eXIf"), exif(tiffShort, byte(i+1))...)
		chunk := binary.BigEndian.AppendUint32(append([]byte{0, 0, 0, byte(len(body) - 4)}, body...), crc32.ChecksumIEEE(body))
		if got := must(decode(slices.Insert(slices.Clone(plain.Bytes()), endOfHeader, chunk...))); crc32.ChecksumIEEE(pix(got)) != want {
			t.Errorf("orientation %d differs", i+1)
		}
	}
}

func TestOrientationMayBeAnyInteger(t *testing.T) {
	const quarterTurn = 6
	for name, tiffType := range map[string]byte{"BYTE": 1, "SHORT": tiffShort, "LONG": 4, "SSHORT": 8, "SLONG": 9} {
		body := append([]byte("Exif\x00\x00"), exif(tiffType, quarterTurn)...)
		data := slices.Insert(file("420.jpg"), 2, append([]byte{0xff, 0xe1, 0, byte(2 + len(body))}, body...)...)
		if size := must(decode(data)).Bounds().Size(); size != image.Pt(13, 19) {
			t.Errorf("with an orientation stored as %s the size is %v", name, size)
		}
	}
}

func TestMarkersMayHaveFillBytes(t *testing.T) {
	const quarterTurn = 6
	body := append([]byte("Exif\x00\x00"), exif(tiffShort, quarterTurn)...)
	data := slices.Insert(file("420.jpg"), 2, append([]byte{0xff, 0xff, 0xe1, 0, byte(2 + len(body))}, body...)...)
	if size := must(decode(data)).Bounds().Size(); size != image.Pt(13, 19) {
		t.Errorf("the turned picture has the size %v", size)
	}
	if _, err := decode(slices.Insert(file("restarts.jpg"), 2, 0xff, 0xff)); err == nil || !strings.Contains(err.Error(), "restart markers") {
		t.Errorf("got %v, want the feature that is not supported", err)
	}
}

func TestValidJPEGsAreNotCalledCorrupt(t *testing.T) {
	for want, data := range map[string][]byte{
		"restart markers":   file("restarts.jpg"),
		"subsampled colour": append(file("restarts.jpg"), "a camera's trailer"...),
		"arithmetic coding": bytes.Replace(file("444.jpg"), []byte("\xff\xc0"), []byte("\xff\xc9"), 1),
		"precision":         bytes.Replace(file("444.jpg"), []byte("\xff\xc0\x00\x11\x08"), []byte("\xff\xc1\x00\x11\x0c"), 1),
	} {
		if _, err := decode(data); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "save it again") {
			t.Errorf("got %v, want %q and what to do", err, want)
		}
	}
}

func TestBadFiles(t *testing.T) {
	huge := file("444.png")
	binary.BigEndian.PutUint64(huge[16:], 100_000<<32|100_000)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for want, data := range map[string][]byte{
		"not a JPEG or PNG": []byte("<html>"),
		"is not a":          nil,
		"truncated":         file("444.jpg")[:400],
		"truncated or":      file("restarts.jpg")[:500],
		"100000×100000":     huge,
	} {
		if _, err := decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReadersErrorIsNotBlamedOnTheFile(t *testing.T) {
	for _, length := range []int{0, 20, 400} {
		_, err := imaging.Decode(io.MultiReader(bytes.NewReader(file("444.jpg")[:length]), iotest.ErrReader(io.ErrClosedPipe)))
		if !errors.Is(err, io.ErrClosedPipe) || strings.Contains(err.Error(), "corrupt") {
			t.Errorf("after %d bytes: got %v", length, err)
		}
	}
}
