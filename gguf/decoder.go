package gguf

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weftgpu/weft/internal/files/tensorio"
)

// A valueType is the format's number for the type of a metadata value.
type valueType uint32

const (
	typeUint8 valueType = iota
	typeInt8
	typeUint16
	typeInt16
	typeUint32
	typeInt32
	typeFloat32
	typeBool
	typeString
	typeArray
	typeUint64
	typeInt64
	typeFloat64
)

// The least bytes that a string and an array take: a length, and a type before an array's.
const (
	stringPrefix = 8
	arrayPrefix  = 12
)

const bufferSize = 32 << 10

// A decoder reads the values of a header. After its first error it returns zeros.
type decoder struct {
	file     io.ReaderAt
	size, at int64
	buffer   *bufio.Reader
	err      error
}

func newDecoder(file io.ReaderAt, size int64) *decoder {
	return &decoder{file: file, size: size, buffer: bufio.NewReaderSize(io.NewSectionReader(file, 0, size), bufferSize)}
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) invalid(format string, args ...any) {
	d.fail(fmt.Errorf("the header is invalid: "+format, args...))
}

func (d *decoder) seek(at int64) {
	d.at = at
	d.buffer.Reset(io.NewSectionReader(d.file, at, d.size-at))
}

// holds reports whether count items of a size can follow. It precedes every allocation.
func (d *decoder) holds(count uint64, size int) bool {
	switch end := d.at + int64(min(count, maxHeader))*int64(size); {
	case d.err != nil:
	case end > maxHeader:
		d.fail(fmt.Errorf("the header claims more than the limit of %d bytes", maxHeader))
	case end > d.size:
		d.fail(tensorio.Truncated("its header, or more", end, d.size))
	}
	return d.err == nil
}

// next returns the next n bytes, at most bufferSize, which are good until the next call.
func (d *decoder) next(n int) []byte {
	if !d.holds(1, n) {
		return nil
	}
	data, err := d.buffer.Peek(n)
	if errors.Is(err, io.EOF) { // the file is shorter than its caller said
		err = tensorio.Truncated("its header, or more", d.at+int64(n), d.at+int64(len(data)))
	}
	if err != nil {
		d.fail(err)
		return nil
	}
	_, _ = d.buffer.Discard(n) // it is buffered
	d.at += int64(n)
	return data
}

func (d *decoder) uint32() uint32 {
	if data := d.next(4); data != nil {
		return binary.LittleEndian.Uint32(data)
	}
	return 0
}

func (d *decoder) uint64() uint64 {
	if data := d.next(8); data != nil {
		return binary.LittleEndian.Uint64(data)
	}
	return 0
}

// length reads a count of items that take at least size bytes each.
func (d *decoder) length(size int) int {
	if n := d.uint64(); d.holds(n, size) {
		return int(n)
	}
	return 0
}

func (d *decoder) copy(to io.Writer, n int) {
	for ; n > 0 && d.err == nil; n -= bufferSize {
		_, _ = to.Write(d.next(min(n, bufferSize))) // the writers are in memory
	}
}

func (d *decoder) string() string {
	var text strings.Builder
	n := d.length(1)
	text.Grow(n)
	d.copy(&text, n)
	return text.String()
}

// value reads a value that lies within depth arrays.
func (d *decoder) value(t valueType, depth int) any {
	switch t {
	case typeString:
		return d.string()
	case typeArray:
		return d.array(depth + 1)
	}
	return d.numbers(t, false)
}

func (d *decoder) array(depth int) any {
	if depth > maxDepth {
		d.invalid("arrays are nested more than %d deep", maxDepth)
	}
	switch t := valueType(d.uint32()); t {
	case typeString:
		return d.strings()
	case typeArray:
		arrays := []any{}
		for n := d.length(arrayPrefix); len(arrays) < n && d.err == nil; {
			arrays = append(arrays, d.array(depth+1))
		}
		return arrays
	default:
		return d.numbers(t, true)
	}
}

// strings reads its array twice, first to measure it, and so leaves no garbage.
func (d *decoder) strings() Strings {
	n := d.length(stringPrefix)
	start := d.at
	for i := 0; i < n && d.err == nil; i++ {
		d.copy(io.Discard, d.length(1))
	}
	if n == 0 || d.err != nil {
		return Strings{}
	}
	var text strings.Builder
	text.Grow(int(d.at-start) - n*stringPrefix)
	d.seek(start)
	ends := make([]uint32, n)
	for i := range ends {
		d.copy(&text, d.length(1))
		ends[i] = uint32(text.Len())
	}
	return Strings{text.String(), ends}
}

func (d *decoder) numbers(t valueType, array bool) any {
	switch t {
	case typeUint8:
		return decodeNumbers[uint8](d, array)
	case typeInt8:
		return decodeNumbers[int8](d, array)
	case typeUint16:
		return decodeNumbers[uint16](d, array)
	case typeInt16:
		return decodeNumbers[int16](d, array)
	case typeUint32:
		return decodeNumbers[uint32](d, array)
	case typeInt32:
		return decodeNumbers[int32](d, array)
	case typeUint64:
		return decodeNumbers[uint64](d, array)
	case typeInt64:
		return decodeNumbers[int64](d, array)
	case typeFloat32:
		return decodeNumbers[float32](d, array)
	case typeFloat64:
		return decodeNumbers[float64](d, array)
	case typeBool:
		return decodeNumbers[bool](d, array)
	}
	d.invalid("a value has the unknown type %d", t)
	return nil
}

// decodeNumbers returns a T, or for an array a []T.
func decodeNumbers[T any](d *decoder, array bool) any {
	size, n := binary.Size(*new(T)), 1
	if array {
		n = d.length(size)
	}
	values := make([]T, n)
	for chunk := range slices.Chunk(values, bufferSize/size) {
		_, _ = binary.Decode(d.next(len(chunk)*size), binary.LittleEndian, chunk) // it fails only if d has
	}
	if array {
		return values
	}
	return values[0]
}
