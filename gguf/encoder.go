package gguf

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"

	"github.com/weftgpu/weft/internal/files/tensorio"
)

// An encoder gathers the bytes of a header.
type encoder []byte

func (e *encoder) uint32(n uint32) { *e = binary.LittleEndian.AppendUint32(*e, n) }
func (e *encoder) uint64(n uint64) { *e = binary.LittleEndian.AppendUint64(*e, n) }

func (e *encoder) string(s string) {
	e.uint64(uint64(len(s)))
	*e = append(*e, s...)
}

// encodeHeader returns all that precedes the data and its padding.
func encodeHeader(metadata Metadata, tensors []Source, alignment int64) ([]byte, error) {
	if len(tensors) > maxTensors || len(metadata) > maxKeys {
		return nil, fmt.Errorf("%d tensors and %d keys are above the limit of %d or %d", len(tensors), len(metadata), maxTensors, maxKeys)
	}
	e := encoder(tensorio.GGUFMagic)
	e.uint32(version)
	e.uint64(uint64(len(tensors)))
	e.uint64(uint64(len(metadata)))
	if err := e.metadata(metadata); err != nil {
		return nil, err
	}
	if err := e.tensors(tensors, alignment); err != nil {
		return nil, err
	}
	if len(e) > maxHeader {
		return nil, fmt.Errorf("the header would take %d bytes, above the limit of %d", len(e), maxHeader)
	}
	return e, nil
}

func (e *encoder) metadata(m Metadata) error {
	seen := map[string]bool{}
	for _, entry := range m {
		if entry.Key == "" || seen[entry.Key] {
			return fmt.Errorf("the key %q is empty or appears twice", entry.Key)
		}
		seen[entry.Key] = true
		e.string(entry.Key)
		if err := e.value(entry.Value); err != nil {
			return fmt.Errorf("the key %q: %w", entry.Key, err)
		}
	}
	return nil
}

func (e *encoder) tensors(tensors []Source, alignment int64) error {
	var offset int64
	seen := map[string]bool{}
	for _, t := range tensors {
		size, err := t.size()
		if err != nil {
			return fmt.Errorf("tensor %q: %w", t.Name, err)
		}
		if seen[t.Name] {
			return fmt.Errorf("tensor %q appears twice", t.Name)
		}
		seen[t.Name] = true
		e.string(t.Name)
		e.uint32(uint32(len(t.Shape)))
		for _, n := range slices.Backward(t.Shape) {
			e.uint64(uint64(n))
		}
		e.uint32(uint32(t.Type))
		e.uint64(uint64(offset))
		offset += size + padding(size, alignment)
	}
	return nil
}

// value appends a value after its type.
func (e *encoder) value(value any) error {
	if s, ok := value.(string); ok {
		e.uint32(uint32(typeString))
		e.string(s)
		return nil
	}
	if t, ok := numberType(reflect.TypeOf(value)); ok {
		e.uint32(uint32(t))
		return e.numbers(value)
	}
	e.uint32(uint32(typeArray))
	return e.array(value, 1)
}

func (e *encoder) array(value any, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("arrays are nested more than %d deep", maxDepth)
	}
	switch v := value.(type) {
	case []string:
		return e.array(packStrings(v), depth)
	case Strings:
		e.arrayPrefix(typeString, v.Len())
		for _, s := range v.All() {
			e.string(s)
		}
		return nil
	case []any:
		e.arrayPrefix(typeArray, len(v))
		for _, inner := range v {
			if err := e.array(inner, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	if v := reflect.ValueOf(value); v.Kind() == reflect.Slice {
		if t, ok := numberType(v.Type().Elem()); ok {
			e.arrayPrefix(t, v.Len())
			return e.numbers(value)
		}
	}
	return fmt.Errorf("a value of type %T cannot be stored here: an integer must state its size, and a []any must hold arrays", value)
}

func (e *encoder) arrayPrefix(element valueType, n int) {
	e.uint32(uint32(element))
	e.uint64(uint64(n))
}

func (e *encoder) numbers(value any) (err error) {
	*e, err = binary.Append(*e, binary.LittleEndian, value)
	return err
}

var numberTypes = map[reflect.Kind]valueType{
	reflect.Uint8: typeUint8, reflect.Uint16: typeUint16, reflect.Uint32: typeUint32, reflect.Uint64: typeUint64,
	reflect.Int8: typeInt8, reflect.Int16: typeInt16, reflect.Int32: typeInt32, reflect.Int64: typeInt64,
	reflect.Float32: typeFloat32, reflect.Float64: typeFloat64, reflect.Bool: typeBool,
}

func numberType(t reflect.Type) (valueType, bool) {
	if t == nil {
		return 0, false
	}
	number, ok := numberTypes[t.Kind()]
	return number, ok
}
