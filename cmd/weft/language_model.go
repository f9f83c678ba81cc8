package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const modelHelp = `
MODEL is a GGUF file, a folder, or a name on Hugging Face such as
HuggingFaceTB/SmolLM2-135M-Instruct. OWNER/NAME/FILE.gguf is one file of a repository there.
`

// languageFlags are those that generate and chat share.
type languageFlags struct {
	flags    *cli.Flags
	device   *string
	loading  llm.Options
	sampling llm.GenerateOptions
}

func newLanguageFlags(flags *cli.Flags, defaults llm.GenerateOptions) *languageFlags {
	f := &languageFlags{flags: flags, device: deviceFlag(flags), sampling: defaults}
	o := &f.sampling
	flags.IntVar(&o.MaxTokens, "tokens", o.MaxTokens, "generate at most this `number` of tokens at a time")
	flags.Float64Var(&o.Temperature, "temperature", o.Temperature, "draw tokens at this `temperature`; 0 takes the likeliest")
	flags.IntVar(&o.TopK, "top-k", o.TopK, "draw among this `number` of the likeliest tokens; 0 is all")
	flags.Float64Var(&o.TopP, "top-p", o.TopP, "draw among the likeliest tokens that add up to this `probability`; 0 is all")
	flags.Float64Var(&o.MinP, "min-p", o.MinP, "drop tokens below this `share` of the likeliest one's probability")
	flags.Float64Var(&o.RepetitionPenalty, "repetition-penalty", 0, "make repeated tokens less likely by this `factor`, such as 1.1")
	flags.Func("stop", "end the text before this `string`; it may be repeated", func(stop string) error {
		if stop == "" {
			return errors.New("it is empty")
		}
		o.Stop = append(o.Stop, stop)
		return nil
	})
	o.Seed = rand.Uint64()
	flags.Func("seed", "draw the same tokens for the same `number` (default random)", func(text string) (err error) {
		if o.Seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			return errors.New("it must be a whole number that is not negative")
		}
		return nil
	})
	flags.Func("quantize", "store weights of floats in this `format`: q8_0 or q4_0", f.setFormat)
	flags.IntVar(&f.loading.ContextLength, "context", 0, "hold at most this `number` of tokens, in place of the model's limit")
	flags.StringVar(&f.loading.Hub.Revision, "revision", "", "download this `branch`, tag or commit")
	return f
}

func (f *languageFlags) setFormat(name string) error {
	for _, format := range []ops.BlockFormat{ops.Q8_0, ops.Q4_0} {
		if strings.EqualFold(name, format.String()) {
			f.loading.Quantize = format
			return nil
		}
	}
	return errors.New("it must be q8_0 or q4_0")
}

// parse returns the operands. It checks the flags now, since a model may take long to download.
func (f *languageFlags) parse(args []string, stdout io.Writer) ([]string, error) {
	operands, err := f.flags.Parse(args, stdout)
	if err != nil {
		return nil, err
	}
	hasLimit := false
	f.flags.Visit(func(given *flag.Flag) { hasLimit = hasLimit || given.Name == "tokens" })
	const huge = 1e30
	isWithin := func(x, most float64) bool { return 0 <= x && x <= most }
	switch o := &f.sampling; {
	case hasLimit && o.MaxTokens < 1:
		return nil, f.flags.Misuse("--tokens must be at least 1")
	case o.TopK < 0 || f.loading.ContextLength < 0:
		return nil, f.flags.Misuse("--top-k and --context cannot be negative")
	case !isWithin(o.Temperature, huge) || !isWithin(o.RepetitionPenalty, huge):
		return nil, f.flags.Misuse("--temperature and --repetition-penalty must be finite, and not negative")
	case !isWithin(o.TopP, 1) || !isWithin(o.MinP, 1):
		return nil, f.flags.Misuse("--top-p and --min-p must be from 0 to 1")
	}
	return operands, nil
}

// withModel loads a model, and frees it once use has returned.
func (f *languageFlags) withModel(ctx context.Context, name string, use func(*llm.Model) error) error {
	dev, err := openDevice(ctx, *f.device)
	if err != nil {
		return err
	}
	defer dev.Close()
	f.loading.Hub.Progress = cli.DownloadProgress()
	model, err := llm.Open(ctx, dev, name, f.loading)
	if failure, ok := errors.AsType[*tensor.OpError](err); ok { // keep the file and the tensor, but not the op and its line
		return errors.New(strings.Replace(err.Error(), failure.Error(), failure.Err.Error(), 1))
	} else if err != nil {
		return err
	}
	defer model.Close()
	return use(model)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
