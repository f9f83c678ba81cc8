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

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/report"
	"github.com/weftgpu/weft/internal/testing/cases"
	"github.com/weftgpu/weft/tensor"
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
  fft, rfft   BATCHxN or BATCHxHxW, complex or real; all axes but the first
  all         every op

With a block format for a dtype, gemm and gemv multiply f32 by quantised weights
of NxK or ROWSxCOLUMNS. The formats are q8_0, q4_0, q4_1, q5_0, q5_1, q4_k, q5_k
and q6_k.

The kernel "tuned" is the one that Weft picks: the winner of "weft tune", or else
its best guess. Lists are comma-separated, as in --shapes 512,128x3072x768.
`

// usualKernels are always accepted, although some ops have only the last.
var usualKernels = []string{"naive", "tiled", bench.Tuned}

func benchmark(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("weft bench", benchHelp)
	var selection bench.Selection
	selection.Define(flags.FlagSet)
	deviceList := flags.String("device", "", "run on this `list` of cpu, webgpu or parts of adapters' names (default all)")
	kernelList := flags.String("kernels", "", "`list` of naive, tiled, tuned or names from \"weft tune\" (default the first three)")
	budget := flags.Duration("budget", 2*time.Second, "leave out what would take longer than this `time` for one run")
	check := flags.Bool("check", false, "first run every correctness case, and so every kernel, on each device")
	output := flags.String("o", report.DefaultName, "write `name`.json and name.html, or into the folder name/")
	works, err := parseWorks(flags, &selection, args, stdout)
	if err != nil {
		return err
	}
	if *budget <= 0 {
		return flags.Misuse("the budget must be above 0")
	}
	kernels, err := parseList(cmp.Or(*kernelList, strings.Join(usualKernels, ",")))
	if err != nil {
		return flags.Misuse("--kernels: %v", err)
	}
	deviceNames, err := parseList(*deviceList)
	if err != nil {
		return flags.Misuse("--device: %v", err)
	}
	if *output == standardStream {
		return flags.Misuse("bench writes two files, so -o needs a name or a folder")
	}
	r, name := report.New(), report.Name(*output)
	if err := report.CanSave(name); err != nil {
		return err
	}
	devices, err := openDevices(ctx, deviceNames)
	for _, dev := range devices {
		defer dev.Close()
	}
	if err != nil {
		return err
	}
	for _, kernel := range kernels {
		if err := tryKernel(ctx, kernel, works, devices, *budget); err != nil {
			return cmp.Or(ctx.Err(), flags.Misuse("%v", err))
		}
	}

	for _, dev := range devices {
		if *check {
			r.Checks = append(r.Checks, checkDevice(ctx, dev, cases.All()))
		}
	}
	r.Results, err = race(ctx, works, devices, kernels, *budget)
	if err != nil { // the files of an earlier, whole run stay as they are
		return errors.Join(err, r.WriteTable(stdout))
	}
	if !slices.ContainsFunc(r.Results, isAvailable) {
		return fmt.Errorf("nothing could be run: %s", r.Results[len(r.Results)-1].Note)
	}
	// The files come first, since printing into a closed pipe ends the program.
	if err := cmp.Or(r.Save(name), r.WriteTable(stdout)); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "\nWrote %s.json and %s.html\n", name, name)
	if faults := r.Faults(); faults > 0 {
		return fmt.Errorf("%s went wrong", plural(int64(faults), "result"))
	}
	return nil
}

// tryKernel fails unless some device has the kernel for some of the work. Backends
// accept more names than they list, so it runs the kernel, on the least work first.
func tryKernel(ctx context.Context, kernel string, works []bench.Work, devices []*tensor.Device, budget time.Duration) error {
	if slices.Contains(usualKernels, kernel) {
		return nil
	}
	works = slices.SortedStableFunc(slices.Values(works), func(a, b bench.Work) int {
		amountA, _ := a.Amount()
		amountB, _ := b.Amount()
		return cmp.Compare(amountA, amountB)
	})
	progress := cli.NewProgress("looking for "+cli.Printable(kernel), len(works)*len(devices))
	defer progress.Close()
	once := bench.Runner{Budget: budget, Rounds: 1, Turn: time.Nanosecond, Progress: func(bench.Result) { progress.Add(1) }}
	var reason string
	for _, w := range works {
		results, err := once.Run(ctx, []bench.Work{w}, contenders(devices, kernel))
		if err != nil || slices.ContainsFunc(results, isAvailable) {
			return err
		}
		if reason == "" || w.Tunable() {
			reason = results[0].Note
		}
	}
	return fmt.Errorf(`the kernel %q is %s; use %s, or a name from "weft tune --all"`, kernel, reason, strings.Join(usualKernels, ", "))
}

func isAvailable(r bench.Result) bool { return r.Status != bench.Unavailable }

func checkDevice(ctx context.Context, dev *tensor.Device, all []cases.Case) report.Check {
	// What was passed over on the way to the device is no fault of its kernels.
	earlier := dev.Notices()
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
	check.Notices = slices.DeleteFunc(dev.Notices(), func(notice string) bool {
		return slices.Contains(earlier, notice) || isNotSaved(notice)
	})
	return check
}

// contenders returns each kernel on each device.
func contenders(devices []*tensor.Device, kernels ...string) (all []bench.Contender) {
	for _, dev := range devices {
		for _, kernel := range kernels {
			all = append(all, bench.Weft{Device: dev, Kernel: kernel})
		}
	}
	return all
}

func race(ctx context.Context, works []bench.Work, devices []*tensor.Device, kernels []string, budget time.Duration) ([]bench.Result, error) {
	progress := cli.NewProgress("timing", len(works)*len(devices)*len(kernels))
	defer progress.Close()
	runner := bench.Runner{Budget: budget, Progress: func(bench.Result) { progress.Add(1) }}
	return runner.Run(ctx, works, contenders(devices, kernels...))
}
