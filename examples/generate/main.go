// Generate continues a text with GPT-2.
//
//	go run ./examples/generate "The best way to learn a language is"
//
// The model itself is in the folder gpt2.
package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/examples/generate/gpt2"
	"github.com/weftgpu/weft/models/tokenizer"
)

const help = `
Usage: generate [flags] PROMPT

Continues PROMPT with GPT-2. The first run downloads the model (548 MB).
Set WEFT_DEVICE to cpu or webgpu to choose the device.
`

func main() { cli.Main("generate", run) }

func run(ctx context.Context, args []string, stdout io.Writer) error {
	var opts gpt2.Options
	flags := cli.NewFlags("generate", help)
	folder := flags.String("model", "", "read the model from this `folder`, and download nothing")
	flags.IntVar(&opts.Tokens, "tokens", 40, "stop after `n` tokens")
	flags.Float64Var(&opts.Temperature, "temperature", 0, "sample at temperature `t`, such as 0.8; 0 takes the likeliest token")
	flags.IntVar(&opts.TopK, "top-k", 50, "sample among the `k` likeliest tokens; 0 is all")
	flags.Uint64Var(&opts.Seed, "seed", 0, "make sampling repeatable with this `number`; 0 picks one")
	words, err := flags.Parse(args, stdout)
	switch {
	case err != nil:
		return err
	case len(words) == 0:
		return flags.Misuse("a prompt is needed")
	case opts.Tokens < 1 || opts.TopK < 0:
		return flags.Misuse("--tokens must be at least 1, and --top-k at least 0")
	case opts.Temperature < 0 || opts.Temperature > 100 || math.IsNaN(opts.Temperature):
		return flags.Misuse("--temperature must be from 0 to 100")
	case opts.Seed == 0:
		opts.Seed = rand.Uint64()
	}
	return generate(ctx, *folder, strings.Join(words, " "), opts, stdout)
}

func generate(ctx context.Context, folder, prompt string, opts gpt2.Options, stdout io.Writer) error {
	files, err := cli.ModelFiles(ctx, gpt2.Repo, folder)
	if err != nil {
		return err
	}
	dev, err := weft.Open(ctx)
	if err != nil {
		return err
	}
	defer dev.Close()
	model, err := gpt2.Load(ctx, dev, files)
	if err != nil {
		return err
	}
	defer model.Close()

	encoding, err := model.Tokenizer.Encode(prompt, tokenizer.EncodeOptions{MaxLength: tokenizer.Off, PadTo: tokenizer.Off})
	if err != nil {
		return err
	}
	stream := model.Tokenizer.NewStream(tokenizer.DecodeOptions{}) // a character may span several tokens
	pending := prompt                                              // shown with the first token, so that a refusal prints nothing
	err = model.Generate(ctx, encoding.IDs, opts, func(token int32) error {
		text, err := stream.Next(token)
		if err == nil {
			_, err = fmt.Fprint(stdout, pending+text)
		}
		pending = ""
		return err
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(stdout, pending+stream.Flush())
	return err
}
