package safetensors

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/weftgpu/weft/internal/files/tensorio"
	"github.com/weftgpu/weft/tensor"
)

// Save writes the tensors, which may be any views on any devices, to w as one
// file. The metadata may be nil. The same arguments give the same bytes.
func Save(ctx context.Context, w io.Writer, tensors map[string]*tensor.Tensor, metadata map[string]string) error {
	if err := tensorio.CheckArguments(ctx, "writer", w); err != nil {
		return wrap(err)
	}
	names := slices.Sorted(maps.Keys(tensors))
	if err := checkContents(names, tensors, metadata); err != nil {
		return wrap(err)
	}
	// The format allows no gaps, so only widest-first keeps each tensor aligned.
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(tensors[b].DType().Size(), tensors[a].DType().Size())
	})
	header, err := encodeHeader(names, tensors, metadata)
	if err != nil {
		return wrap(err)
	}
	if _, err := w.Write(header); err != nil {
		return wrap(err)
	}
	for _, name := range names {
		if err := tensorio.Write(ctx, w, tensors[name]); err != nil {
			return wrap(fmt.Errorf("tensor %q: %w", name, err))
		}
	}
	return nil
}

// checkContents refuses failed tensors, and text that JSON would alter.
func checkContents(names []string, tensors map[string]*tensor.Tensor, metadata map[string]string) error {
	for _, name := range names {
		if name == metadataKey || !utf8.ValidString(name) {
			return fmt.Errorf("the name %q is reserved or is not UTF-8", name)
		}
		if err := tensors[name].Err(); err != nil {
			return fmt.Errorf("tensor %q: %w", name, err)
		}
	}
	for key, value := range metadata {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return fmt.Errorf("the metadata %q is not UTF-8", key)
		}
	}
	return nil
}

// encodeHeader returns all that precedes the data.
func encodeHeader(names []string, tensors map[string]*tensor.Tensor, metadata map[string]string) ([]byte, error) {
	members := map[string]any{}
	if len(metadata) > 0 {
		members[metadataKey] = metadata
	}
	var offset int64
	for _, name := range names {
		t := tensors[name]
		end := offset + int64(t.Len())*int64(t.DType().Size())
		shape := append([]int{}, t.Shape()...) // never nil, which would be null
		members[name] = entry{Type: typeNames[t.DType()], Shape: shape, Offsets: []int64{offset, end}}
		offset = end
	}
	text, err := json.Marshal(members)
	if err != nil {
		return nil, err
	}
	for len(text)%8 != 0 {
		text = append(text, ' ')
	}
	if len(text) > maxHeader {
		return nil, fmt.Errorf("the header would take %d bytes, above the limit of %d", len(text), maxHeader)
	}
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...), nil
}
