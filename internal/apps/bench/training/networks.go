package training

import (
	"github.com/weftgpu/weft/examples/train/chargpt"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A network maps a batch to its logits, as in training.
type network interface {
	forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor
}

const classes = 10

// An mlp has the sizes that are usual for MNIST.
type mlp struct{ Layers []nn.Linear }

func newMLP(s *ops.Scope, r nn.Random) network {
	return mlp{[]nn.Linear{nn.NewLinear(s, r, 784, 512), nn.NewLinear(s, r, 512, 512), nn.NewLinear(s, r, 512, classes)}}
}

func (m mlp) forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	for i, layer := range m.Layers {
		if i > 0 {
			x = s.ReLU(x)
		}
		x = layer.Forward(s, x)
	}
	return x
}

// A resNet is ResNet-20, for CIFAR-10, with projections where the size changes.
type resNet struct {
	Stem   normedConv
	Blocks []residualBlock
	Head   nn.Linear
}

type residualBlock struct {
	First, Second normedConv
	Shortcut      *normedConv
}

type normedConv struct {
	Conv nn.Conv2D
	Norm nn.BatchNorm
}

func newResNet(s *ops.Scope, r nn.Random) network {
	layer := func(in, out, size, stride int) normedConv {
		pad := [2]int{size / 2, size / 2}
		conv := nn.NewConv2D(s, r, in, out, [2]int{size, size}, ops.ConvOptions{Stride: [2]int{stride, stride}, Padding: [2][2]int{pad, pad}, AllowWinograd: true})
		conv.Bias = nil
		return normedConv{conv, nn.NewBatchNorm(s, out)}
	}
	net, in := resNet{Stem: layer(3, 16, 3, 1), Head: nn.NewLinear(s, r, 64, classes)}, 16
	for _, out := range []int{16, 16, 16, 32, 32, 32, 64, 64, 64} {
		block := residualBlock{First: layer(in, out, 3, out/in), Second: layer(out, out, 3, 1)}
		if out != in {
			block.Shortcut = new(layer(in, out, 1, 2))
		}
		net.Blocks, in = append(net.Blocks, block), out
	}
	return net
}

func (c normedConv) forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	return c.Norm.Forward(s, c.Conv.Forward(s, x), true)
}

func (n resNet) forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
	x = s.ReLU(n.Stem.forward(s, x))
	for _, block := range n.Blocks {
		skipped := x
		if block.Shortcut != nil {
			skipped = block.Shortcut.forward(s, x)
		}
		x = s.ReLU(s.Add(block.Second.forward(s, s.ReLU(block.First.forward(s, x))), skipped))
	}
	return n.Head.Forward(s, s.Mean(x, -2, -1))
}

// A gpt has four layers, and bytes for tokens.
type gpt struct{ *chargpt.Model }

const vocabulary, gptContext = 256, 128

func newGPT(s *ops.Scope, r nn.Random) network {
	return gpt{chargpt.New(s, r, chargpt.Config{Vocabulary: vocabulary, Context: gptContext, Layers: 4, Heads: 4, Width: 128})}
}

func (g gpt) forward(s *ops.Scope, ids *tensor.Tensor) *tensor.Tensor { return g.Forward(s, ids, true) }
