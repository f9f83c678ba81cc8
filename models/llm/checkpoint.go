package llm

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
)

// A checkpoint is the tensors of a model's files, none of which has been read yet.
type checkpoint struct {
	tensors map[string]stored // those that have not been taken
	name    func(p part, layer int) string

	interleavesPairs bool // see family
}

// An encoding is how a tensor's values are stored: in blocks, or as floats. With neither, it cannot be loaded.
type encoding struct {
	format ops.BlockFormat
	dtype  dtype.DType
}

// rowBytes returns the size of a row of so many values.
func (e encoding) rowBytes(columns int) int {
	if e.format != 0 {
		return columns / e.format.BlockLen() * e.format.BlockBytes()
	}
	return columns * e.dtype.Size()
}

// A stored is a tensor whose bytes are still to be read, once.
type stored struct {
	encoding
	typeName string // the file's own name for the encoding
	shape    []int
	data     io.Reader
}

func (c *checkpoint) has(name string) bool {
	_, ok := c.tensors[name]
	return ok
}

// hasBias reports whether a part of a layer has a bias: its family needs one, or the checkpoint has one.
func (c *checkpoint) hasBias(f family, p part, layer int) bool {
	isNeeded := f.hasQKVBias && (p == queryPart || p == keyPart || p == valuePart)
	return isNeeded || p.isInBlock() && c.has(c.name(p, layer)+biasSuffix)
}

// take removes a tensor from the checkpoint, and checks that it is what the network needs.
func (c *checkpoint) take(name string, shape ...int) (stored, error) {
	t, ok := c.tensors[name]
	delete(c.tensors, name)
	isFloat := t.dtype == dtype.F32 || t.dtype == dtype.F16 || t.dtype == dtype.BF16
	switch {
	case !ok:
		return t, fmt.Errorf("the weights have no tensor %q: are they another model's?", name)
	case !slices.Equal(t.shape, shape):
		return t, fmt.Errorf("the tensor %q has shape %v, where the model needs %v", name, t.shape, shape)
	case !isFloat && (t.format == 0 || len(shape) != 2):
		return t, unsupported("the type %s of the tensor %q", t.typeName, name)
	}
	return t, nil
}

// checkAllTaken returns an error if a tensor is left. To pass over it would give wrong results without a word.
func (c *checkpoint) checkAllTaken() error {
	if len(c.tensors) == 0 {
		return nil
	}
	return unsupported("a model with the tensor %q", slices.Min(slices.Collect(maps.Keys(c.tensors))))
}

// joined returns the rows of two matrices of one encoding and width as one matrix.
func (t stored) joined(next stored) stored {
	t.shape, t.data = []int{t.shape[0] + next.shape[0], t.shape[1]}, io.MultiReader(t.data, next.data)
	return t
}

// deinterleaved puts the rows of each head back in Transformers' order, which has the first
// member of every pair and then the second of every pair.
func (t stored) deinterleaved(headWidth int) stored { return t.withRowsDealt(headWidth, 2) }

// interleaved is the inverse of [stored.deinterleaved].
func (t stored) interleaved(headWidth int) stored { return t.withRowsDealt(headWidth, headWidth/2) }

// withRowsDealt deals the rows of each head out to some piles, and returns those one after
// another. Each element of a vector is a row.
func (t stored) withRowsDealt(headWidth, piles int) stored {
	size, source := t.rowBytes(1), t.data
	if len(t.shape) == 2 {
		size = t.rowBytes(t.shape[1])
	}
	var head []byte
	t.data = &pieceReader{count: t.shape[0] / headWidth, write: func(_ int, w *bytes.Buffer) error {
		head = slices.Grow(head[:0], headWidth*size)[:headWidth*size]
		if _, err := io.ReadFull(source, head); err != nil {
			return err
		}
		w.Grow(len(head))
		for pile := range piles {
			for row := pile; row < headWidth; row += piles {
				w.Write(head[row*size:][:size])
			}
		}
		return nil
	}}
	return t
}

// A pieceReader reads bytes that are made a piece at a time, so that only one piece is ever in memory.
type pieceReader struct {
	count int
	write func(piece int, w *bytes.Buffer) error

	done    int
	pending bytes.Buffer
}

func (r *pieceReader) Read(p []byte) (int, error) {
	if r.pending.Len() == 0 && r.done < r.count {
		r.pending.Reset()
		if err := r.write(r.done, &r.pending); err != nil {
			return 0, err
		}
		r.done++
	}
	return r.pending.Read(p)
}
