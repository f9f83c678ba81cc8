package gguf

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/internal/files/tensorio"
)

const (
	version          = 3 // 2 differs only in having no big-endian form
	alignmentKey     = "general.alignment"
	defaultAlignment = 32
)

// Limits, far above what any model needs.
const (
	maxHeader  = 100_000_000 // bytes, as for safetensors
	maxKeys    = 1 << 16
	maxTensors = 1 << 20
	maxDepth   = 8 // of arrays in arrays
)

// TensorInfo describes a stored tensor.
type TensorInfo struct {
	Name  string
	Type  Type
	Shape []int // outermost axis first
	Bytes int64 // 0 if the type is unknown
}

// A placed tensor has its place in a file.
type placed struct {
	TensorInfo
	file   io.ReaderAt
	offset int64
}

// A header is what a whole file, or one part of a split file, says of itself.
type header struct {
	metadata Metadata
	tensors  []placed
}

// readHeader returns a header whose tensors are sure to lie within the file, with no overlap.
func readHeader(file io.ReaderAt, size int64) (*header, error) {
	d := newDecoder(file, size)
	if err := checkMagic(io.NewSectionReader(file, 0, size)); err != nil {
		return nil, err
	}
	d.next(len(tensorio.GGUFMagic))
	d.fail(checkVersion(d.uint32()))
	tensors, keys := d.uint64(), d.uint64()
	if tensors > maxTensors || keys > maxKeys {
		d.fail(fmt.Errorf("the header claims %d tensors and %d keys, above the limit of %d or %d", tensors, keys, maxTensors, maxKeys))
	}
	h := &header{metadata: d.metadata(int(keys))}
	h.tensors = d.tensors(int(tensors))
	if d.err != nil {
		return nil, d.err
	}
	alignment, err := h.metadata.alignment()
	if err != nil {
		return nil, fmt.Errorf("the header is invalid: %w", err)
	}
	end, err := h.extent(alignment)
	if err != nil {
		return nil, fmt.Errorf("the header is inconsistent: %w", err)
	}
	start := d.at + padding(d.at, alignment)
	if found := max(size-start, 0); found < end {
		return nil, tensorio.Truncated("data", end, found)
	}
	for i := range h.tensors {
		h.tensors[i].offset += start
	}
	return h, nil
}

func checkMagic(r io.Reader) error {
	prefix, err := tensorio.Prefix(r, len(tensorio.GGUFMagic))
	if err == nil && string(prefix) != tensorio.GGUFMagic[:len(prefix)] {
		return tensorio.Mistaken(tensorio.GGUF, prefix, r)
	}
	return err
}

func checkVersion(v uint32) error {
	switch {
	case v == 2, v == version:
		return nil
	case bits.ReverseBytes32(v) == version:
		return errors.New("the file is big-endian: convert it with gguf-convert-endian, from Python's gguf")
	}
	return fmt.Errorf("the file has version %d of the format, and only 2 and 3 are supported", v)
}

func (d *decoder) metadata(count int) Metadata {
	var m Metadata
	seen := map[string]bool{}
	for len(m) < count && d.err == nil {
		key := d.string()
		if seen[key] {
			d.invalid("the key %.100q appears twice", key)
		}
		seen[key] = true
		m = append(m, Entry{key, d.value(valueType(d.uint32()), 0)})
	}
	return m
}

func (d *decoder) tensors(count int) []placed {
	var tensors []placed
	for len(tensors) < count && d.err == nil {
		t := placed{TensorInfo: TensorInfo{Name: d.string()}, file: d.file}
		rank := d.uint32()
		if rank > layout.MaxRank {
			d.invalid("tensor %.100q has %d axes, above the limit of %d", t.Name, rank, layout.MaxRank)
			break
		}
		t.Shape = make([]int, rank)
		for i := range slices.Backward(t.Shape) {
			t.Shape[i] = int(min(d.uint64(), math.MaxInt))
		}
		t.Type = Type(d.uint32())
		t.offset = int64(min(d.uint64(), 1<<62)) // past the end of any file, and safe to add to
		var err error
		if t.Bytes, err = t.Type.size(t.Shape); err != nil {
			d.invalid("tensor %.100q: %v", t.Name, err)
		}
		tensors = append(tensors, t)
	}
	return tensors
}

// extent returns the size of the data, whose tensors may come in any order.
func (h *header) extent(alignment int64) (int64, error) {
	byOffset := slices.SortedFunc(slices.Values(h.tensors), func(a, b placed) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.Bytes, b.Bytes))
	})
	var end int64
	for i, t := range byOffset {
		switch {
		case t.offset%alignment != 0:
			return 0, fmt.Errorf("tensor %.100q is at offset %d, which is no multiple of the alignment %d", t.Name, t.offset, alignment)
		case t.offset < end:
			return 0, fmt.Errorf("tensors %.100q and %.100q overlap", byOffset[i-1].Name, t.Name)
		}
		end = t.offset + t.Bytes
	}
	return end, nil
}

// alignment returns the number that the offset of every tensor is a multiple of.
func (m Metadata) alignment() (int64, error) {
	value := m.Value(alignmentKey)
	if value == nil {
		return defaultAlignment, nil
	}
	if n, ok := value.(uint32); ok && bits.OnesCount32(n) == 1 {
		return int64(n), nil
	}
	return 0, fmt.Errorf("%s must be a uint32 that is a power of two", alignmentKey)
}

// padding returns the distance from an offset to the next multiple of alignment, a power of two.
func padding(offset, alignment int64) int64 { return -offset & (alignment - 1) }
