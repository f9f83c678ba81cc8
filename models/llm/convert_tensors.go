package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A tensorPlanner lists the tensors of the file that a conversion writes, and checks them all before any is read.
type tensorPlanner struct {
	*config
	source *checkpoint
	format ops.BlockFormat
	host   *tensor.Device
	upload uploader

	tensors []gguf.Source
	err     error // the first
}

func (p *tensorPlanner) plan() ([]gguf.Source, error) {
	if p.source.has(slowdownsName) {
		p.add(slowdownsName, p.take(slowdownsName, p.headWidth/2), encoding{dtype: dtype.F32}, false)
	}
	p.addPart(embeddingPart, 0)
	for layer := range p.layers {
		for part := attentionNormPart; part < partCount; part++ {
			if p.family.normsHeads || part != queryNormPart && part != keyNormPart {
				p.addPart(part, layer)
			}
		}
	}
	p.addPart(finalNormPart, 0)
	if p.isTied {
		delete(p.source.tensors, p.source.name(outputPart, 0)+weightSuffix) // some files have it twice
	} else {
		p.addPart(outputPart, 0)
	}
	return p.tensors, cmp.Or(p.err, p.source.checkAllTaken())
}

func (p *tensorPlanner) take(name string, shape ...int) stored {
	t, err := p.source.take(name, shape...)
	p.err = cmp.Or(p.err, err)
	return t
}

// addPart adds a part's weight, and its bias if it has one.
func (p *tensorPlanner) addPart(part part, layer int) {
	from, to, shape := p.source.name(part, layer), part.ggufName(layer), p.shape(part)
	interleave := p.family.interleavesPairs && !p.source.interleavesPairs && (part == queryPart || part == keyPart)
	weight, target := p.take(from+weightSuffix, shape...), encoding{dtype: dtype.F32}
	if len(shape) == 2 {
		target = weight.encoding
		if shape[1]%p.format.BlockLen() == 0 {
			target = encoding{format: p.formatOf(part, p.format)}
		}
	}
	p.add(to+weightSuffix, weight, target, interleave)

	if len(shape) == 2 && p.source.hasBias(p.family, part, layer) {
		p.add(to+biasSuffix, p.take(from+biasSuffix, shape[0]), encoding{dtype: dtype.F32}, interleave)
	}
}

var ggufTypes = map[encoding]gguf.Type{
	{dtype: dtype.F32}: gguf.F32, {dtype: dtype.F16}: gguf.F16, {dtype: dtype.BF16}: gguf.BF16,
	{format: ops.Q8_0}: gguf.Q8_0, {format: ops.Q4_0}: gguf.Q4_0,
}

// add makes a tensor's readers only when it is written, so that their buffers go with it.
func (p *tensorPlanner) add(name string, t stored, target encoding, interleave bool) {
	write := func(_ context.Context, w io.Writer) error {
		t := p.encode(t, target)
		if interleave {
			t = t.interleaved(p.headWidth)
		}
		_, err := io.Copy(w, t.data)
		return err
	}
	p.tensors = append(p.tensors, gguf.Source{Name: name, Type: ggufTypes[target], Shape: t.shape, Write: write})
}

func (p *tensorPlanner) encode(t stored, target encoding) stored {
	switch {
	case t.encoding == target:
		return t
	case len(t.shape) == 1:
		return p.asFloats(t, 1, func(s *ops.Scope, _ int) (*tensor.Tensor, error) { return p.upload.vector(s, t) })
	case t.format != 0:
		t = p.dequantized(t)
	}
	return p.upload.quantized(p.host, t, target.format)
}

func (p *tensorPlanner) dequantized(t stored) stored {
	rows, count := t.bands()
	return p.asFloats(t, count, func(s *ops.Scope, i int) (*tensor.Tensor, error) {
		q, err := ops.ReadQuantized(p.upload.ctx, p.host, t.data, t.format, min(rows, t.shape[0]-i*rows), t.shape[1])
		if err != nil {
			return nil, err
		}
		defer q.Release()
		return s.Dequantize(q), nil
	})
}

// asFloats returns a tensor as F32, given a way to read each of its pieces.
func (p *tensorPlanner) asFloats(t stored, count int, read func(s *ops.Scope, piece int) (*tensor.Tensor, error)) stored {
	t.encoding, t.data = encoding{dtype: dtype.F32}, &pieceReader{count: count, write: func(i int, w *bytes.Buffer) error {
		s := ops.NewScope(p.upload.ctx, p.host)
		defer s.Close()
		piece, err := read(s, i)
		if err != nil {
			return err
		}
		values, err := tensor.Read[float32](p.upload.ctx, piece)
		if err != nil {
			return err
		}
		return binary.Write(w, binary.LittleEndian, values)
	}}
	return t
}

// storedVector returns values as if a file held them, in F32.
func storedVector(values []float64) stored {
	var data []byte
	for _, value := range values {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(value)))
	}
	return stored{encoding: encoding{dtype: dtype.F32}, shape: []int{len(values)}, data: bytes.NewReader(data)}
}
