// Package weights turns the tensors of a published model into those of a network,
// with no second copy on the device.
//
// Like all under examples, it is code to copy from. It is no part of Weft's API, and
// may change in any release.
package weights

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

// fileName is the name under which models publish their tensors.
const fileName = "model.safetensors"

// A Set owns the tensors that a network computes with.
type Set []*tensor.Tensor

// Release frees them all.
func (s Set) Release() {
	for _, t := range s {
		t.Release()
	}
}

// A Builder hands out a file's tensors. Like a scope, it remembers its first error,
// so that a network is put together with no checks in between.
type Builder struct {
	*ops.Scope // for tensors derived from the file's

	file *safetensors.File
	kept Set
	err  error
}

// Load reads the tensors that opts selects and hands them to build. It returns those
// that build keeps, and frees the rest.
func Load(ctx context.Context, dev *tensor.Device, files fs.FS, opts safetensors.Options, build func(*Builder)) (Set, error) {
	r, err := files.Open(fileName)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	file, err := safetensors.Load(ctx, dev, r, opts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fileName, err)
	}
	defer file.Release()
	b := &Builder{Scope: ops.NewScope(ctx, dev), file: file}
	defer b.Close()
	build(b)
	if err := cmp.Or(b.err, b.Err()); err != nil {
		b.kept.Release()
		return nil, fmt.Errorf("%s: %w", fileName, err)
	}
	return b.kept, nil
}

// Failed reports whether a tensor was missing or of the wrong shape.
func (b *Builder) Failed() bool { return b.err != nil }

// Has reports whether the file holds a tensor that has not been taken.
func (b *Builder) Has(name string) bool { return b.file.Tensors[name] != nil }

// Borrow returns a tensor of the file as f32, to derive others from.
func (b *Builder) Borrow(name string, shape ...int) *tensor.Tensor {
	t := b.file.Tensors[name]
	switch {
	case t == nil:
		b.err = cmp.Or(b.err, fmt.Errorf("tensor %q is missing: is this another kind of model?", name))
	case !slices.Equal(t.Shape(), shape):
		b.err = cmp.Or(b.err, fmt.Errorf("tensor %q has shape %v, where the model needs %v", name, t.Shape(), shape))
	case t.DType() == dtype.F32:
		return t
	default:
		return b.Cast(t, dtype.F32)
	}
	return b.Zeros(dtype.F32) // a stand-in: Load will fail
}

// Take keeps a tensor of the file for the model, as f32.
func (b *Builder) Take(name string, shape ...int) *tensor.Tensor {
	t := b.Borrow(name, shape...)
	if t != b.file.Tensors[name] {
		return b.Keep(t)
	}
	delete(b.file.Tensors, name)
	b.kept = append(b.kept, t)
	return t
}

// Keep keeps a derived tensor for the model.
func (b *Builder) Keep(t *tensor.Tensor) *tensor.Tensor {
	t = b.Scope.Keep(t)
	b.kept = append(b.kept, t)
	return t
}

// TakeNorm takes a PyTorch LayerNorm layer.
func (b *Builder) TakeNorm(name string, width int, eps float64) nn.LayerNorm {
	return nn.LayerNorm{Weight: b.Take(name+".weight", width), Bias: b.Take(name+".bias", width), Eps: eps}
}

// TakeLinear takes a PyTorch Linear layer.
func (b *Builder) TakeLinear(name string, in, out int) nn.Linear {
	return nn.Linear{Weight: b.Take(name+".weight", out, in), Bias: b.Take(name+".bias", out)}
}
