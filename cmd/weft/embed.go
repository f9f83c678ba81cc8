package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/models/embedding"
	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const embedHelp = `
Usage: weft embed MODEL TEXTS.txt -o VECTORS.npy [flags]

Writes a row of float32 for each line of TEXTS.txt, blank ones too. MODEL is a
folder, or a name on Hugging Face such as sentence-transformers/all-MiniLM-L6-v2.
The text is UTF-8, or UTF-16 with a byte order mark, with any line ends.
"-" is standard input or output. A failure leaves an existing VECTORS.npy as it was.
`

// embedChunk is how many lines are embedded at a time, so that their vectors are held only once.
const embedChunk = 16 << 10

func embed(ctx context.Context, args []string, stdout io.Writer) error {
	var (
		loading embedding.Options
		opts    embedding.EmbedOptions
	)
	flags := cli.NewFlags("weft embed", embedHelp)
	output := outputFlag(flags, "write the vectors to this `file`")
	flags.StringVar(&opts.Prompt, "prompt", "", "put this `text` before each line, such as \"query: \"")
	flags.StringVar(&opts.PromptName, "prompt-name", "", "use the model's own prompt of this `name`")
	flags.BoolVar(&opts.Normalize, "normalize", false, "scale each vector to length 1, even if the model does not")
	flags.IntVar(&loading.MaxTokens, "max-tokens", 0, "read this `number` of tokens of a line, in place of the model's limit")
	flags.StringVar(&loading.Hub.Revision, "revision", "", "download this `branch`, tag or commit")
	device := deviceFlag(flags)
	operands, err := flags.Parse(args, stdout)
	switch {
	case err != nil:
		return err
	case len(operands) != 2:
		return flags.Misuse("embed needs a model and a text file, and got %d arguments", len(operands))
	case *output == "":
		return flags.Misuse("embed needs an output file, such as -o VECTORS.npy")
	case opts.Prompt != "" && opts.PromptName != "":
		return flags.Misuse("give --prompt or --prompt-name, not both")
	case loading.MaxTokens < 0:
		return flags.Misuse("--max-tokens must be positive")
	case isRegularFile(operands[1]) && isSameFile(operands[1], *output):
		return flags.Misuse("the vectors would replace the texts in %s: give another output file", *output)
	}
	lines, err := readLines(operands[1])
	if err != nil {
		return err
	}
	if err := checkOutput(*output); err != nil {
		return err
	}

	dev, err := openDevice(ctx, *device)
	if err != nil {
		return err
	}
	defer dev.Close()
	loading.Hub.Progress = cli.DownloadProgress()
	model, err := embedding.Open(ctx, dev, operands[0], loading)
	if err != nil {
		return err
	}
	defer model.Close()
	host, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		return err
	}
	defer host.Close() // which frees its tensors

	vectors := ops.NewScope(ctx, host).Zeros(dtype.F32, len(lines), model.Width())
	truncated, err := embedLines(ctx, model, lines, opts, vectors)
	if err != nil {
		return err
	}
	if err := writeOutput(*output, stdout, func(w io.Writer) error { return npy.Save(ctx, w, vectors) }); err != nil {
		return err
	}
	printNotices(os.Stderr, lines, truncated, model.MaxTokens())
	if !isStandardOutput(*output) {
		fmt.Fprintf(stdout, "%s: %v %v, computed on %v\n", *output, vectors.DType(), vectors.Shape(), dev)
	}
	return nil
}

// embedLines fills a row of dst for each line, and returns the indices of those that were too long.
func embedLines(ctx context.Context, model *embedding.Model, lines []string, opts embedding.EmbedOptions, dst *tensor.Tensor) (truncated []int, _ error) {
	if err := dst.Err(); err != nil {
		return nil, causeOf(err)
	}
	bar := cli.NewProgress("Embedding", len(lines))
	defer bar.Close()
	first := 0
	for chunk := range slices.Chunk(lines, embedChunk) {
		opts.Progress = func(done int) { bar.Set(int64(first + done)) }
		result, err := model.EmbedWith(ctx, chunk, opts)
		if err == nil {
			err = tensor.Write(dst.Narrow(0, first, len(chunk)), slices.Concat(result.Vectors...))
		}
		if err != nil {
			return nil, causeOf(err)
		}
		for _, i := range result.Truncated {
			truncated = append(truncated, first+i)
		}
		first += len(chunk)
	}
	return truncated, nil
}

// printNotices tells of the rows that may not be what the user expects.
func printNotices(w io.Writer, lines []string, truncated []int, maxTokens int) {
	var blank []int
	for i, line := range lines {
		if strings.TrimSpace(line) == "" {
			blank = append(blank, i)
		}
	}
	if len(blank) > 0 {
		fmt.Fprintf(w, "weft: blank lines have rows too: %s\n", listLines(blank))
	}
	if len(truncated) > 0 {
		fmt.Fprintf(w, "weft: the model read only the first %d tokens of %s\n", maxTokens, listLines(truncated))
	}
}

// listLines names the first few of some lines, given their indices.
func listLines(indices []int) string {
	const most = 5
	var numbers []string
	for _, i := range indices[:min(len(indices), most)] {
		numbers = append(numbers, fmt.Sprint(i+1))
	}
	switch list := strings.Join(numbers, ", "); {
	case len(indices) == 1:
		return "line " + list
	case len(indices) <= most:
		return "lines " + list
	default:
		return fmt.Sprintf("lines %s and %d more", list, len(indices)-most)
	}
}
