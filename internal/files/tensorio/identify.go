package tensorio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// A Format is a kind of file, worded to follow "this is".
type Format string

// The formats that Weft reads, and those that are mistaken for them.
const (
	Unknown     Format = ""
	NPY         Format = "a .npy file"
	NPZ         Format = "a .npz archive"
	Safetensors Format = "a safetensors file"
	JSON        Format = "JSON text"
	Zip         Format = "a zip archive"
	TorchZip    Format = "a PyTorch checkpoint (a zip of pickles)"
	pickle      Format = "a Python pickle"
	lfsPointer  Format = "a Git LFS pointer"
	html        Format = "an HTML page"
	gzip        Format = "gzip-compressed data"
	hdf5        Format = "an HDF5 file"
	gguf        Format = "a GGUF file"
	text        Format = "plain text"
)

// PrefixSize is how much of a file's start [Identify] can use.
const PrefixSize = 512

// NPYMagic begins every .npy file.
const NPYMagic = "\x93NUMPY"

const unpickle = "reading it would run its code, so save it again from Python with safetensors or numpy.save"

var advice = map[Format]string{
	TorchZip:   unpickle,
	pickle:     unpickle,
	lfsPointer: `fetch the real file with "git lfs pull"`,
	html:       "download the raw file rather than the page about it",
	gzip:       "decompress it first",
}

// Identify names the format of the file that begins with prefix.
func Identify(prefix []byte) Format {
	begins := func(magic string) bool { return bytes.HasPrefix(prefix, []byte(magic)) }
	switch {
	case begins(NPYMagic):
		return NPY
	case begins("PK\x03\x04"), begins("PK\x05\x06"):
		return identifyZip(prefix)
	case len(prefix) > 8 && binary.LittleEndian.Uint64(prefix) < 1<<32 &&
		bytes.HasPrefix(bytes.TrimSpace(prefix[8:]), []byte("{")):
		return Safetensors
	case len(prefix) > 1 && prefix[0] == 0x80 && 2 <= prefix[1] && prefix[1] <= 5,
		begins("cnumpy"), begins("(dp"), begins("(lp"):
		return pickle
	case begins("\x1f\x8b"):
		return gzip
	case begins("\x89HDF"):
		return hdf5
	case begins("GGUF"):
		return gguf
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
var ErrEmpty = fmt.Errorf("the file is empty (%w)", io.EOF)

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
