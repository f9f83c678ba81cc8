package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/report"
	"github.com/weftgpu/weft/internal/apps/cli"
	"github.com/weftgpu/weft/internal/testing/cases"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

const benchHelp = `
Usage: weft bench [OP ...] [flags]

Checks and times ops on each device, prints a table, and writes a JSON file and an
HTML report. With no OP it sweeps gemm from 128 to 4800, plain and transposed.

  OP          shape
  gemm        MxNxK, or one size for all
  gemv        ROWSxCOLUMNS
  conv        NxCxHxWxOxKxSTRIDE, for O filters of KxK, padded by K/2
  attention, causal
              BxHxHKVxLQxLKxD: batch, query and key heads, queries, keys, head size
  add, mul, exp, tanh, gelu, sum
              any sizes, such as 4096x768
  rowsum, argmax, softmax, logsoftmax, layernorm, rmsnorm
              any sizes; they work along the last axis
  colsum      any sizes; it sums over the first axis
  all         every op

The kernel "tuned" is the one that Weft picks: the winner of "weft tune", or else
its best guess. Lists are comma-separated, as in --shapes 512,128x3072x768.
`

func benchmark(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("weft bench", benchHelp)
	var selection bench.Selection
	selection.Define(flags.FlagSet)
	names := flags.String("device", "", "run on this `list` of cpu, webgpu or parts of adapters' names (default all)")
	kernels := flags.String("kernels", "", "`list` of naive, tiled, tuned or names from \"weft tune\" (default the first three)")
	budget := flags.Duration("budget", 2*time.Second, "leave out what would take longer than this `time` for one run")
	check := flags.Bool("check", false, "first run every correctness case, and so every kernel, on each device")
	output := flags.String("o", "weft-bench", "write `name`.json and name.html")
	works, err := parseWorks(flags, &selection, args, stdout)
	if err != nil {
		return err
	}
	if *budget <= 0 {
		return flags.Misuse("the budget must be above 0")
	}
	r, name := report.New(), strings.TrimSuffix(strings.TrimSuffix(*output, ".html"), ".json")
	if err := report.CanSave(name); err != nil {
		return err
	}
	devices, err := openDevices(ctx, *names)
	for _, dev := range devices {
		defer dev.Close()
	}
	if err != nil {
		return err
	}

	for _, dev := range devices {
		if *check {
			r.Checks = append(r.Checks, checkDevice(ctx, dev))
		}
	}
	r.Results, err = race(ctx, works, devices, *kernels, *budget)
	if err != nil { // the files of an earlier, whole run stay as they are
		return errors.Join(err, r.WriteTable(stdout))
	}
	if !slices.ContainsFunc(r.Results, func(r bench.Result) bool { return r.Status != bench.Unavailable }) {
		return fmt.Errorf("nothing could be run: %s", r.Results[len(r.Results)-1].Note)
	}
	if err := cmp.Or(r.WriteTable(stdout), r.Save(name)); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "\nWrote %s.json and %s.html\n", name, name)
	if faults := r.Faults(); faults > 0 {
		return fmt.Errorf("%s went wrong", plural(int64(faults), "result"))
	}
	return nil
}

// parseWorks parses a command line whose operands are ops.
func parseWorks(flags *cli.Flags, selection *bench.Selection, args []string, stdout io.Writer) ([]bench.Work, error) {
	names, err := flags.Parse(args, stdout)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = []string{"gemm"}
	} else if slices.Contains(names, "all") {
		names = bench.Ops()
	}
	works, err := selection.Works(names)
	if err != nil {
		return nil, flags.Misuse("%v", err)
	}
	return works, nil
}

// openDevices opens those in a list, or else the CPU and each adapter. The
// caller closes what it returns, also with an error.
func openDevices(ctx context.Context, list string) (devices []*tensor.Device, err error) {
	names := bench.List(list)
	if list == "" {
		adapters, err := wgpu.Adapters(ctx, wgpu.Options{})
		if err != nil && !errors.Is(err, wgpu.ErrNoAdapter) {
			return nil, err
		}
		names = []string{"cpu"}
		for _, adapter := range adapters {
			if !slices.Contains(names, adapter.Name) {
				names = append(names, adapter.Name)
			}
		}
	}
	for _, name := range names {
		dev, err := openDevice(ctx, name)
		if err != nil {
			return devices, err
		}
		devices = append(devices, dev)
	}
	return devices, nil
}

func checkDevice(ctx context.Context, dev *tensor.Device) report.Check {
	all := cases.All()
	progress := cli.NewProgress("checking "+dev.Info().Name, len(all))
	defer progress.Close()
	check := report.Check{Device: dev.String()}
	for _, c := range all {
		switch err := c.Run(ctx, dev); {
		case ctx.Err() != nil:
			return check
		case err == nil:
			check.Passed++
		case errors.Is(err, cases.ErrSkipped):
			check.Skipped++
		default:
			check.Failures = append(check.Failures, fmt.Sprintf("%s: %v", c.Name, err))
		}
		progress.Add(1)
	}
	check.Notices = dev.Notices()
	return check
}

func race(ctx context.Context, works []bench.Work, devices []*tensor.Device, kernels string, budget time.Duration) ([]bench.Result, error) {
	var contenders []bench.Contender
	for _, dev := range devices {
		for _, kernel := range bench.List(cmp.Or(kernels, "naive,tiled,"+bench.Tuned)) {
			contenders = append(contenders, bench.Weft{Device: dev, Kernel: kernel})
		}
	}
	progress := cli.NewProgress("timing", len(works)*len(contenders))
	defer progress.Close()
	runner := bench.Runner{Budget: budget, Progress: func(bench.Result) { progress.Add(1) }}
	return runner.Run(ctx, works, contenders)
}
