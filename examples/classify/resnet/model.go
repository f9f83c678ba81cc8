// Package resnet classifies pictures with ResNet-18.
//
// Like all under examples, it is code to copy from. It is no part of Weft's API, and
// may change in any release.
package resnet

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/weftgpu/weft/examples/weights"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

// Repo is the model's name on Hugging Face.
const Repo = "timm/resnet18.a1_in1k"

// A Model is safe for concurrent use.
type Model struct {
	weights weights.Set
	program *ops.Program

	stem   conv
	blocks []block
	head   nn.Linear
}

type block struct {
	first, second conv
	shortcut      *conv // nil where the block keeps its input's shape
}

// A conv is a convolution with the batch norm that follows it folded in.
type conv struct {
	weight *tensor.Tensor
	opts   ops.ConvOptions
}

// Load reads the model onto dev.
func Load(ctx context.Context, dev *tensor.Device, files fs.FS) (*Model, error) {
	m := &Model{}
	var err error
	if m.weights, err = weights.Load(ctx, dev, files, safetensors.Options{}, m.build); err != nil {
		return nil, err
	}
	m.program = ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		return []*tensor.Tensor{m.forward(s, in[0])}
	})
	return m, nil
}

func (m *Model) build(b *weights.Builder) {
	in := 64
	m.stem = fold(b, "conv1", "bn1", filter{in: 3, out: in, size: 7, stride: 2})
	for stage, out := range []int{64, 128, 256, 512} {
		// Counting the blocks, where ResNet-18 has two, reads ResNet-34 as well.
		for i := 0; i < 2 || b.Has(fmt.Sprintf("layer%d.%d.conv1.weight", stage+1, i)); i++ {
			m.blocks = append(m.blocks, buildBlock(b, fmt.Sprintf("layer%d.%d.", stage+1, i), in, out))
			in = out
		}
	}
	m.head = b.TakeLinear("fc", in, len(Classes()))
}

func buildBlock(b *weights.Builder, name string, in, out int) block {
	stride := out / in // twice the channels come with half the resolution
	bl := block{
		first:  fold(b, name+"conv1", name+"bn1", filter{in: in, out: out, size: 3, stride: stride}),
		second: fold(b, name+"conv2", name+"bn2", filter{in: out, out: out, size: 3, stride: 1}),
	}
	if stride > 1 {
		bl.shortcut = new(fold(b, name+"downsample.0", name+"downsample.1", filter{in: in, out: out, size: 1, stride: stride}))
	}
	return bl
}

type filter struct{ in, out, size, stride int }

// fold uses that a trained batch norm only scales and shifts each channel: the
// scale goes into the filter, and the shift becomes a bias.
func fold(b *weights.Builder, convName, normName string, f filter) conv {
	const eps = 1e-5
	norm := func(part string) *tensor.Tensor { return b.Borrow(normName+"."+part, f.out) }
	scale := b.Div(norm("weight"), b.Sqrt(b.Add(norm("running_var"), b.Scalar(eps))))
	weight := b.Borrow(convName+".weight", f.out, f.in, f.size, f.size)
	return conv{
		weight: b.Keep(b.Mul(weight, scale.View(f.out, 1, 1, 1))),
		opts: ops.ConvOptions{
			Stride:  [2]int{f.stride, f.stride},
			Padding: padding(f.size / 2),
			Bias:    b.Keep(b.Sub(norm("bias"), b.Mul(norm("running_mean"), scale))),

			AllowWinograd: true, // a normalised network has no inputs so large that it would matter
		},
	}
}

func padding(n int) [2][2]int { return [2][2]int{{n, n}, {n, n}} }

// Close frees the model's memory on the device.
func (m *Model) Close() {
	m.program.Close()
	m.weights.Release()
}

// Forward returns the logits [N, 1000] of images [N, 3, H, W], as [Input] makes them.
func (m *Model) Forward(s *ops.Scope, images *tensor.Tensor) *tensor.Tensor {
	return m.program.Run(s, images)[0]
}

// forward is written plainly: Compile moves each sum and ReLU into the
// convolution before it.
func (m *Model) forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	x = s.ReLU(m.stem.apply(s, x))
	x = s.MaxPool2D(x, ops.PoolOptions{Size: [2]int{3, 3}, Stride: [2]int{2, 2}, Padding: padding(1)})
	for _, b := range m.blocks {
		y := s.ReLU(b.first.apply(s, x))
		if b.shortcut != nil {
			x = b.shortcut.apply(s, x)
		}
		x = s.ReLU(s.Add(b.second.apply(s, y), x))
	}
	return m.head.Forward(s, s.Mean(x, 2, 3))
}

func (c *conv) apply(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	return s.Conv2D(x, c.weight, c.opts)
}
