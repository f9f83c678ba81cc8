//go:build !js

package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/report"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// factoringTolerance allows for eigenvectors and singular vectors, which move by the rounding
// error over the gap to the next value. The closest gaps here are some 10⁻⁴ of the norm.
const factoringTolerance = 1e-8

// chooseFactorings returns those with the given functions, or all.
func chooseFactorings(names []string) ([]factoring, error) {
	for _, name := range names {
		if !slices.ContainsFunc(factorings, func(f factoring) bool { return f.function == name }) {
			return nil, fmt.Errorf("linalg does not time %q", name)
		}
	}
	return slices.DeleteFunc(slices.Clone(factorings), func(f factoring) bool {
		return len(names) > 0 && !slices.Contains(names, f.function)
	}), nil
}

// runFactorings races NumPy and gonum at linear algebra, and reports.
func runFactorings(ctx context.Context, o *options, f *field, r *report.Report, stdout io.Writer) (err error) {
	r.Results, err = raceFactorings(ctx, &o.runner, f, o.factorings)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if err := cmp.Or(r.WriteTable(stdout), r.Save(o.output)); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "\nWrote %s.json and %s.html\n", o.output, o.output)
	return nil
}

func raceFactorings(ctx context.Context, runner *bench.Runner, f *field, chosen []factoring) (results []bench.Result, err error) {
	dev, err := f.cpu(ctx)
	if err != nil {
		return nil, err
	}
	numpy, err := f.startPython(ctx, "openblas")
	if err != nil {
		return nil, fmt.Errorf("NumPy: %w", err)
	}
	numpy.label.Device = dev.String()
	for _, job := range chosen {
		p := job.problem()
		peer := formula{remote: numpy, text: job.formula}
		if peer.operands, err = p.save(f.scratch); err != nil {
			return nil, err
		}
		work := bench.Work{Op: job.function, Shape: p.shapes[0], DType: "f64"}
		reference, err := peer.reference()
		if err != nil {
			return nil, fmt.Errorf("%v: %w", work, err)
		}
		task := bench.Task{Work: work, Judge: reference.Within(factoringTolerance), Amount: float64(job.count), Unit: "matrices/s"}
		weft := weftFactoring{bench.Weft{Device: dev, Kernel: bench.Tuned}, p}
		results = append(results, runner.Race(ctx, task, weft, peer, gonumFactoring{gonum{dev.String()}, p})...)
	}
	return results, nil
}

// save writes a problem's operands to a folder, for another process.
func (p problem) save(folder string) (operands []operand, err error) {
	for i, values := range p.operands {
		o := operand{Path: filepath.Join(folder, fmt.Sprint(i, ".bin")), DType: "f64", Shape: p.shapes[i]}
		data, err := binary.Append(nil, binary.LittleEndian, values)
		if err := cmp.Or(err, os.WriteFile(o.Path, data, 0o600)); err != nil {
			return nil, err
		}
		operands = append(operands, o)
	}
	return operands, nil
}

type weftFactoring struct {
	bench.Weft
	problem problem
}

func (c weftFactoring) Prepare(ctx context.Context, _ bench.Work) (bench.Trial, error) {
	s, p := ops.NewScope(ctx, c.Device), c.problem
	a, b := ops.FromSlice(s, p.operands[0], p.shapes[0]...), ops.FromSlice(s, p.operands[1], p.shapes[1]...)
	return bench.NewTrial(s, func(s *ops.Scope) *tensor.Tensor { return p.weft(s, a, b) }), nil
}

type gonumFactoring struct {
	gonum
	problem problem
}

func (c gonumFactoring) Prepare(context.Context, bench.Work) (bench.Trial, error) {
	return hostTrial[float64](c.problem.runGonum), nil
}
