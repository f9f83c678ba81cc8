package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/files/tensorio"
)

const (
	sizeField   = 8           // bytes that give the header's size
	maxHeader   = 100_000_000 // the reference implementation's limit
	metadataKey = "__metadata__"
)

// A Header lists what a file, or all the shards of a model, hold.
type Header struct {
	Tensors  []Info // in their stored order
	Metadata map[string]string
}

// Info describes a stored tensor.
type Info struct {
	Name  string
	Type  string      // the format's name for the stored elements, such as "I16"
	DType dtype.DType // what the tensor loads as, or 0 if it cannot be loaded
	Shape []int
	Bytes int64

	offset int64
}

// An entry is a tensor as the header's JSON spells it.
type entry struct {
	Type    string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
}

// readHeader reads up to the data, which the tensors are sure to cover in
// order, with no gap or overlap.
func readHeader(s *tensorio.Stream) (*Header, error) {
	text, err := readHeaderText(s)
	if err != nil {
		return nil, err
	}
	h, err := parseHeader(text)
	if err != nil {
		return nil, fmt.Errorf("the header is invalid: %w", err)
	}
	size, err := h.arrange()
	if err != nil {
		return nil, fmt.Errorf("the header is inconsistent: %w", err)
	}
	if left, known := s.Left(); known && left > size {
		return nil, fmt.Errorf("the header is inconsistent: it accounts for %d bytes of data, but %d follow", size, left)
	}
	return h, s.Need(size, "data")
}

func readHeaderText(s *tensorio.Stream) ([]byte, error) {
	// The format has no magic number but the first byte of its JSON.
	prefix, err := tensorio.Prefix(s, sizeField+1)
	if err != nil {
		return nil, err
	}
	if len(prefix) <= sizeField {
		return nil, tensorio.Truncated("its start", sizeField+1, int64(len(prefix)))
	}
	size, first := binary.LittleEndian.Uint64(prefix), prefix[sizeField:]
	switch {
	case size == 0 || size > math.MaxUint32 || !bytes.ContainsAny(first, "{ \t\r\n"):
		return nil, tensorio.Mistaken(tensorio.Safetensors, prefix, s)
	case size > maxHeader:
		return nil, fmt.Errorf("the header claims %d bytes, above the limit of %d", size, maxHeader)
	}
	return tensorio.Exactly(io.MultiReader(bytes.NewReader(first), s), int64(size), "its header")
}

// parseHeader walks the JSON object by hand, since a map would hide a repeated name.
func parseHeader(text []byte) (*Header, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8")
	}
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, err
	}
	d := json.NewDecoder(bytes.NewReader(text))
	if open, _ := d.Token(); open != json.Delim('{') {
		return nil, errors.New("it is not a JSON object")
	}
	h, seen := &Header{}, map[string]bool{}
	for d.More() {
		key, _ := d.Token() // the syntax is already checked
		name, _ := key.(string)
		if seen[name] {
			return nil, fmt.Errorf("%q appears twice", name)
		}
		seen[name] = true
		if err := h.parseMember(d, name); err != nil {
			return nil, err
		}
	}
	return h, nil
}

func (h *Header) parseMember(d *json.Decoder, name string) error {
	if name == metadataKey {
		if d.Decode(&h.Metadata) != nil {
			return errors.New("the metadata is not a map of strings")
		}
		return nil
	}
	var e entry
	if d.Decode(&e) != nil || e.Type == "" || e.Shape == nil || len(e.Offsets) != 2 {
		return fmt.Errorf("tensor %q needs a dtype, a shape of integers and two data_offsets", name)
	}
	if err := e.check(); err != nil {
		return fmt.Errorf("tensor %q: %w", name, err)
	}
	h.Tensors = append(h.Tensors, Info{
		Name: name, Type: e.Type, DType: encodings[e.Type].LoadsAs(e.Shape), Shape: e.Shape,
		Bytes: e.Offsets[1] - e.Offsets[0], offset: e.Offsets[0],
	})
	return nil
}

func (e *entry) check() error {
	count, err := tensorio.Count(e.Shape)
	if err != nil {
		return err
	}
	begin, end := e.Offsets[0], e.Offsets[1]
	if begin < 0 || end < begin {
		return fmt.Errorf("data_offsets %v are not a range", e.Offsets)
	}
	encoding, known := encodings[e.Type]
	if size := int64(count) * int64(encoding.Size); known && size != end-begin {
		return fmt.Errorf("%s of shape %v takes %d bytes, but its data_offsets span %d", e.Type, e.Shape, size, end-begin)
	}
	return nil
}

// arrange puts the tensors in their stored order and returns their total size.
func (h *Header) arrange() (int64, error) {
	slices.SortStableFunc(h.Tensors, func(a, b Info) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.Bytes, b.Bytes))
	})
	var end int64
	for i, t := range h.Tensors {
		switch {
		case t.offset < end:
			return 0, fmt.Errorf("tensors %q and %q overlap", h.Tensors[i-1].Name, t.Name)
		case t.offset > end:
			return 0, fmt.Errorf("there is a gap of %d bytes before tensor %q", t.offset-end, t.Name)
		}
		end += t.Bytes
	}
	return end, nil
}
