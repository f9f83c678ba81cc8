package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/ops"
)

const quantizeHelp = `
Usage: weft quantize MODEL -o OUTPUT.gguf [flags]

Writes a language model as a quantised GGUF file, which Weft and llama.cpp both run.
MODEL is a GGUF file, a folder of safetensors, or a name on Hugging Face such as
HuggingFaceTB/SmolLM2-135M-Instruct. Start from floats if you can: quantising twice
loses more. "-" is standard output. A failure leaves an existing OUTPUT.gguf as it was.
`

func quantize(ctx context.Context, args []string, stdout io.Writer) error {
	var opts llm.ConvertOptions
	flags := cli.NewFlags("weft quantize", quantizeHelp)
	output := outputFlag(flags, "write the model to this `file`")
	kind := flags.String("type", "q8_0", "the `format` of the matrices: q8_0, or q4_0 for half the size and less accuracy")
	flags.StringVar(&opts.Hub.Revision, "revision", "", "download this `branch`, tag or commit")
	operands, err := flags.Parse(args, stdout)
	opts.Format = map[string]ops.BlockFormat{"q8_0": ops.Q8_0, "q4_0": ops.Q4_0}[strings.ToLower(*kind)]
	switch {
	case err != nil:
		return err
	case len(operands) != 1:
		return flags.Misuse("quantize needs one model, and got %d arguments", len(operands))
	case *output == "":
		return flags.Misuse("quantize needs an output file, such as -o model.gguf")
	case opts.Format == 0:
		return flags.Misuse("--type must be q8_0 or q4_0, not %q", *kind)
	case isPartOfModel(*output, operands[0]):
		return flags.Misuse("the result would replace the model in %s: give another output file", *output)
	}
	if err := checkOutput(*output); err != nil {
		return err
	}
	if err := writeQuantized(ctx, operands[0], *output, stdout, opts); err != nil {
		return err
	}
	if info, err := os.Stat(*output); err == nil && !isStandardOutput(*output) {
		fmt.Fprintf(stdout, "%s: %v, %s\n", *output, opts.Format, byteSize(info.Size()))
	}
	return nil
}

// isPartOfModel reports whether a path is the model's own file, or one in its folder that no earlier run wrote.
func isPartOfModel(path, model string) bool {
	name := filepath.Base(path)
	return isSameFile(path, model) || isSameFile(path, filepath.Join(model, name)) && !strings.EqualFold(filepath.Ext(name), ".gguf")
}

func writeQuantized(ctx context.Context, model, output string, stdout io.Writer, opts llm.ConvertOptions) error {
	var bar *cli.Progress
	defer func() { bar.Close() }()
	opts.Hub.Progress = cli.DownloadProgress()
	opts.Progress = func(done, total int) {
		if done == 0 {
			bar = cli.NewProgress("Quantising", total)
		}
		bar.Set(int64(done))
	}
	// Reading and writing take turns, and a fault of the model must not be blamed on the output.
	var modelErr error
	err := writeOutput(output, stdout, func(w io.Writer) error {
		watched := &watchedWriter{Writer: w}
		if err := llm.Convert(ctx, watched, model, opts); err != nil && watched.err == nil {
			modelErr = forUsers(err)
		}
		return cmp.Or(watched.err, modelErr)
	})
	return cmp.Or(ctx.Err(), modelErr, err)
}

// A watchedWriter remembers its first error.
type watchedWriter struct {
	io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.err = cmp.Or(w.err, err)
	return n, err
}
