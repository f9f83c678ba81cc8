package embedding

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

const (
	weightsFile = "model.safetensors"
	indexFile   = "model.safetensors.index.json"
)

// A checkpoint hands out the tensors of a weights file as layers. Like a scope, it
// remembers its first error, so that a network is put together with no checks in between.
type checkpoint struct {
	name    string
	tensors map[string]*tensor.Tensor
	owner   *ops.Scope // of what is handed out
	err     error
}

// build loads the weights in a folder, and calls f to take what it needs. That then
// belongs to owner, and the rest is freed. Tensors are found with or without the prefix.
func build(ctx context.Context, owner *ops.Scope, files fs.FS, folder, prefix string, f func(*checkpoint)) error {
	c := &checkpoint{name: path.Join(folder, weightsFile), tensors: map[string]*tensor.Tensor{}, owner: owner}
	defer func() {
		for _, t := range c.tensors {
			t.Release()
		}
	}()
	err := c.load(ctx, files, c.name, prefix)
	if errors.Is(err, fs.ErrNotExist) {
		err = c.loadShards(ctx, files, folder, prefix)
	}
	if err != nil {
		return err
	}
	f(c)
	if c.err != nil {
		return c.err
	}
	return owner.Err()
}

// isNeeded leaves out the heads of masked language models, which are as large as the vocabulary.
func isNeeded(name string) bool {
	head, _, _ := strings.Cut(name, ".")
	return !slices.Contains([]string{"cls", "lm_head", "vocab_projector"}, head) && !strings.HasSuffix(name, "_ids")
}

// modernNames undoes what conversion from TensorFlow left in the first checkpoints.
var modernNames = strings.NewReplacer("LayerNorm.gamma", "LayerNorm.weight", "LayerNorm.beta", "LayerNorm.bias")

func (c *checkpoint) load(ctx context.Context, files fs.FS, name, prefix string) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	loaded, err := safetensors.Load(ctx, c.owner.Device(), file, safetensors.Options{Select: isNeeded})
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer loaded.Release()
	for stored, t := range loaded.Tensors {
		key := modernNames.Replace(strings.TrimPrefix(stored, prefix))
		if c.tensors[key] != nil {
			return fmt.Errorf("%s: the model has two tensors for %q", name, key)
		}
		c.tensors[key] = t
		delete(loaded.Tensors, stored)
	}
	return nil
}

func (c *checkpoint) loadShards(ctx context.Context, files fs.FS, folder, prefix string) error {
	var index struct {
		Shards map[string]string `json:"weight_map"`
	}
	if err := readJSON(files, path.Join(folder, indexFile), &index); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w; if the weights are in pytorch_model.bin, save the model again with sentence-transformers", c.name, fs.ErrNotExist)
	} else if err != nil {
		return err
	}
	for _, shard := range slices.Compact(slices.Sorted(maps.Values(index.Shards))) {
		if err := c.load(ctx, files, path.Join(folder, shard), prefix); err != nil {
			return err
		}
	}
	return nil
}

// take returns a tensor as f32, or nil after an error.
func (c *checkpoint) take(name string, shape ...int) *tensor.Tensor {
	t := c.tensors[name]
	switch {
	case c.err != nil:
	case t == nil:
		c.err = fmt.Errorf("%s has no tensor %q: is it another model's?", c.name, name)
	case !slices.Equal(t.Shape(), shape):
		c.err = fmt.Errorf("%s: the tensor %q has shape %v, where the model needs %v", c.name, name, t.Shape(), shape)
	case !t.DType().IsFloat() || t.DType().Size() < 2:
		c.err = unsupported(c.name, "the dtype %v of the tensor %q", t.DType(), name)
	default:
		defer t.Release()
		return c.owner.Cast(t, dtype.F32) // which copies nothing if it is f32 already
	}
	return nil
}

func (c *checkpoint) embedding(name string, count, width int) nn.Embedding {
	return nn.Embedding{Weight: c.take(name+".weight", count, width)}
}

func (c *checkpoint) linear(name string, in, out int) nn.Linear {
	return nn.Linear{Weight: c.take(name+".weight", out, in), Bias: c.take(name+".bias", out)}
}

func (c *checkpoint) layerNorm(name string, width int, eps float64) nn.LayerNorm {
	return nn.LayerNorm{Weight: c.take(name+".weight", width), Bias: c.take(name+".bias", width), Eps: eps}
}

// join replaces layers that have the same input with one, whose product is wider and so faster.
func (c *checkpoint) join(layers ...nn.Linear) nn.Linear {
	var weights, biases []*tensor.Tensor
	for _, l := range layers {
		weights, biases = append(weights, l.Weight), append(biases, l.Bias)
	}
	joined := nn.Linear{Weight: c.owner.Concat(0, weights...), Bias: c.owner.Concat(0, biases...)}
	for _, t := range slices.Concat(weights, biases) {
		t.Release()
	}
	return joined
}
