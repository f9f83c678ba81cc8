package main

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/examples/train/chargpt"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/nn/optim"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A trainer is a run of training. All that it holds goes with its device.
type trainer struct {
	options
	ctx   context.Context
	scope *ops.Scope

	text             *text
	training, unseen *tensor.Tensor // its two parts

	model      *chargpt.Model
	weights    int
	checkpoint nn.Checkpoint
	schedule   optim.Schedule
	update     *ops.Program // takes a learning rate, and returns the loss
	losses     []float32    // of each step so far
}

func newTrainer(ctx context.Context, dev *tensor.Device, text *text, o options) (*trainer, error) {
	s := ops.NewScope(ctx, dev)
	t := &trainer{
		options: o, ctx: ctx, scope: s, text: text,
		training: ops.FromSlice(s, text.ids[:text.heldOut()]), unseen: ops.FromSlice(s, text.ids[text.heldOut():]),
	}
	warmup := min(100, o.steps/10)
	t.schedule = optim.Cosine(o.Rate, o.Rate/10, o.steps-warmup).WithWarmup(warmup)

	random := nn.NewRandom(s, o.Seed)
	t.model = chargpt.New(s, random, chargpt.Config{
		Vocabulary: len(text.alphabet), Context: o.Context, Layers: o.Layers, Heads: o.Heads, Width: o.Width, Dropout: o.Dropout,
	})
	params, err := nn.Parameters(t.model)
	if err != nil {
		return nil, err
	}
	for _, p := range params {
		t.weights += p.Value.Len()
	}
	optimizer, err := optim.NewAdamW(s, params, optim.AdamWOptions{
		Beta2: new(0.99), WeightDecay: new(0.1),
		NoDecay: func(p nn.Parameter) bool { return p.Value.Rank() < 2 }, // biases and norms
	})
	t.checkpoint = nn.Checkpoint{Model: t.model, Optimizer: optimizer, Random: random}

	// The whole step is one program, from drawing its passages to changing the weights.
	t.update = ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		loss, grads := s.Grad(params.Tensors(), func(s *ops.Scope) *tensor.Tensor { return t.loss(s, t.training, random, true) })
		grads, _ = optim.ClipNorm(s, grads, 1)
		_ = optimizer.Step(s, grads, in[0]) // its error is that of the scope too
		return []*tensor.Tensor{loss}
	})
	return t, cmp.Or(err, s.Err())
}

// loss draws a batch of passages from a text, and returns how badly the model foresees
// each character from those before it.
func (t *trainer) loss(s *ops.Scope, text *tensor.Tensor, random nn.Random, training bool) *tensor.Tensor {
	starts := s.RandomInts(0, text.Len()-t.Context, random.Next(s), t.Batch, 1)
	passages := s.IndexSelect(text, 0, s.Add(starts, s.Arange(dtype.I32, 0, float64(t.Context+1), 1)))
	logits := t.model.Forward(s, passages.Narrow(1, 0, t.Context), training)
	return s.CrossEntropy(logits, passages.Narrow(1, 1, t.Context), ops.CrossEntropyOptions{})
}

func (t *trainer) step() error {
	s := t.scope.Child()
	defer s.Close()
	loss, err := tensor.Item[float32](t.ctx, t.update.Run(s, s.Scalar(t.schedule(len(t.losses))))[0])
	if err := cmp.Or(err, s.Err()); err != nil {
		return err
	}
	if err := checkFinite(float64(loss), len(t.losses)+1); err != nil {
		return err
	}
	t.losses = append(t.losses, loss)
	return nil
}

// unseenLoss returns the loss on the text that is held out. It draws from a stream of its
// own, so it has no effect on training.
func (t *trainer) unseenLoss() (float64, error) {
	const batches = 8
	outer := t.scope.Child()
	defer outer.Close()
	sum, random := outer.Zeros(dtype.F32), nn.NewRandom(outer, t.Seed+1)
	for range batches {
		s := outer.Child()
		_ = s.AddAssign(sum, t.loss(s, t.unseen, random, false)) // the sum carries the error
		s.Close()
	}
	total, err := tensor.Item[float64](t.ctx, sum)
	return total / batches, cmp.Or(err, checkFinite(total, len(t.losses)))
}

// checkFinite reports a loss that shows training to have diverged.
func checkFinite(loss float64, step int) error {
	if math.IsNaN(loss) || math.IsInf(loss, 0) {
		return fmt.Errorf("the loss is %v at step %d: start again with a lower --rate", loss, step)
	}
	return nil
}
