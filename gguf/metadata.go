package gguf

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
)

// ErrNotFound matches the error for a key or a tensor that a file lacks.
var ErrNotFound = errors.New("not found")

// Metadata lists a file's keys and values, in their stored order.
type Metadata []Entry

// An Entry is a key, such as "general.architecture", and its value.
type Entry struct {
	Key string

	// Value is a string, a bool, a float32 or float64, or an integer type that
	// states its size. An array is a slice of one of those, except that an array
	// of strings is read as [Strings], and an array of arrays is a []any.
	Value any
}

func (m Metadata) index(key string) int {
	return slices.IndexFunc(m, func(e Entry) bool { return e.Key == key })
}

// Value returns the value of a key as it is stored, or nil if there is none.
func (m Metadata) Value(key string) any {
	if i := m.index(key); i >= 0 {
		return m[i].Value
	}
	return nil
}

// Set replaces the value of a key, or adds the key at the end.
func (m *Metadata) Set(key string, value any) {
	if i := m.index(key); i >= 0 {
		(*m)[i].Value = value
		return
	}
	*m = append(*m, Entry{key, value})
}

// String returns the value of a key that holds a string. Like the other getters,
// it fails for a value of another type, and with [ErrNotFound] for a missing key.
func (m Metadata) String(key string) (string, error) { return lookup[string](m, key, "a string") }

// Bool returns the value of a key that holds a bool.
func (m Metadata) Bool(key string) (bool, error) { return lookup[bool](m, key, "a bool") }

// Int returns the value of a key that holds an integer of any size.
func (m Metadata) Int(key string) (int, error) {
	value := m.Value(key)
	if n, ok := asInt(value); ok {
		return n, nil
	}
	if n, ok := value.(uint64); ok {
		return 0, wrap(fmt.Errorf("the key %q holds %d, which is too large for an int", key, n))
	}
	return 0, m.mismatch(key, "an integer")
}

// Float returns the value of a key that holds a float or an integer.
func (m Metadata) Float(key string) (float64, error) {
	switch v := m.Value(key).(type) {
	case float32:
		return float64(v), nil
	case float64:
		return v, nil
	case uint64:
		return float64(v), nil
	default:
		if n, ok := asInt(v); ok {
			return float64(n), nil
		}
	}
	return 0, m.mismatch(key, "a number")
}

// Strings returns the value of a key that holds an array of strings.
func (m Metadata) Strings(key string) (Strings, error) {
	if list, ok := m.Value(key).([]string); ok {
		return packStrings(list), nil
	}
	return lookup[Strings](m, key, "an array of strings")
}

func lookup[T any](m Metadata, key, want string) (T, error) {
	v, ok := m.Value(key).(T)
	if !ok {
		return v, m.mismatch(key, want)
	}
	return v, nil
}

func (m Metadata) mismatch(key, want string) error {
	v := m.Value(key)
	if v == nil {
		return wrap(engine.Errorf(ErrNotFound, "the metadata has no key %q", key))
	}
	return wrap(fmt.Errorf("the key %q holds a value of type %T, which is not %s", key, v, want))
}

func asInt(value any) (int, bool) {
	switch v := value.(type) {
	case int: // which no file has, but a caller may set
		return v, true
	case uint8:
		return int(v), true
	case int8:
		return int(v), true
	case uint16:
		return int(v), true
	case int16:
		return int(v), true
	case uint32:
		return int(v), uint64(v) <= math.MaxInt
	case int32:
		return int(v), true
	case uint64:
		return int(v), v <= math.MaxInt
	case int64:
		return int(v), int64(int(v)) == v
	}
	return 0, false
}

// Strings is an immutable array of strings. It takes less memory than the array
// does in its file, and a vocabulary's worth is no work for the garbage collector.
type Strings struct {
	text string
	ends []uint32
}

func packStrings(list []string) Strings {
	var text []byte
	ends := make([]uint32, len(list))
	for i, s := range list {
		text = append(text, s...)
		ends[i] = uint32(len(text))
	}
	return Strings{string(text), ends}
}

// Len returns the number of strings.
func (s Strings) Len() int { return len(s.ends) }

// At returns string i, which shares the array's memory. It panics if i is out of range, as indexing does.
func (s Strings) At(i int) string {
	if i == 0 {
		return s.text[:s.ends[0]]
	}
	return s.text[s.ends[i-1]:s.ends[i]]
}

// All yields each index and string in order.
func (s Strings) All() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := range s.ends {
			if !yield(i, s.At(i)) {
				return
			}
		}
	}
}
