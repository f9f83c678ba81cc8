//go:build !js

// Bench runs Weft and its peers on the same work, and writes one report.
// README.md, beside this file, says how each peer is driven.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/language"
	"github.com/weftgpu/weft/internal/apps/bench/model"
	"github.com/weftgpu/weft/internal/apps/bench/onnxmodel"
	"github.com/weftgpu/weft/internal/apps/bench/report"
	"github.com/weftgpu/weft/internal/apps/bench/sweep"
	"github.com/weftgpu/weft/internal/apps/bench/tokenizing"
	"github.com/weftgpu/weft/internal/apps/bench/training"
)

const help = `
Usage: go run ./bench [OP ...] [flags]
       go run ./bench tokenize [flags]
       go run ./bench sweep [flags]
       go run ./bench linalg [FUNCTION ...] [flags]
       go run ./bench onnx [MODEL ...] [flags]
       go run ./bench llm [FORMAT ...] [flags]

Installs pinned peers into the user's cache folder, runs them beside Weft, and writes
a table, a JSON file and an HTML report. OP is one of those of "weft bench", a model
(minilm, embed, gpt2, resnet18) or "models", or a training step (train-mlp, train-resnet,
train-gpt) or "training". With no OP it runs a short list of each kind.

"tokenize" encodes text with five published tokenizers beside Python's, on one thread.

The sweep times every op on the CPU beside NumPy, or PyTorch where NumPy has no such
op. It writes a table, the worst rows first, and a JSON file.

"linalg" times factorisations in f64 on the CPU beside NumPy and gonum. FUNCTION is
solve, cholesky, qr, eigh or svd.

"onnx" runs ONNX files beside ONNX Runtime, and reports as the sweep does. MODEL is
minilm, minilm-quantised, piper, resnet50, vit, distilbert or whisper; add
-torchscript or -dynamo to the last four for just one of PyTorch's exporters.

"llm" runs SmolLM2 from GGUF files beside llama.cpp, which it builds. FORMAT is
q8_0, q4_0, q4_k_m or bf16.

Peers: %s
`

// headline is the default work: the shapes that Weft's claims are made on.
var headline = []struct{ op, shapes, layouts string }{
	{"gemm", "64,128,512,517,1000,1024,128x3072x768,2048", "nn"},
	{"conv", "1x64x56x56x64x3x1", ""},
	{"softmax", "1024x1024", ""},
	{"layernorm", "1024x1024", ""},
	{"sum", "16777216", ""},
	{"add", "16777216", ""},
	{"exp", "16777216", ""},
}

func main() { cli.Main("bench", run) }

// options are what a command line asks for.
type options struct {
	tokenize bool

	works  []bench.Work
	models []model.Model
	jobs   []training.Job
	rows   []sweep.Row
	onnx   []onnxmodel.Model
	peers  []peer

	factorings []factoring

	runner  bench.Runner
	threads int
	python  string
	output  string

	onnxFolder string

	formats  []string // of the language model's files
	llamaCpp string
}

