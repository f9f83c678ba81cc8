//go:build !js

package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/report"
	"github.com/weftgpu/weft/internal/apps/bench/sweep"
)

// sweepTurn is short, since there are hundreds of rows and no device to wait for.
const sweepTurn = 6 * time.Millisecond

func chooseRows(pattern string) ([]sweep.Row, error) {
	filter, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("--rows: %w", err)
	}
	rows := slices.DeleteFunc(sweep.Rows(), func(r sweep.Row) bool { return !filter.MatchString(r.Work.String()) })
	if len(rows) == 0 {
		return nil, fmt.Errorf("no row matches %q; they have names such as %q", pattern, sweep.Rows()[0].Work)
	}
	return rows, nil
}

// runSweep races NumPy or PyTorch at each of the chosen rows, and reports.
func runSweep(ctx context.Context, o *options, f *field, r *report.Report, stdout io.Writer) (err error) {
	o.runner.Turn, o.runner.Rewarm = sweepTurn, true
	r.Results, err = raceRows(ctx, &o.runner, f, o.rows)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if err := cmp.Or(sweep.WriteSummary(stdout, r.Results), r.SaveJSON(o.output)); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "\nOn %s. Wrote %s.json\n", r.Machine, o.output)
	return nil
}

func raceRows(ctx context.Context, runner *bench.Runner, f *field, rows []sweep.Row) (results []bench.Result, err error) {
	dev, err := f.cpu(ctx)
	if err != nil {
		return nil, err
	}
	libraries := map[string]*remote{}
	for _, row := range rows {
		if name := libraryFor(row); libraries[name] == nil {
			if libraries[name], err = f.startPython(ctx, name); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			libraries[name].label.Device = dev.String()
		}
	}
	progress := cli.NewProgress("timing", len(rows))
	defer progress.Close()
	store := sweep.NewStore(f.scratch)
	for _, row := range rows {
		peer, err := newFormula(libraries[libraryFor(row)], row, store)
		if err != nil {
			return nil, err
		}
		reference, err := peer.reference()
		if err != nil {
			return nil, fmt.Errorf("%v: %w", row.Work, err)
		}
		weft := sweep.Weft{Weft: bench.Weft{Device: dev, Kernel: bench.Tuned}, Row: row, Store: store}
		results = append(results, runner.Race(ctx, row.Task(reference), weft, peer)...)
		progress.Add(1)
	}
	return results, nil
}

func libraryFor(row sweep.Row) string {
	if row.NeedsPyTorch() {
		return "pytorch"
	}
	return "openblas"
}

// A formula is a Python peer at one row of the sweep.
type formula struct {
	*remote
	text     string
	operands []operand
}

func newFormula(library *remote, row sweep.Row, store *sweep.Store) (formula, error) {
	f := formula{remote: library, text: row.Formula}
	for i, a := range row.Operands {
		path, err := store.Path(row, i)
		if err != nil {
			return f, err
		}
		shape := append([]int{}, a.Shape...) // a scalar's is [], and not null
		f.operands = append(f.operands, operand{Path: path, DType: a.DType.String(), Shape: shape, Transposed: a.Transposed})
	}
	return f, nil
}

func (f formula) reference() (sweep.Reference, error) {
	a, err := f.call(request{Do: "reference", Formula: f.text, Operands: f.operands})
	return sweep.Reference{Size: a.Size, At: a.At, Values: a.Values}, err
}

func (f formula) Prepare(context.Context, bench.Work) (bench.Trial, error) {
	_, err := f.call(request{Do: "prepare", Formula: f.text, Operands: f.operands})
	return f.remote, err
}
