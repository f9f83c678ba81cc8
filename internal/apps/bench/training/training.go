// Package training is the benchmark's training work: three networks, with made-up weights
// and data that bench/peers/python/training.py makes too.
package training

import (
	"cmp"
	"context"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/nn/optim"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Job is a network, with the way that it is trained.
type Job struct {
	Name  string
	Batch int

	build     func(s *ops.Scope, r nn.Random) network
	example   []int // the shape of one input
	ofTokens  bool  // its inputs are token ids, each with a label of its own
	optimizer func(s *ops.Scope, params nn.Params) (*optim.Optimizer, error)
	rate      float64
	clip      float64 // the limit of the gradients' norm, if there is one
}

// The jobs.
var (
	MLP = Job{
		Name: "train-mlp", Batch: 128, build: newMLP, example: []int{784}, rate: 1e-3,
		optimizer: func(s *ops.Scope, params nn.Params) (*optim.Optimizer, error) {
			return optim.NewAdamW(s, params, optim.AdamWOptions{WeightDecay: new(0.0)})
		},
	}
	ResNet = Job{
		Name: "train-resnet", Batch: 64, build: newResNet, example: []int{3, 32, 32},
		// A rounding error can flip a ReLU, and later steps magnify that. A change in the last
		// bits of the weights moves PyTorch's own losses by up to 2e-4 at this rate, and by the
		// whole tolerance at 3e-4.
		rate: 1e-4,
		optimizer: func(s *ops.Scope, params nn.Params) (*optim.Optimizer, error) {
			return optim.NewSGD(s, params, optim.SGDOptions{Momentum: 0.9, WeightDecay: 5e-4})
		},
	}
	GPT = Job{
		Name: "train-gpt", Batch: 16, build: newGPT, example: []int{gptContext}, ofTokens: true, rate: 1e-3, clip: 1,
		optimizer: func(s *ops.Scope, params nn.Params) (*optim.Optimizer, error) {
			return optim.NewAdamW(s, params, optim.AdamWOptions{})
		},
	}

	Jobs = []Job{MLP, ResNet, GPT}
)

// batches is how many a run takes in turn.
const batches = 4

// A Run is a job in progress on a device.
type Run struct {
	scope          *ops.Scope
	program        *ops.Program
	inputs, labels [batches]*tensor.Tensor
	rate           float64
	steps          int
}

// Start returns a run that has taken no step. The caller closes it.
func (j Job) Start(ctx context.Context, dev *tensor.Device) (_ *Run, err error) {
	s := ops.NewScope(ctx, dev)
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	net := j.build(s, nn.NewRandom(s, 0))
	params, err := nn.Parameters(net)
	if err != nil {
		return nil, err
	}
	for _, p := range params {
		err = cmp.Or(err, initialize(p))
	}
	optimizer, optimizerErr := j.optimizer(s, params)
	r := &Run{scope: s, rate: j.rate}
	for i := range batches {
		r.inputs[i], r.labels[i] = j.batch(s, uint32(i))
	}
	r.program = ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		loss, grads := s.Grad(params.Tensors(), func(s *ops.Scope) *tensor.Tensor {
			return s.CrossEntropy(net.forward(s, in[0]), in[1], ops.CrossEntropyOptions{})
		})
		if j.clip > 0 {
			grads, _ = optim.ClipNorm(s, grads, j.clip)
		}
		_ = optimizer.Step(s, grads, in[2]) // its error is that of the scope too
		return []*tensor.Tensor{loss}
	})
	return r, cmp.Or(err, optimizerErr, s.Err())
}

// Step takes one step, and returns the loss before it.
func (r *Run) Step(ctx context.Context) (float64, error) {
	s, i := r.scope.Child(), r.steps%batches
	defer s.Close()
	r.steps++
	loss, err := tensor.Item[float64](ctx, r.program.Run(s, r.inputs[i], r.labels[i], s.Scalar(r.rate))[0])
	return loss, cmp.Or(err, s.Err())
}

// Close frees all that the run holds.
func (r *Run) Close() {
	r.program.Close()
	r.scope.Close()
}

// initialize sets a matrix or a bank of filters to noise of the usual size, which its name
// decides, and a bias to zeros. It leaves the weights of a norm at 1.
func initialize(p nn.Parameter) error {
	values := make([]float32, p.Value.Len())
	if p.Value.Rank() > 1 {
		values = noise(crc32.ChecksumIEEE([]byte(p.Name)), len(values), 1/math.Sqrt(float64(len(values)/p.Value.Dim(0))))
	} else if !strings.HasSuffix(p.Name, "bias") {
		return nil
	}
	return tensor.Write(p.Value, values)
}

// batch returns the inputs and the labels of a batch.
func (j Job) batch(s *ops.Scope, number uint32) (inputs, labels *tensor.Tensor) {
	ids := func(salt uint32, count uint32, shape ...int) *tensor.Tensor {
		values := make([]uint32, j.Batch*intmath.Product(shape))
		for i := range values {
			values[i] = mix(salt, i) % count
		}
		return ops.FromSliceAs(s, dtype.I32, values, slices.Concat([]int{j.Batch}, shape)...)
	}
	if j.ofTokens {
		return ids(number, vocabulary, j.example...), ids(batches+number, vocabulary, j.example...)
	}
	return ops.FromSlice(s, noise(number, j.Batch*intmath.Product(j.example), 1), slices.Concat([]int{j.Batch}, j.example)...), ids(batches+number, classes)
}

// noise returns n values spread evenly over ±bound.
func noise(salt uint32, n int, bound float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32((float64(mix(salt, i))/(1<<31) - 1) * bound)
	}
	return values
}

// mix is a hash that is a few lines in any language.
func mix(salt uint32, i int) uint32 {
	x := uint32(i) + salt*0x9e3779b9
	for range 3 {
		x = (x ^ x>>15) * 0x2c1b3c6d
	}
	return x ^ x>>15
}