func parse(args []string, stdout io.Writer) (*options, error) {
	var (
		o         options
		selection bench.Selection
	)
	flags := cli.NewFlags("go run ./bench", fmt.Sprintf(help, strings.Join(peerNames(), ", ")))
	selection.Define(flags.FlagSet)
	peerList := flags.String("peers", "", "run only this `list` of peers")
	rowPattern := flags.String("rows", "", "run only the sweep's rows that match this `regexp`, such as '^(Sort|Cast) f32'")
	flags.DurationVar(&o.runner.Budget, "budget", 10*time.Second, "leave out what would take longer than this `time` for one run")
	flags.IntVar(&o.runner.Rounds, "rounds", 9, "give each library this `number` of turns")
	flags.IntVar(&o.threads, "threads", 0, "give each library on the CPU this `number` of threads (default GOMAXPROCS)")
	flags.StringVar(&o.python, "python", "", "use this `interpreter` and its packages, and install none")
	flags.StringVar(&o.onnxFolder, "onnx", "", "keep the ONNX models in this `folder`, and not in the cache")
	flags.StringVar(&o.llamaCpp, "llama-cpp", "", "use the shared libraries of llama.cpp in this `folder`, and build none")
	flags.StringVar(&o.output, "o", "weft-bench", "write `name`.json and name.html")
	names, err := flags.Parse(args, stdout)
	if err != nil {
		return nil, err
	}
	switch isSweep := slices.Contains(names, "sweep"); {
	case o.runner.Rounds < 1 || o.threads < 0:
		err = errors.New("--rounds and --threads must be at least 1")
	case slices.Contains(names, tokenizing.Op):
		o.tokenize = true
		if len(names) > 1 || *peerList+*rowPattern != "" || o.threads > 1 || selection != (bench.Selection{DTypes: "f32"}) {
			err = errors.New("tokenize runs alone, on one thread, with its own peer and texts")
		}
	case len(names) > 0 && names[0] == "linalg":
		o.factorings, err = chooseFactorings(names[1:])
		if *peerList+*rowPattern != "" || selection != (bench.Selection{DTypes: "f32"}) {
			err = errors.New("linalg runs with its own peers and operands")
		}
	case len(names) > 0 && names[0] == language.Op:
		if o.formats, err = chooseFormats(names[1:]); *peerList+*rowPattern != "" || selection != (bench.Selection{DTypes: "f32"}) {
			err = errors.New("llm runs alone, with its own peer and files")
		}
	case isSweep && (len(names) > 1 || *peerList != "" || selection != bench.Selection{DTypes: "f32"}):
		err = errors.New("the sweep runs alone, with its own peers and operands: choose among them with --rows")
	case isSweep:
		o.rows, err = chooseRows(*rowPattern)
	case *rowPattern != "":
		err = errors.New("--rows is for the sweep")
	case len(names) > 0 && names[0] == onnxmodel.Op:
		var peerErr error
		o.peers, peerErr = chooseONNXPeers(*peerList)
		o.onnx, err = chooseONNX(names[1:])
		err = cmp.Or(err, peerErr)
	default:
		var peerErr error
		o.peers, peerErr = choosePeers(*peerList)
		o.models, o.jobs = chooseModels(names), chooseJobs(names)
		o.works, err = chooseWorks(names, selection)
		err = cmp.Or(err, peerErr)
	}
	if err != nil {
		return nil, flags.Misuse("%v", err)
	}
	return &o, nil
}

func run(ctx context.Context, args []string, stdout io.Writer) error {
	o, err := parse(args, stdout)
	if err != nil {
		return err
	}
	o.output = report.Name(o.output)
	if err := report.CanSave(o.output); err != nil {
		return err
	}
	runtime.GOMAXPROCS(o.threads) // which every library follows, and which 0 leaves as it is
	f, err := newField(o.python)
	if err != nil {
		return err
	}
	defer f.close()

	r, compare := report.New(), runWorks
	if o.tokenize {
		compare = runTokenizers
	}
	if o.factorings != nil {
		compare = runFactorings
	}
	if o.formats != nil {
		compare = runLanguageModels
	}
	if o.rows != nil {
		compare = runSweep
	} else if o.onnx != nil {
		compare = runONNX
	}
	if err := compare(ctx, o, f, r, stdout); err != nil {
		return err
	}
	if slices.ContainsFunc(r.Results, func(r bench.Result) bool { return r.Library == bench.Us && r.Faulty() }) {
		return errors.New("one of Weft's results went wrong")
	}
	return nil
}

// runWorks races the chosen peers at the chosen ops and models, and reports.
func runWorks(ctx context.Context, o *options, f *field, r *report.Report, stdout io.Writer) (err error) {
	for _, p := range o.peers {
		fmt.Fprintln(os.Stderr, "starting", p.name)
		if err := p.start(ctx, f); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			r.Absent = append(r.Absent, fmt.Sprintf("%s: %v", p.name, err))
		}
	}
	o.runner.Progress = func(result bench.Result) {
		if result.Status != bench.Unavailable {
			fmt.Fprintf(os.Stderr, "%v, %s on %s: %s\n", result.Work, result.Library, result.Device, result.Status)
		}
	}
	if r.Results, err = o.runner.Run(ctx, o.works, f.contenders); err == nil {
		var more []bench.Result
		more, err = raceModels(ctx, &o.runner, f, o.models, o.jobs)
		r.Results = append(r.Results, more...)
	}
	if err := cmp.Or(r.WriteTable(stdout), err); err != nil {
		return err
	}
	if err := r.Save(o.output); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "\nWrote %s.json and %s.html\n", o.output, o.output)
	return nil
}

func chooseWorks(names []string, selection bench.Selection) (works []bench.Work, err error) {
	if len(names) > 0 || selection.Shapes != "" {
		if len(names) == 0 {
			names = []string{"gemm"}
		}
		return selection.Works(slices.DeleteFunc(names, func(name string) bool { return len(chooseModels([]string{name}))+len(chooseJobs([]string{name})) > 0 }))
	}
	for _, h := range headline {
		some := bench.Selection{Shapes: h.shapes, DTypes: selection.DTypes, Layouts: cmp.Or(selection.Layouts, h.layouts)}
		more, err := some.Works([]string{h.op})
		if err != nil {
			return nil, err
		}
		works = append(works, more...)
	}
	return works, nil
}
