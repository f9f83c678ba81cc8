package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/files/tensorio"
)

const (
	magic     = tensorio.NPYMagic
	maxHeader = 1 << 20 // far above any header of a type that loads
	alignment = 64      // of the data, so that NumPy can map it
)

type header struct {
	descr   descr
	fortran bool
	shape   []int
	count   int // of elements
}

func readHeader(s *tensorio.Stream) (*header, error) {
	prefix, err := tensorio.Prefix(s, len(magic))
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(magic, string(prefix)) {
		return nil, tensorio.Mistaken(tensorio.NPY, prefix, s)
	}
	size, err := readHeaderSize(s)
	if err != nil {
		return nil, err
	}
	text, err := tensorio.Exactly(s, size, "its header")
	if err != nil {
		return nil, err
	}
	h, err := parseHeader(string(text))
	if err != nil {
		return nil, fmt.Errorf("the header is invalid: %w", err)
	}
	h.count, err = tensorio.Count(h.shape)
	return h, err
}

func readHeaderSize(s *tensorio.Stream) (int64, error) {
	version, err := tensorio.Exactly(s, 2, "its version")
	if err != nil {
		return 0, err
	}
	if version[0] < 1 || version[0] > 3 || version[1] != 0 {
		return 0, fmt.Errorf("format version %d.%d is unknown: 1.0, 2.0 and 3.0 are supported", version[0], version[1])
	}
	width := int64(4)
	if version[0] == 1 {
		width = 2
	}
	field, err := tensorio.Exactly(s, width, "its header's size")
	if err != nil {
		return 0, err
	}
	size := int64(binary.LittleEndian.Uint32(append(field, 0, 0)))
	if size > maxHeader {
		return 0, fmt.Errorf("the header claims %d bytes, above the limit of %d", size, maxHeader)
	}
	return size, nil
}

func parseHeader(text string) (*header, error) {
	literal, err := parseLiteral(text)
	if err != nil {
		return nil, err
	}
	fields, _ := literal.(map[string]any)
	h := &header{}
	switch d := fields["descr"].(type) {
	case string:
		h.descr = descr(d)
	case []any:
		h.descr = structured
	default:
		return nil, errors.New("descr is missing or names no type")
	}
	var ok bool
	if h.fortran, ok = fields["fortran_order"].(bool); !ok {
		return nil, errors.New("fortran_order is missing or is neither True nor False")
	}
	if h.shape, ok = integers(fields["shape"]); !ok {
		return nil, errors.New("shape is missing or is not a tuple of integers")
	}
	return h, nil
}

func integers(v any) ([]int, bool) {
	list, ok := v.([]any)
	ints := make([]int, len(list))
	for i := 0; ok && i < len(list); i++ {
		ints[i], ok = list[i].(int)
	}
	return ints, ok
}

// encodeHeader returns all that precedes the data of a version 1.0 file.
func encodeHeader(dt dtype.DType, shape []int) []byte {
	dims := make([]string, len(shape))
	for i, d := range shape {
		dims[i] = strconv.Itoa(d)
	}
	tuple := strings.Join(dims, ", ")
	if len(shape) == 1 {
		tuple += ","
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descrOf(dt), tuple)
	const overhead = len(magic) + 2 + 2 + len("\n")
	text += strings.Repeat(" ", -(overhead+len(text))&(alignment-1)) + "\n"
	start := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text)))
	return append(start, text...)
}
