package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

// Weights owns the tensors that a model computes with.
type Weights []*tensor.Tensor

// Release frees them all.
func (w Weights) Release() {
	for _, t := range w {
		t.Release()
	}
}

// A Builder turns a file's tensors into a model's. Like a scope, it remembers
// its first error, so that a model is put together with no checks in between.
type Builder struct {
	*ops.Scope // for tensors derived from the file's

	file *safetensors.File
	kept Weights
	err  error
}

// Build loads the tensors that opts selects and hands them to build. It returns
// those that build keeps, and frees the rest.
func (src Source) Build(ctx context.Context, dev *tensor.Device, opts safetensors.Options, build func(*Builder)) (Weights, error) {
	r, err := src(WeightsFile)
	if err != nil {
		return nil, err
	}
	file, err := safetensors.Load(ctx, dev, r, opts)
	r.Close()
	if err != nil {
		// The fault may be the device's, and then a download is worth keeping.
		if _, downloaded := r.(Download); downloaded {
			if damage := src.CheckWeights(ctx); damage != nil {
				return nil, damage
			}
		}
		return nil, fmt.Errorf("%s: %w", WeightsFile, err)
	}
	defer file.Release()
	b := &Builder{Scope: ops.NewScope(ctx, dev), file: file}
	defer b.Close()
	build(b)
	if err := cmp.Or(b.err, b.Err()); err != nil {
		b.kept.Release()
		return nil, fmt.Errorf("%s: %w", WeightsFile, err)
	}
	return b.kept, nil
}

// CheckWeights returns an error unless the weights are a whole safetensors file.
func (src Source) CheckWeights(ctx context.Context) error {
	file, err := src(WeightsFile)
	if err != nil {
		return err
	}
	if _, err := safetensors.Stat(ctx, file); err != nil && ctx.Err() == nil {
		return reject(file, WeightsFile, err)
	}
	return cmp.Or(ctx.Err(), file.Close())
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
	return b.Zeros(dtype.F32) // a stand-in: Build will fail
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

// TakeNorm takes the weight and bias of a layer normalization.
func (b *Builder) TakeNorm(name string, width int, eps float64) ops.NormOptions {
	return ops.NormOptions{Weight: b.Take(name+".weight", width), Bias: b.Take(name+".bias", width), Eps: eps}
}

// TakeLinear takes a PyTorch Linear layer.
func (b *Builder) TakeLinear(name string, in, out int) Linear {
	return Linear{Weight: b.Take(name+".weight", out, in), Bias: b.Take(name+".bias", out)}
}

// A Linear is a layer with a Weight [out, in] and a Bias [out].
type Linear struct{ Weight, Bias *tensor.Tensor }

// Apply runs the layer. In a compiled function, an activation that follows joins
// its kernel.
func (l Linear) Apply(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	return s.Linear(x, l.Weight, l.Bias)
}
