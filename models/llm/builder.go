package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A builder makes a network's layers from a checkpoint. Like a scope, it remembers its first
// error, so that they are put together with no checks in between.
type builder struct {
	*network
	source *checkpoint
	upload uploader
	err    error
	bytes  int // of the matrices so far

	format ops.BlockFormat // for matrices of floats, or 0 to leave them
	host   *tensor.Device  // which quantises them
}

// buildNetwork loads a checkpoint onto dev, a band of a matrix at a time.
func buildNetwork(ctx context.Context, dev *tensor.Device, c *config, source *checkpoint, format ops.BlockFormat) (*network, error) {
	// Parsing the tokenizer has left several times its size in garbage, which would otherwise
	// stay resident beside the weights. For a small model that is a tenth of the peak.
	debug.FreeOSMemory()

	n := &network{config: c, dev: dev, owner: ops.NewScope(ctx, dev)}
	n.step = ops.Compile(n.next)
	b := &builder{network: n, source: source, upload: uploader{ctx: ctx}, format: format}
	if format != 0 {
		if b.host, b.err = cpu.Open(ctx, cpu.Options{}); b.err == nil {
			defer b.host.Close()
		}
	}
	b.build()
	if err := cmp.Or(b.err, n.owner.Err(), source.checkAllTaken()); err != nil {
		n.close()
		return nil, err
	}
	n.chunk = b.chooseChunk()
	dev.Trim() // of the bands
	return n, nil
}

// chooseChunk returns how many tokens of a prompt to read at once. More use each weight more often,
// up to where the products reach their full speed. A small model on the CPU takes fewer, so that the
// activations add little to its memory.
func (b *builder) chooseChunk() int {
	const (
		onGPU, leastOnCPU, mostOnCPU = 512, 32, 128

		activationBytes = 48 // that a token takes in all of a block's steps, for each unit of the hidden width
		weightsPerByte  = 25 // of activations
	)
	if b.dev.Info().API != "cpu" {
		return onGPU
	}
	affordable := b.bytes / weightsPerByte / (activationBytes * b.hidden)
	return min(max(affordable/leastOnCPU, 1)*leastOnCPU, mostOnCPU)
}

func (b *builder) build() {
	b.embedding = b.linear(0, embeddingPart)
	if b.output = b.embedding; b.isTied {
		delete(b.source.tensors, b.source.name(outputPart, 0)+weightSuffix) // some files have it twice
	} else {
		b.output = b.linear(0, outputPart)
	}
	b.norm = b.rmsNorm(0, finalNormPart)
	for i := 0; i < b.layers && b.err == nil; i++ {
		b.blocks = append(b.blocks, block{
			attentionNorm:   b.rmsNorm(i, attentionNormPart),
			qkv:             b.sideBySide(i, queryPart, keyPart, valuePart),
			headNorm:        b.headNorm(i),
			merge:           b.linear(i, mergePart),
			feedForwardNorm: b.rmsNorm(i, feedForwardNormPart),
			gate:            b.linear(i, gatePart),
			up:              b.linear(i, upPart),
			down:            b.linear(i, downPart),
		})
	}
	s := b.owner
	b.isValue = ops.FromSlice(s, slices.Concat(make([]bool, b.heads+b.keyHeads), slices.Repeat([]bool{true}, b.keyHeads))).Unsqueeze(1)
	b.frequencies = ops.FromSliceAs(s, dtype.F32, b.rope.frequencies(b.headWidth))
	if b.source.has(slowdownsName) {
		b.frequencies = s.Div(b.frequencies, b.vector(slowdownsName, b.take(slowdownsName, b.headWidth/2)))
	}
}

// note records the error, if any, of loading a tensor.
func (b *builder) note(name string, err error) {
	if errors.Is(err, io.EOF) { // the file has shrunk since its header was checked
		err = io.ErrUnexpectedEOF
	}
	if b.err == nil && err != nil {
		b.err = fmt.Errorf("%s: %w", name, err)
	}
}

func (b *builder) take(name string, shape ...int) stored {
	t, err := b.source.take(name, shape...)
	b.err = cmp.Or(b.err, err)
	return t
}

