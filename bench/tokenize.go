//go:build !js

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/report"
	"github.com/weftgpu/weft/internal/apps/bench/tokenizing"
	"github.com/weftgpu/weft/models/hub"
)

// runTokenizers races Python's tokenizers on one thread, and reports.
func runTokenizers(ctx context.Context, o *options, f *field, r *report.Report, stdout io.Writer) (err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that the collector shares the thread too
	r.Results, err = raceTokenizers(ctx, &o.runner, f)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if err := cmp.Or(r.WriteTable(stdout), r.Save(o.output)); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "\nWrote %s.json and %s.html\n", o.output, o.output)
	return nil
}

func raceTokenizers(ctx context.Context, runner *bench.Runner, f *field) (results []bench.Result, err error) {
	dev, err := f.cpu(ctx)
	if err != nil {
		return nil, err
	}
	interpreter, err := f.installPython(ctx)
	if err != nil {
		return nil, err
	}
	library, err := f.startProcess(exec.CommandContext(ctx, interpreter, "-B", filepath.Join(f.source("python"), "tokenizing.py")))
	if err != nil {
		return nil, fmt.Errorf("tokenizers: %w", err)
	}
	library.label.Device = dev.String()

	pages, globErr := filepath.Glob(filepath.Join(f.module, "docs", "*.md"))
	prose, err := tokenizing.Prose(pages)
	if err := cmp.Or(globErr, err); err != nil {
		return nil, err
	}
	for _, corpus := range []tokenizing.Corpus{prose, tokenizing.Unspaced()} {
		texts := filepath.Join(f.scratch, "texts.json")
		data, err := json.Marshal(corpus.Texts)
		if err := cmp.Or(err, os.WriteFile(texts, data, 0o600)); err != nil {
			return nil, err
		}
		for _, m := range tokenizing.Models {
			file, err := hub.Download(ctx, m.Repo, "tokenizer.json", hub.Options{})
			if err != nil {
				return nil, err
			}
			peer := pythonTokenizer{library, []operand{{Path: file}, {Path: texts}}}
			reference, err := peer.call(request{Do: "reference", Operands: peer.files})
			if err != nil {
				return nil, fmt.Errorf("tokenizers: %w", err)
			}
			weft := tokenizing.Weft{Weft: bench.Weft{Device: dev, Kernel: bench.Tuned}, File: file, Corpus: corpus}
			results = append(results, runner.Race(ctx, corpus.Task(m.Name, reference.Values), weft, peer)...)
		}
	}
	return results, nil
}

// A pythonTokenizer is the peer with one tokenizer and corpus.
type pythonTokenizer struct {
	*remote
	files []operand // the tokenizer.json, and a JSON list of texts
}

func (p pythonTokenizer) Prepare(context.Context, bench.Work) (bench.Trial, error) {
	_, err := p.call(request{Do: "prepare", Operands: p.files})
	return p.remote, err
}
