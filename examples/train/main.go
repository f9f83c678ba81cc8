// Train teaches a small GPT to write like a text file, one character at a time.
//
//	go run ./examples/train book.txt
//
// The model itself is in the folder chargpt.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/examples/cli"
)

const help = `
Usage: train [flags] TEXT

Trains a GPT on the characters of the file TEXT, and shows what it writes as it learns.
Ctrl-C saves a checkpoint, and the same command goes on from there.
Set WEFT_DEVICE to cpu or webgpu to choose the device.
`

func main() { cli.PatientMain("train", run) }

// settings are what a run must keep if it is to go on from its checkpoint. Their JSON
// names are those of their flags.
type settings struct {
	Layers  int     `json:"layers"`
	Heads   int     `json:"heads"`
	Width   int     `json:"width"`
	Context int     `json:"context"`
	Batch   int     `json:"batch"`
	Dropout float64 `json:"dropout"`
	Rate    float64 `json:"rate"`
	Seed    uint64  `json:"seed"`
}

type options struct {
	settings
	text, checkpoint      string
	steps, every, letters int
}

func parse(args []string, stdout io.Writer) (o options, err error) {
	flags := cli.NewFlags("train", help)
	flags.IntVar(&o.steps, "steps", 2000, "train until step `n`")
	flags.IntVar(&o.every, "every", 250, "show the loss and a sample, and save, every `n` steps")
	flags.IntVar(&o.letters, "sample", 200, "write `n` characters in each sample")
	flags.StringVar(&o.checkpoint, "checkpoint", "", "save to this `file`, and go on from it (default: TEXT's name with .safetensors, in this folder)")
	flags.IntVar(&o.Layers, "layers", 4, "give the model `n` blocks")
	flags.IntVar(&o.Heads, "heads", 4, "give each block `n` heads of attention")
	flags.IntVar(&o.Width, "width", 128, "give each character `n` features")
	flags.IntVar(&o.Context, "context", 64, "let the model see `n` characters")
	flags.IntVar(&o.Batch, "batch", 16, "train on `n` passages a step")
	flags.Float64Var(&o.Dropout, "dropout", 0, "drop features with probability `p`, such as 0.1 for a short text")
	flags.Float64Var(&o.Rate, "rate", 3e-3, "the highest learning `rate`")
	flags.Uint64Var(&o.Seed, "seed", 1, "draw the weights and the passages by this `number`")
	files, err := flags.Parse(args, stdout)
	switch {
	case err != nil:
		return o, err
	case len(files) != 1:
		return o, flags.Misuse("one text file is needed")
	case min(o.steps, o.every, o.Layers, o.Heads, o.Width, o.Context, o.Batch) < 1 || o.letters < 0:
		return o, flags.Misuse("--sample must be at least 0, and the other counts at least 1")
	case o.Layers > 1000 || max(o.Width, o.Context, o.Batch) > 1<<16:
		return o, flags.Misuse("--layers must be at most 1000, and --width, --context and --batch at most 65536")
	case o.Width%o.Heads != 0:
		return o, flags.Misuse("--width must be a multiple of --heads")
	case !(o.Dropout >= 0 && o.Dropout < 1 && o.Rate > 0 && o.Rate <= math.MaxFloat32):
		return o, flags.Misuse("--dropout must be from 0 to below 1, and --rate finite and above 0")
	}
	if o.text = files[0]; o.checkpoint == "" {
		o.checkpoint = strings.TrimSuffix(filepath.Base(o.text), filepath.Ext(o.text)) + ".safetensors"
	}
	return o, nil
}

func run(ctx context.Context, args []string, stdout io.Writer) error {
	o, err := parse(args, stdout)
	if err != nil {
		return err
	}
	text, err := readText(o.text, o.Context)
	if err != nil {
		return err
	}
	dev, err := weft.Open(ctx)
	if err != nil {
		return err
	}
	defer dev.Close()

	// A step that was cut short would leave some weights updated and others not. So the
	// trainer's context never ends, and an interrupt takes effect between steps.
	t, err := newTrainer(context.WithoutCancel(ctx), dev, text, o)
	if err != nil {
		return err
	}
	if err := t.resume(); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Training %d weights on %d characters, on %v.\n", t.weights, len(text.ids), dev)
	if done := len(t.losses); done > 0 {
		fmt.Fprintf(stdout, "Going on from step %d of %s.\n", done, o.checkpoint)
	}
	for first := true; ctx.Err() == nil && (first || len(t.losses) < o.steps); first = false {
		if err := trainUntil(ctx, t, min((len(t.losses)/o.every+1)*o.every, o.steps)); err != nil {
			return err
		}
		// This comes first, so that weights which the last step ruined never replace good ones.
		unseenLoss, err := t.unseenLoss()
		if err != nil {
			return err
		}
		if err := errors.Join(t.save(), report(ctx, t, unseenLoss, stdout)); err != nil {
			return err
		}
	}
	fmt.Fprintf(stdout, "%s\nSaved step %d to %s.\n", plot(t.losses), len(t.losses), o.checkpoint)
	return ctx.Err()
}

// trainUntil takes steps until so many are done, or ctx ends.
func trainUntil(ctx context.Context, t *trainer, steps int) error {
	bar := cli.NewProgress(fmt.Sprintf("to step %d of %d", steps, t.steps), max(steps-len(t.losses), 0))
	defer bar.Close() // which erases it
	for len(t.losses) < steps && ctx.Err() == nil {
		if err := t.step(); err != nil {
			return err
		}
		bar.Add(1)
	}
	return nil
}
