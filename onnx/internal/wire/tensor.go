package wire

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/files/tensorio"
)

// SmallTensor is the most elements of a tensor that is never handed to a [Sink].
// It covers shapes, axes, paddings and scalars, which the host needs.
const SmallTensor = 32

// A Tensor is a TensorProto. If Weft has its type and rank, then its elements are in
// Data or External, or have gone to the Sink.
type Tensor struct {
	Name     string
	Type     ElementType
	Shape    []int
	Data     []byte // little-endian, in row-major order
	External *External
}

// An External says where a tensor's elements lie in another file.
type External struct {
	Location string
	Offset   int64
}

// A Sink takes the elements of a tensor from the start of data, in the form of [Tensor.Data].
type Sink func(t *Tensor, data *tensorio.Stream) error

// Bytes returns the size of t's elements, or -1 if Weft cannot hold t.
func (t *Tensor) Bytes() int64 {
	if t.Type.DType() == 0 || layout.Check(t.Shape) != nil {
		return -1
	}
	dense := layout.Dense(t.Shape...)
	return int64(dense.Len()) * int64(t.Type.DType().Size())
}

// IsSmall reports whether t has at most [SmallTensor] elements.
func (t *Tensor) IsSmall() bool { return t.Bytes() <= int64(SmallTensor*t.Type.DType().Size()) }

// A tensorParser holds what the fields of a TensorProto have said so far.
type tensorParser struct {
	*parser
	*Tensor
	integers   []byte // the varints of int32_data and its kin, since their width may come later
	entries    map[string]string
	isExternal bool
	streamed   bool
}

func (p *parser) tensor() *Tensor {
	t := tensorParser{parser: p, Tensor: record[Tensor](p)}
	for field := range p.message() {
		t.field(field)
	}
	if err := t.finish(); err != nil {
		p.fail(fmt.Errorf("tensor %q: %w", t.Name, err))
	}
	return t.Tensor
}

func (t *tensorParser) field(field protowire.Number) {
	if t.streamed && slices.Contains([]protowire.Number{1, 2, 4, 5, 7, 9, 10, 11}, field) {
		t.corrupt("tensor %q goes on after its data", t.Name)
	}
	switch field {
	case 1:
		t.Shape = t.appendInts(t.Shape)
	case 2:
		t.Type = ElementType(t.int())
	case 4, 9, 10: // float_data, raw_data and double_data
		t.rawData()
	case 5, 7, 11: // int32_data, int64_data and uint64_data
		t.repeated(protowire.VarintType, func() { t.integers = protowire.AppendVarint(t.integers, t.varint()) })
	case 8:
		t.Name = t.text()
	case 13:
		if t.entries == nil {
			t.entries = map[string]string{}
		}
		key, value := t.entry()
		t.entries[key] = value
	case 14:
		t.isExternal = t.int() == 1
	}
}

// rawData reads a field that holds elements as they lie in memory.
func (t *tensorParser) rawData() {
	switch t.fieldType {
	case protowire.Fixed32Type:
		t.expect(t.fieldType)
		t.Data = binary.LittleEndian.AppendUint32(t.Data, t.fixed32())
		return
	case protowire.Fixed64Type:
		t.expect(t.fieldType)
		t.Data = binary.LittleEndian.AppendUint64(t.Data, t.fixed64())
		return
	}
	length := t.length()
	switch {
	case t.err != nil:
	case t.Type != 0 && t.Type.DType() == 0:
		t.model.WeightBytes += length
		t.skip(length)
	case t.IsSmall() || length != t.Bytes() || len(t.Data) > 0:
		t.Data = append(t.Data, t.exactly(length)...)
	case t.sink == nil:
		t.streamed = true
		t.skip(length)
	default:
		t.streamed = true
		if err := t.sink(t.Tensor, tensorio.SizedStream(t.r, t.left())); err != nil {
			t.fail(fmt.Errorf("tensor %q: %w", t.Name, err))
		}
		t.position += length
	}
}

// finish checks that the data fills the shape.
func (t *tensorParser) finish() error {
	if _, err := tensorio.Count(t.Shape); err != nil || t.Bytes() < 0 {
		return err
	}
	t.model.WeightBytes += t.Bytes()
	if t.streamed {
		return nil
	}
	if t.isExternal {
		return t.locate()
	}
	for size := t.Type.DType().Size(); len(t.integers) > 0; {
		v, n := protowire.ConsumeVarint(t.integers)
		t.integers = t.integers[n:]
		t.Data = binary.LittleEndian.AppendUint64(t.Data, v)[:len(t.Data)+size]
	}
	return t.checkLength(int64(len(t.Data)))
}

func (t *tensorParser) checkLength(length int64) error {
	if length != t.Bytes() {
		return fmt.Errorf("it has %d bytes of data, and %v of shape %v takes %d", length, t.Type, t.Shape, t.Bytes())
	}
	return nil
}

func (t *tensorParser) locate() error {
	t.External = &External{Location: t.entries["location"]}
	length := t.Bytes()
	for key, number := range map[string]*int64{"offset": &t.External.Offset, "length": &length} {
		if text, given := t.entries[key]; given {
			v, err := strconv.ParseUint(text, 10, 63)
			if err != nil {
				return fmt.Errorf("the %s of its external data is %q", key, text)
			}
			*number = int64(v)
		}
	}
	return t.checkLength(length)
}
