package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/guptarohit/asciigraph"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// report shows the loss and a sample, unless ctx ends first. It draws from a stream of its
// own, so it has no effect on training.
func report(ctx context.Context, t *trainer, unseenLoss float64, stdout io.Writer) error {
	if ctx.Err() != nil {
		return nil
	}
	const recent = 50
	fmt.Fprintf(stdout, "\nStep %d: the loss is %.3f, and %.3f on unseen text.\n", len(t.losses), mean(t.losses[max(len(t.losses)-recent, 0):]), unseenLoss)
	s := ops.NewScope(ctx, t.scope.Device())
	defer s.Close()
	if err := t.sample(ctx, s, nn.NewRandom(s, t.Seed+1), stdout); ctx.Err() == nil {
		return err
	}
	return nil
}

// sample continues the start of the unseen text, drawing each character by its likelihood.
func (t *trainer) sample(ctx context.Context, outer *ops.Scope, random nn.Random, stdout io.Writer) error {
	const temperature = 0.8 // below 1, so that unlikely characters are rarer still
	next := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		logits := t.model.Forward(s, in[0], false).Select(0, -1)
		return []*tensor.Tensor{s.Categorical(s.Div(logits, s.Scalar(temperature)), random.Next(s))}
	})
	defer next.Close()
	ids := slices.Clone(t.text.ids[t.text.heldOut():][:t.Context])
	var written strings.Builder
	for range t.letters {
		s := outer.Child()
		id, err := tensor.Item[int32](ctx, next.Run(s, ops.FromSlice(s, ids))[0])
		if s.Close(); err != nil {
			return err
		}
		ids = append(ids[1:], id)
		written.WriteRune(t.text.alphabet[id])
	}
	for line := range strings.Lines(strings.ReplaceAll(written.String(), "\t", "    ")) {
		fmt.Fprintln(stdout, "  |", cli.Printable(strings.TrimSuffix(line, "\n")))
	}
	return nil
}

// plot draws the losses, with the mean of some steps in each column.
func plot(losses []float32) string {
	const columns = 64
	var means []float64
	for steps := range slices.Chunk(losses, max((len(losses)+columns-1)/columns, 1)) {
		means = append(means, mean(steps))
	}
	if len(means) < 2 {
		return ""
	}
	return "\n" + asciigraph.Plot(means, asciigraph.Height(12), asciigraph.Caption(fmt.Sprintf("the loss in steps 1 to %d", len(losses)))) + "\n"
}

func mean(values []float32) (sum float64) {
	for _, v := range values {
		sum += float64(v)
	}
	return sum / float64(len(values))
}