// takePart is take for a part's weight or bias, with its rows in Transformers' order.
func (b *builder) takePart(layer int, p part, suffix string) (name string, t stored) {
	name, shape := b.source.name(p, layer)+suffix, b.shape(p)
	if suffix == biasSuffix {
		shape = shape[:1]
	}
	if t = b.take(name, shape...); b.err == nil && b.source.interleavesPairs && (p == queryPart || p == keyPart) {
		t = t.deinterleaved(b.headWidth)
	}
	return name, t
}

func (b *builder) vector(name string, t stored) *tensor.Tensor {
	if b.err != nil {
		return nil
	}
	v, err := b.upload.vector(b.owner, t)
	b.note(name, err)
	return v
}

func (b *builder) rmsNorm(layer int, p part) nn.RMSNorm {
	return nn.RMSNorm{Weight: b.vector(b.takePart(layer, p, weightSuffix)), Eps: b.eps}
}

// headNorm joins the norms of the queries and the keys into one. What it makes of the values is not used.
func (b *builder) headNorm(layer int) nn.RMSNorm {
	if !b.family.normsHeads {
		return nn.RMSNorm{}
	}
	queries, keys := b.rmsNorm(layer, queryNormPart).Weight, b.rmsNorm(layer, keyNormPart).Weight
	rows := b.owner.Concat(0, queries.BroadcastTo(b.heads, 1, b.headWidth), keys.BroadcastTo(2*b.keyHeads, 1, b.headWidth))
	return nn.RMSNorm{Weight: rows, Eps: b.eps}
}

func (b *builder) linear(layer int, p part) linear {
	if layers := b.sideBySide(layer, p); b.err == nil {
		return layers[0]
	}
	return linear{}
}

// sideBySide loads layers that have the same input. Neighbours that are stored alike become
// one layer, whose product is wider and so faster.
func (b *builder) sideBySide(layer int, parts ...part) (layers sideBySide) {
	type run struct {
		name   string
		weight stored
		biases []*tensor.Tensor
	}
	var runs []run
	for _, p := range parts {
		name, weight := b.takePart(layer, p, weightSuffix)
		biases := b.biases(layer, p)
		if b.err != nil {
			return nil
		}
		weight = b.quantizeIfAsked(p, weight)
		if i := len(runs) - 1; i >= 0 && runs[i].weight.encoding == weight.encoding && (runs[i].biases == nil) == (biases == nil) {
			runs[i].weight, runs[i].biases = runs[i].weight.joined(weight), append(runs[i].biases, biases...)
		} else {
			runs = append(runs, run{name, weight, biases})
		}
	}
	for _, r := range runs {
		l, err := b.load(r.weight)
		if b.note(r.name, err); r.biases != nil {
			l.Bias = b.owner.Concat(0, r.biases...)
		}
		layers = append(layers, l)
	}
	return layers
}

// biases returns a part's one bias, or none.
func (b *builder) biases(layer int, p part) []*tensor.Tensor {
	if !b.source.hasBias(b.family, p, layer) {
		return nil
	}
	return []*tensor.Tensor{b.vector(b.takePart(layer, p, biasSuffix))}
}

func (b *builder) quantizeIfAsked(p part, t stored) stored {
	if b.format == 0 || t.format != 0 || t.shape[1]%b.format.BlockLen() != 0 {
		return t
	}
	return b.upload.quantized(b.host, t, b.formatOf(p, b.format))
}

// formatOf returns the format for a part of a model that is quantised.
func (c *config) formatOf(p part, asked ops.BlockFormat) ops.BlockFormat {
	if p == outputPart || p == embeddingPart && c.isTied {
		return ops.Q8_0 // its errors reach the logits undamped
	}
	return asked
}

func (b *builder) load(t stored) (l linear, err error) {
	b.bytes += t.shape[0] * t.rowBytes(t.shape[1])
	if t.format == 0 {
		l.Weight, err = b.upload.matrix(b.owner, t)
	} else if l.blocks, err = ops.ReadQuantized(b.upload.ctx, b.dev, t.data, t.format, t.shape[0], t.shape[1]); err == nil {
		b.quantized = append(b.quantized, l.blocks)
	}
	return l, err
}
