package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/core/tuning"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const tuneHelp = `
Usage: weft tune [OP ...] [flags]

Checks and times a device's kernels on each shape, and stores the winners in the
tuning cache. Programs that use Weft then pick them for those very shapes, so give
your own. OP is gemm (the default), all, or any op of "weft help bench" that is not
element-wise; that page has the forms of their shapes. The CPU has a choice of
kernels only for gemm, gemv and conv, and none for quantised weights.

To tune a token's products by quantised weights, give their formats and shapes:

  weft tune gemv --dtypes q4_0 --shapes 960x576,576x576,1536x576,576x1536

The cache is in the user's cache folder, or in $WEFT_CACHE_DIR.
`

// largestOnCPU cuts the default sweep where there is no GPU. Past it the naive
// kernel, which the others are checked against, takes minutes.
const largestOnCPU = 1024

func tune(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("weft tune", tuneHelp)
	var selection bench.Selection
	var opts ops.PlanOptions
	selection.Define(flags.FlagSet)
	device := deviceFlag(flags)
	flags.IntVar(&opts.MaxAlgorithms, "candidates", 0, "try only the `n` most promising kernels")
	flags.IntVar(&opts.Warmup, "warmup", 0, "run each kernel `n` more times before timing it")
	flags.IntVar(&opts.Repeats, "repeats", 0, "time `n` runs of each kernel (default a tenth of a second's worth)")
	verbose := flags.Bool("all", false, "print every kernel's result, not just the winner's")
	works, err := parseWorks(flags, &selection, args, stdout)
	switch {
	case err != nil:
		return err
	case !slices.ContainsFunc(works, bench.Work.Tunable):
		return flags.Misuse("element-wise ops have no kernels to choose from")
	case min(opts.MaxAlgorithms, opts.Warmup, opts.Repeats) < 0:
		return flags.Misuse("a count is negative")
	}
	dev, err := openDevice(ctx, *device)
	if err != nil {
		return err
	}
	defer dev.Close()
	if selection.Shapes == "" && !strings.HasSuffix(dev.Info().Class, "GPU") {
		works = slices.DeleteFunc(works, func(w bench.Work) bool { return w.Op == "gemm" && w.Shape[0] > largestOnCPU })
	}

	lines := "WORK\tKERNEL\tRATE\tTIME\tWORKSPACE\n"
	err = tuneWorks(ctx, dev, works, opts, func(w bench.Work, timings []ops.Timing) {
		if len(timings) == 0 {
			lines += fmt.Sprintf("%v\tno choice\t\t\t\n", w)
		}
		amount, unit := w.Amount()
		for i, t := range timings {
			if t.Err != nil {
				lines += fmt.Sprintf("%v\t%s\t\t\trejected: %v\n", w, t.Name, causeOf(t.Err))
			} else if i == 0 || *verbose {
				lines += fmt.Sprintf("%v\t%s\t%.1f %s\t%.3f ms\t%s\n", w, t.Name, amount/t.Time.Seconds(), unit, t.Time.Seconds()*1e3, byteSize(int64(t.Workspace)))
			}
		}
	})
	_, printErr := fmt.Fprintf(stdout, "%v\n\n%s", dev, table(lines))
	if notices := slices.DeleteFunc(dev.Notices(), isNotSaved); len(notices) > 0 {
		fmt.Fprint(stdout, "\n", describeNotices(notices))
	}
	return cmp.Or(err, printErr)
}

// isNotSaved reports whether a notice says that the tuning cache cannot be
// written. No other notice makes tuning pointless.
func isNotSaved(notice string) bool { return strings.HasPrefix(notice, tuning.NotSaved) }

// tuneWorks tunes those of the works that can be, and calls done after each. It
// stops at the first winner that cannot be saved.
func tuneWorks(ctx context.Context, dev *tensor.Device, works []bench.Work, opts ops.PlanOptions, done func(bench.Work, []ops.Timing)) error {
	const stepsPerWork = 100
	works = slices.DeleteFunc(slices.Clone(works), func(w bench.Work) bool { return !w.Tunable() })
	progress := cli.NewProgress("tuning", stepsPerWork*len(works))
	defer progress.Close()
	for _, w := range works {
		opts.Progress = func(done, total int) { progress.Add(stepsPerWork*done/total - stepsPerWork*(done-1)/total) }
		timings, err := bench.Weft{Device: dev, Kernel: bench.Tuned}.Tune(ctx, w, opts)
		if err != nil {
			return fmt.Errorf("%v: %w", w, causeOf(err))
		}
		done(w, timings)
		notices := dev.Notices()
		if i := slices.IndexFunc(notices, isNotSaved); i >= 0 {
			return errors.New(notices[i] + " Set WEFT_CACHE_DIR to another folder.")
		}
	}
	return nil
}
