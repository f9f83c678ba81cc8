// Weft lists devices, multiplies matrices, embeds texts, runs language models and ONNX
// models, looks into files, and times and tunes kernels.
//
// Run "weft help" for its commands.
package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weftgpu/weft/examples/cli"
)

const overview = `Weft computes with tensors on a GPU, through WebGPU, or on the CPU.

Usage: weft COMMAND [arguments]

Commands:
%s
Run "weft COMMAND --help" for a command's arguments.
`

// A command lives in the file of its name.
type command struct {
	name, summary string
	run           cli.Program
}

var commands = []command{
	{"devices", "list the devices that Weft can compute on", devices},
	{"matmul", "multiply two arrays from .npy files", matmul},
	{"embed", "turn each line of a text file into a vector", embed},
	{"generate", "continue a text with a language model", generate},
	{"chat", "talk with a language model", chat},
	{"quantize", "write a language model as a Q8_0 or Q4_0 GGUF file", quantize},
	{"run", "run an ONNX model on arrays from a .npz file", runModel},
	{"inspect", "list what a .npy, .npz, safetensors, GGUF or ONNX file holds", inspect},
	{"bench", "check and time kernels, and write a report", benchmark},
	{"tune", "find and store the fastest kernels for some shapes", tune},
}

func main() { cli.Main("weft", run) }

func run(ctx context.Context, args []string, stdout io.Writer) error {
	if len(args) == 0 || slices.Contains([]string{"help", "-h", "-help", "--help"}, args[0]) {
		if len(args) < 2 {
			return printOverview(stdout)
		}
		args = []string{args[1], "--help"}
	}
	for _, c := range commands {
		if c.name == args[0] {
			return c.run(ctx, args[1:], stdout)
		}
	}
	if strings.HasPrefix(args[0], "-") {
		return cli.Misuse("weft", "a command must come before %s", args[0])
	}
	return cli.Misuse("weft", "unknown command %q", args[0])
}

func printOverview(w io.Writer) error {
	var list strings.Builder
	for _, c := range commands {
		fmt.Fprintf(&list, "  %-9s %s\n", c.name, c.summary)
	}
	_, err := fmt.Fprintf(w, overview, list.String())
	return err
}
