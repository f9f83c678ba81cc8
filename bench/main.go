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
	"slices"
	"strings"
	"time"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/report"
	"github.com/weftgpu/weft/internal/apps/cli"
)

const help = `
Usage: go run ./bench [OP ...] [flags]

Installs pinned peers into the user's cache folder, runs them beside Weft, and writes
a table, a JSON file and an HTML report. OP is one of those of "weft bench", or
"models". With no OP it runs a short list of each kind.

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

func run(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("go run ./bench", fmt.Sprintf(help, strings.Join(peerNames(), ", ")))
	var selection bench.Selection
	selection.Define(flags.FlagSet)
	list := flags.String("peers", "", "run only this `list` of peers")
	budget := flags.Duration("budget", 10*time.Second, "leave out what would take longer than this `time` for one run")
	output := flags.String("o", "weft-bench", "write `name`.json and name.html")
	names, err := flags.Parse(args, stdout)
	if err != nil {
		return err
	}
	withModels := len(names) == 0 || slices.Contains(names, "models")
	works, err := chooseWorks(names, selection)
	chosen, peerErr := choosePeers(*list)
	if err := cmp.Or(err, peerErr); err != nil {
		return flags.Misuse("%v", err)
	}
	if err := report.CanSave(*output); err != nil {
		return err
	}
	f, err := newField()
	if err != nil {
		return err
	}
	defer f.close()

	r := report.New()
	for _, p := range chosen {
		fmt.Fprintln(os.Stderr, "starting", p.name)
		if err := p.start(ctx, f); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			r.Absent = append(r.Absent, fmt.Sprintf("%s: %v", p.name, err))
		}
	}
	runner := bench.Runner{Budget: *budget, Progress: func(result bench.Result) {
		if result.Status != bench.Unavailable {
			fmt.Fprintf(os.Stderr, "%v, %s on %s: %s\n", result.Work, result.Library, result.Device, result.Status)
		}
	}}
	r.Results, err = runner.Run(ctx, works, f.contenders)
	if err == nil && withModels {
		r.Results = append(r.Results, raceModels(ctx, &runner, f)...)
	}
	if err := cmp.Or(r.WriteTable(stdout), ctx.Err()); err != nil {
		return err
	}
	if err := r.Save(*output); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "\nWrote %s.json and %s.html\n", *output, *output)
	if slices.ContainsFunc(r.Results, func(r bench.Result) bool { return r.Library == bench.Us && r.Faulty() }) {
		return errors.New("one of Weft's results went wrong")
	}
	return nil
}

func chooseWorks(names []string, selection bench.Selection) (works []bench.Work, err error) {
	if len(names) > 0 || selection.Shapes != "" {
		if len(names) == 0 {
			names = []string{"gemm"}
		}
		return selection.Works(slices.DeleteFunc(names, func(name string) bool { return name == "models" }))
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
