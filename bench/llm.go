//go:build !js

package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/language"
	"github.com/weftgpu/weft/internal/apps/bench/report"
)

// chooseFormats returns the GGUF files that some names stand for, or with none, all.
func chooseFormats(names []string) ([]string, error) {
	for _, name := range names {
		if !slices.Contains(language.Formats, name) {
			return nil, fmt.Errorf("unknown format %q: use %s", name, strings.Join(language.Formats, ", "))
		}
	}
	if len(names) == 0 {
		return language.Formats, nil
	}
	return names, nil
}

// runLanguageModels races llama.cpp on the CPU, and reports.
func runLanguageModels(ctx context.Context, o *options, f *field, r *report.Report, stdout io.Writer) error {
	dev, err := f.cpu(ctx)
	if err != nil {
		return err
	}
	folder := filepath.Join(f.cache, "llama")
	library, err := f.startLlamaCpp(ctx, folder, o.llamaCpp)
	if err != nil {
		return fmt.Errorf("llama.cpp: %w", err)
	}
	library.label.Device = dev.String()
	reference, err := language.ReadReference(filepath.Join(folder, "models"))
	if err != nil {
		return err
	}
	weft := language.Weft{Weft: bench.Weft{Device: dev, Kernel: bench.Tuned}, Reference: reference}
	for _, task := range reference.Tasks(o.formats) {
		fmt.Fprintln(os.Stderr, "timing", task.Work.Op, task.Work.Variant)
		r.Results = append(r.Results, o.runner.Race(ctx, task, weft, llamaCpp{library})...)
		if dev.Trim(); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if err := cmp.Or(r.WriteTable(stdout), r.Save(o.output)); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "\nWrote %s.json and %s.html\n", o.output, o.output)
	return nil
}

// startLlamaCpp installs llama.cpp and its GGUF files in a folder, and starts it. It builds the
// library unless it is given a folder that has it.
func (f *field) startLlamaCpp(ctx context.Context, folder, built string) (*remote, error) {
	env := os.Environ()
	if built != "" {
		if libraries, _ := filepath.Glob(filepath.Join(built, "*llama.*")); len(libraries) == 0 {
			return nil, fmt.Errorf("its shared library is not in %s", built)
		}
		env = append(env, "LLAMA_CPP_LIB_PATH="+built)
	}
	interpreter, err := f.installPython(ctx)
	if err != nil {
		return nil, err
	}
	script := filepath.Join(f.source("python"), "llama.py")
	installer := command(ctx, "", interpreter, "-B", script, "install", folder)
	server := exec.CommandContext(ctx, interpreter, "-B", script, "serve", folder, strconv.Itoa(runtime.GOMAXPROCS(0)))
	installer.Env, server.Env = env, env
	if err := installer.Run(); err != nil {
		return nil, fmt.Errorf("installing it: %w", err)
	}
	return f.startProcess(server)
}

// llamaCpp is the peer, which finds its file by the work's variant.
type llamaCpp struct{ *remote }

func (p llamaCpp) Prepare(_ context.Context, w bench.Work) (bench.Trial, error) {
	_, err := p.call(request{Do: "prepare", Work: &w})
	return p.remote, err
}
