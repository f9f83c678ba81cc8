//go:build !js

package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/onnxmodel"
	"github.com/weftgpu/weft/internal/apps/bench/report"
	"github.com/weftgpu/weft/internal/apps/bench/sweep"
	"github.com/weftgpu/weft/internal/testing/onnxcase"
	"github.com/weftgpu/weft/tensor"
)

// The peers that run ONNX files.
const nativeONNX, browserONNX = "onnxruntime", "ort-web"

// chooseONNX returns the models that some names stand for, or with none, all. A
// name may leave out the exporter, as "vit" does.
func chooseONNX(names []string) (models []onnxmodel.Model, err error) {
	if len(names) == 0 {
		return onnxmodel.All, nil
	}
	var known []string
	for _, m := range onnxmodel.All {
		known = append(known, m.Name)
	}
	for _, name := range names {
		before := len(models)
		for _, m := range onnxmodel.All {
			if m.Name == name || !slices.Contains(known, name) && strings.HasPrefix(m.Name, name+"-") {
				models = append(models, m)
			}
		}
		if len(models) == before {
			return nil, fmt.Errorf("unknown ONNX model %q: use %s", name, strings.Join(known, ", "))
		}
	}
	return models, nil
}

// chooseONNXPeers is choosePeers among those that run ONNX files.
func chooseONNXPeers(list string) ([]peer, error) {
	chosen, err := choosePeers(cmp.Or(list, nativeONNX+","+browserONNX))
	if slices.ContainsFunc(chosen, func(p peer) bool { return p.name != nativeONNX && p.name != browserONNX }) {
		return nil, fmt.Errorf("only %s and %s run ONNX files", nativeONNX, browserONNX)
	}
	return chosen, err
}

// runONNX races ONNX Runtime at each of the chosen models, and reports.
func runONNX(ctx context.Context, o *options, f *field, r *report.Report, stdout io.Writer) error {
	f.onnxModels = cmp.Or(o.onnxFolder, f.onnxModels)
	for _, p := range o.peers {
		models := slices.DeleteFunc(slices.Clone(o.onnx), func(m onnxmodel.Model) bool {
			return p.name == browserONNX && m.Name != onnxmodel.InBrowser
		})
		if len(models) == 0 {
			continue
		}
		fmt.Fprintln(os.Stderr, "starting", p.name)
		if err := p.start(ctx, f); err != nil && ctx.Err() == nil {
			r.Absent = append(r.Absent, fmt.Sprintf("%s: %v", p.name, err))
			continue
		}
		for _, m := range models {
			results, err := raceONNX(ctx, &o.runner, f, m, p.name == browserONNX)
			if err := cmp.Or(ctx.Err(), err); err != nil {
				return fmt.Errorf("%s: %w", m.Name, err)
			}
			r.Results = append(r.Results, results...)
		}
	}
	if err := cmp.Or(sweep.WriteSummary(stdout, r.Results), r.SaveJSON(o.output)); err != nil {
		return err
	}
	for _, absent := range r.Absent {
		fmt.Fprintln(stdout, "Not run:", absent)
	}
	fmt.Fprintf(stdout, "\nOn %s. Wrote %s.json\n", r.Machine, o.output)
	return nil
}

// raceONNX returns Weft's result at a model, and then its peer's.
func raceONNX(ctx context.Context, runner *bench.Runner, f *field, m onnxmodel.Model, inBrowser bool) ([]bench.Result, error) {
	folder, err := f.installONNX(ctx, m)
	if err != nil {
		return nil, err
	}
	host, err := f.cpu(ctx)
	if err != nil {
		return nil, err
	}
	c, err := onnxcase.Read(ctx, host, os.DirFS(folder))
	if err != nil {
		return nil, err
	}
	defer c.Release()
	if inBrowser {
		c = onnxmodel.ForBrowser(c)
	}
	task, err := onnxmodel.NewTask(ctx, m.Name, c)
	if err != nil {
		return nil, err
	}
	var contenders []bench.Contender
	device, q := host.String(), request{Do: "prepare", Work: &task.Work, Folder: folder}
	if inBrowser {
		device = f.pages[withWebGPU].device
		if q.Operands, err = f.storeTokens(ctx, c.Inputs); err != nil {
			return nil, err
		}
	} else {
		contenders = append(contenders, onnxmodel.Weft{Weft: bench.Weft{Device: host, Kernel: bench.Tuned}, Folder: os.DirFS(folder), Inputs: c.Inputs})
	}
	for _, r := range f.remotesOn(device) {
		contenders = append(contenders, onnxPeer{r.(*remote), q})
	}
	fmt.Fprintf(os.Stderr, "timing %s on %s\n", m.Name, device)
	return runner.Race(ctx, task, contenders...), nil
}

// installONNX returns a model's folder, which it has a script write if need be.
func (f *field) installONNX(ctx context.Context, m onnxmodel.Model) (string, error) {
	folder := filepath.Join(f.onnxModels, m.Name)
	if _, err := os.Stat(filepath.Join(folder, onnxcase.ToleranceFile)); err == nil {
		return folder, nil
	}
	interpreter, err := f.installPython(ctx)
	if err != nil {
		return "", err
	}
	return folder, command(ctx, "", interpreter, "-B", filepath.Join(f.module, "onnx", "testdata", m.Script), f.onnxModels, m.Name).Run()
}

// storeTokens writes MiniLM's inputs as operands, since a browser cannot read an archive.
func (f *field) storeTokens(ctx context.Context, inputs map[string]*tensor.Tensor) (operands []operand, err error) {
	for name, t := range inputs {
		o := operand{Name: name, Path: filepath.Join(f.scratch, filepath.Base(name)), DType: dtype.I64.String(), Shape: t.Shape()}
		tokens, readErr := tensor.Read[int64](ctx, t)
		data, encodeErr := binary.Append(nil, binary.LittleEndian, tokens)
		if err := errors.Join(readErr, encodeErr, os.WriteFile(o.Path, data, 0o600)); err != nil {
			return nil, err
		}
		operands = append(operands, o)
	}
	return operands, nil
}

// An onnxPeer is a remote, with the request that has it load a model.
type onnxPeer struct {
	*remote
	load request
}

func (p onnxPeer) Prepare(context.Context, bench.Work) (bench.Trial, error) {
	_, err := p.call(p.load)
	return p.remote, err
}
