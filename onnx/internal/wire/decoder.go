package wire

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weftgpu/weft/internal/files/tensorio"
)

// A decoder reads the fields of nested messages as they arrive. Its first error sticks, and
// ends every loop over fields, so the functions that parse messages need no checks.
type decoder struct {
	ctx    context.Context
	stream *tensorio.Stream
	r      *bufio.Reader // of stream
	err    error

	position int64
	end      int64 // of the innermost message

	fieldType protowire.Type // of the field whose tag was read last
	pending   bool           // whether that field's value is still to be read
}

const wholeFile = math.MaxInt64

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) corrupt(format string, args ...any) {
	d.fail(fmt.Errorf("the model is corrupt at byte %d: %s", d.position, fmt.Sprintf(format, args...)))
}

// message yields the number of each field of the message that is the current field's
// value. It skips the fields that the loop's body does not read.
func (d *decoder) message() iter.Seq[protowire.Number] {
	return func(yield func(protowire.Number) bool) { d.within(func() { d.fields(yield) }) }
}

// within calls read with the end set to that of the current, length-delimited field.
func (d *decoder) within(read func()) {
	length, outer := d.length(), d.end
	d.end = d.position + length
	read()
	d.end = outer
}

func (d *decoder) fields(yield func(protowire.Number) bool) {
	for d.more() {
		number, fieldType := protowire.DecodeTag(d.varint())
		if !number.IsValid() {
			d.corrupt("a field has the number %d", number)
		}
		d.fieldType, d.pending = fieldType, true
		if d.err != nil || !yield(number) {
			return
		}
		if d.pending {
			d.skipValue()
		}
	}
}

// more reports whether the innermost message has bytes left.
func (d *decoder) more() bool {
	if d.err == nil && d.end == wholeFile {
		if _, err := d.r.Peek(1); errors.Is(err, io.EOF) {
			return false
		}
	}
	return d.err == nil && d.position < d.end
}

// expect begins to read the value of the current field, which must have a given type.
func (d *decoder) expect(want protowire.Type) {
	if d.pending = false; d.fieldType != want {
		d.corrupt("a field has wire type %d in place of %d", d.fieldType, want)
	}
}

// peek returns the next n bytes, or as many as the message has. It is for small n.
func (d *decoder) peek(n int) []byte {
	if d.err != nil {
		return nil
	}
	data, err := d.r.Peek(int(min(int64(n), d.end-d.position)))
	if err != nil && !errors.Is(err, io.EOF) {
		d.fail(err)
	}
	return data
}

// consume passes over a number that protowire found to take n bytes, or failed to parse.
func (d *decoder) consume(n int, peeked []byte) {
	switch {
	case n >= 0:
		d.skip(int64(n))
	case len(peeked) < binary.MaxVarintLen64 && d.position+int64(len(peeked)) < d.end:
		d.fail(fmt.Errorf("the file is truncated at byte %d: %w", d.position+int64(len(peeked)), io.ErrUnexpectedEOF))
	default:
		d.corrupt("a number is too long")
	}
}

func (d *decoder) varint() uint64 {
	data := d.peek(binary.MaxVarintLen64)
	v, n := protowire.ConsumeVarint(data)
	d.consume(n, data)
	return v
}

func (d *decoder) fixed32() uint32 {
	data := d.peek(4)
	v, n := protowire.ConsumeFixed32(data)
	d.consume(n, data)
	return v
}

func (d *decoder) fixed64() uint64 {
	data := d.peek(8)
	v, n := protowire.ConsumeFixed64(data)
	d.consume(n, data)
	return v
}

// length reads the length of the current field, and checks that there is room for it.
func (d *decoder) length() int64 {
	d.expect(protowire.BytesType)
	length := d.varint()
	if length >= wholeFile/2 || int64(length) > d.end-d.position {
		d.corrupt("a field of %d bytes is longer than its message", length)
	}
	if left := d.left(); left >= 0 && int64(length) > left {
		d.fail(tensorio.Truncated("the model", d.position+int64(length), d.position+left))
	}
	if d.err != nil {
		return 0
	}
	return int64(length)
}

// left returns the number of unread bytes in the file, or -1 if that is not known.
func (d *decoder) left() int64 {
	if n, known := d.stream.Left(); known {
		return n + int64(d.r.Buffered())
	}
	return -1
}

func (d *decoder) skip(n int64) {
	buffered, _ := d.r.Discard(int(min(n, int64(d.r.Buffered())))) // which cannot fail
	if rest := n - int64(buffered); rest > 0 {
		d.fail(d.stream.Skip(d.ctx, rest, "a field"))
	}
	d.position += n
}

func (d *decoder) skipValue() {
	switch d.pending = false; d.fieldType {
	case protowire.VarintType:
		d.varint()
	case protowire.Fixed32Type:
		d.fixed32()
	case protowire.Fixed64Type:
		d.fixed64()
	default:
		d.skip(d.length())
	}
}

// exactly reads n bytes, into memory that grows only as they arrive.
func (d *decoder) exactly(n int64) []byte {
	if n <= int64(d.r.Buffered()) {
		data := append([]byte(nil), d.peek(int(n))...)
		d.skip(n)
		return data
	}
	data, err := tensorio.Exactly(d.r, n, "a field")
	d.position += n
	d.fail(err)
	return data
}

func (d *decoder) text() string { return string(d.exactly(d.length())) }

func (d *decoder) int() int {
	d.expect(protowire.VarintType)
	return int(d.varint())
}

// repeated calls read for each number in the current field, which may be packed or hold just one.
func (d *decoder) repeated(single protowire.Type, read func()) {
	if d.fieldType != protowire.BytesType {
		d.expect(single)
		read()
		return
	}
	d.within(func() {
		for d.more() {
			read()
		}
	})
}

func (d *decoder) appendInts(list []int) []int {
	d.repeated(protowire.VarintType, func() { list = append(list, int(d.varint())) })
	return list
}

func (d *decoder) appendFloats(list []float32) []float32 {
	d.repeated(protowire.Fixed32Type, func() { list = append(list, math.Float32frombits(d.fixed32())) })
	return list
}
