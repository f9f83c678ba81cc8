package tensorio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/weftgpu/weft/internal/core/engine"
)

// A Format is a kind of file, worded to follow "this is".
type Format string

// The formats that Weft reads, and those that are mistaken for them.
const (
	Unknown     Format = ""
	NPY         Format = "a .npy file"
	NPZ         Format = "a .npz archive"
	Safetensors Format = "a safetensors file"
	ONNX        Format = "an ONNX model"
	GGUF        Format = "a GGUF file"
	JSON        Format = "JSON text"
	Zip         Format = "a zip archive"
	TorchZip    Format = "a PyTorch checkpoint (a zip of pickles)"
	oldTorch    Format = "a PyTorch checkpoint (in the format before 1.6)"
	pickle      Format = "a Python pickle"
	lfsPointer  Format = "a Git LFS pointer"
	html        Format = "an HTML page"
	gzip        Format = "gzip-compressed data"
	hdf5        Format = "an HDF5 file"
	text        Format = "plain text"
	utf16       Format = "UTF-16 text"
	utf32       Format = "UTF-32 text"
)

// PrefixSize is how much of a file's start [Identify] can use.
const PrefixSize = 512

// NPYMagic begins every .npy file.
const NPYMagic = "\x93NUMPY"

// GGUFMagic begins every GGUF file.
const GGUFMagic = "GGUF"

// ZipMagic begins every zip archive that has a member.
const ZipMagic = "PK\x03\x04"

const emptyZipMagic = "PK\x05\x06"

// An old PyTorch checkpoint begins with the pickle of one large number. Pickle
// protocols 0 and 1 write it in decimal, and later ones in binary.
const (
	torchMagicText   = "L119547037146038801333356L"
	torchMagicBinary = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
)

// pickleStarts lists how pickles begin. Protocols 0 and 1 do not announce
// themselves, so they are known by the objects that tensors are usually kept in.
var pickleStarts = []string{
	"\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05", // the protocol's number
	"(dp", "(lp", "}q", "]q", // a dict or a list
	"cnumpy", "ctorch", "ccollections\n", "ccopy_reg\n", // an instance of a class
}

const unpickle = "reading it would run its code, so save it again from Python with safetensors or numpy.save"

var advice = map[Format]string{
	TorchZip:   unpickle,
	oldTorch:   unpickle,
	pickle:     unpickle,
	lfsPointer: `fetch the real file with "git lfs pull"`,
	html:       "download the raw file rather than the page about it",
	gzip:       "decompress it first",
	utf16:      `if it came from PowerShell's ">", which re-encodes all output, write it again without that`,
}

// Identify names the format of the file that begins with prefix.
func Identify(prefix []byte) Format {
	begins := func(magics ...string) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(prefix, []byte(magic)) })
	}
	switch {
	case begins(NPYMagic):
		return NPY
	case begins(ZipMagic, emptyZipMagic):
		return identifyZip(prefix)
	case len(prefix) > 8 && binary.LittleEndian.Uint64(prefix) < 1<<32 &&
		bytes.HasPrefix(bytes.TrimSpace(prefix[8:]), []byte("{")):
		return Safetensors
	case begins(torchMagicText), begins("\x80") && bytes.Contains(prefix, []byte(torchMagicBinary)):
		return oldTorch
	case begins(pickleStarts...):
		return pickle
	case begins("\x1f\x8b"):
		return gzip
	case begins("\x89HDF"):
		return hdf5
	case begins(GGUFMagic):
		return GGUF
	case isONNX(prefix):
		return ONNX
	case begins("\xff\xfe\x00\x00", "\x00\x00\xfe\xff"):
		return utf32
	case begins("\xff\xfe", "\xfe\xff"), isUnmarkedUTF16(prefix):
		return utf16
	}
	return identifyText(string(prefix))
}

// identifyZip goes by the name of the first member.
func identifyZip(prefix []byte) Format {
	const lengthAt, nameAt = 26, 30
	if len(prefix) < nameAt {
		return Zip
	}
	name := prefix[nameAt:min(len(prefix), nameAt+int(binary.LittleEndian.Uint16(prefix[lengthAt:])))]
	switch {
	case bytes.HasSuffix(name, []byte(".npy")):
		return NPZ
	case bytes.HasSuffix(name, []byte("data.pkl")):
		return TorchZip
	}
	return Zip
}

// isONNX recognizes a format that has no magic number. Protocol buffers write fields
// in order, so a model begins with a small ir_version, and then the tag of one of
// the fields from producer_name to opset_import.
func isONNX(prefix []byte) bool {
	const versionTag, laterTags = 0x08, "\x12\x1a\x22\x28\x32\x3a\x42"
	return len(prefix) > 2 && prefix[0] == versionTag && 0 < prefix[1] && prefix[1] < 0x80 && strings.IndexByte(laterTags, prefix[2]) >= 0
}

// isUnmarkedUTF16 recognizes Latin text with no byte order mark, in which every
// other byte is zero.
func isUnmarkedUTF16(prefix []byte) bool {
	const enough = 4 // characters, below which any small numbers would pass
	var halves [2]string
	for i := range prefix {
		halves[i%2] += string(prefix[i : i+1])
	}
	for i, half := range halves {
		if len(half) >= enough && strings.Trim(half, "\x00") == "" && identifyText(halves[1-i]) != Unknown {
			return true
		}
	}
	return false
}

func identifyText(s string) Format {
	s = strings.ToLower(strings.TrimSpace(strings.TrimPrefix(s, "\ufeff")))
	switch {
	case s == "", strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
		return Unknown
	case strings.HasPrefix(s, "version https://git-lfs"):
		return lfsPointer
	case s[0] == '<' && (strings.Contains(s, "<html") || strings.Contains(s, "<!doctype html")):
		return html
	case s[0] == '{':
		return JSON
	}
	return text
}

// ErrEmpty matches io.EOF, which ends a loop over arrays saved one after another.
var ErrEmpty = engine.Errorf(io.EOF, "the file is empty")

// Prefix reads the first n bytes of a file, or as many as it has.
func Prefix(r io.Reader, n int) ([]byte, error) {
	prefix, err := io.ReadAll(io.LimitReader(r, int64(n)))
	if err == nil && len(prefix) == 0 {
		err = ErrEmpty
	}
	return prefix, err
}

// Mistaken explains that a file is not of the wanted format. The caller has read
// prefix, and r holds the rest.
func Mistaken(want Format, prefix []byte, r io.Reader) error {
	more, _ := Prefix(r, PrefixSize-len(prefix)) // whatever arrives helps the diagnosis
	return Identify(append(prefix, more...)).InsteadOf(want)
}

// InsteadOf returns the error for finding a file of format f, and what to do about it.
func (f Format) InsteadOf(want Format) error {
	switch {
	case f == Unknown, f == want:
		return errors.New("this is not " + string(want))
	case advice[f] == "":
		return fmt.Errorf("this is %s, not %s", f, want)
	}
	return fmt.Errorf("this is %s, not %s: %s", f, want, advice[f])
}
