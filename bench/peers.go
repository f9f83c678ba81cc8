//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/apps/bench/model"
)

// A peer installs and starts a library, and adds it to the field along with
// Weft on the same device.
type peer struct {
	name  string
	start func(ctx context.Context, f *field) error
}

var peers = []peer{
	{"gonum", startGonum},
	python("openblas"), python("scipy"), python("pytorch"), python("onnxruntime"), python("sentence-transformers"),
	{"burn", startBurn},
	{"cublas", startCuBLAS},
	inBrowser("jax-js", withWebGPU), inBrowser("tfjs", withWebGPU), inBrowser("ort-web", withWebGPU),
	inBrowser("ort-wasm", withoutWebGPU), inBrowser("tfjs-cpu", withoutWebGPU),
}

func peerNames() (names []string) {
	for _, p := range peers {
		names = append(names, p.name)
	}
	return names
}

func choosePeers(list string) ([]peer, error) {
	if list == "" {
		return peers, nil
	}
	names := bench.List(list)
	for _, name := range names {
		if !slices.Contains(peerNames(), name) {
			return nil, fmt.Errorf("unknown peer %q", name)
		}
	}
	return slices.DeleteFunc(slices.Clone(peers), func(p peer) bool { return !slices.Contains(names, p.name) }), nil
}

func startGonum(ctx context.Context, f *field) error {
	dev, err := f.cpu(ctx)
	if err == nil {
		f.contenders = append(f.contenders, gonum{dev.String()})
	}
	return err
}

func python(library string) peer {
	return peer{library, func(ctx context.Context, f *field) error {
		dev, err := f.cpu(ctx)
		if err != nil {
			return err
		}
		r, err := f.startPython(ctx, library)
		if err == nil {
			r.label.Device, f.contenders = dev.String(), append(f.contenders, r)
		}
		return err
	}}
}

func startCuBLAS(ctx context.Context, f *field) error {
	if _, err := exec.LookPath("nvidia-smi"); err != nil {
		return errors.New("there is no NVIDIA GPU")
	}
	r, err := f.startPython(ctx, "cublas")
	if err != nil {
		return err
	}
	return f.addOnAdapter(ctx, r)
}

// keepFreedMemory has glibc reuse large blocks, as Weft's allocator does. Without
// it a peer would pay for fresh pages in each run of an op that returns an array.
var keepFreedMemory = []string{"MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=4000000000"}

func (f *field) startPython(ctx context.Context, library string) (*remote, error) {
	interpreter, err := f.installPython(ctx)
	if err != nil {
		return nil, err
	}
	threads := strconv.Itoa(runtime.GOMAXPROCS(0))
	cmd := exec.CommandContext(ctx, interpreter, "-B", filepath.Join(f.source("python"), "peer.py"), library, threads)
	cmd.Env = append(os.Environ(), keepFreedMemory...)
	return f.startProcess(cmd)
}

// installPython returns an interpreter that has the peers' packages.
func (f *field) installPython(ctx context.Context) (string, error) {
	if f.python != "" {
		return f.python, nil
	}
	venv := filepath.Join(f.cache, "python")
	interpreter := filepath.Join(venv, "bin", "python")
	if runtime.GOOS == "windows" {
		interpreter = filepath.Join(venv, "Scripts", "python")
	}
	requirements := filepath.Join(f.source("python"), "requirements.txt")
	return interpreter, install(venv, requirements, func() error {
		if err := command(ctx, "", "python3", "-m", "venv", venv).Run(); err != nil {
			return err
		}
		return command(ctx, "", interpreter, "-m", "pip", "install", "--quiet", "--requirement", requirements).Run()
	})
}

// exportONNX has PyTorch write a model for the browser's ONNX Runtime.
func (f *field) exportONNX(ctx context.Context, m model.Model) error {
	script := filepath.Join(f.source("python"), "models.py")
	return install(f.onnxFolder(), script, func() error {
		interpreter, err := f.installPython(ctx)
		if err != nil {
			return err
		}
		return command(ctx, "", interpreter, "-B", script, "export", filepath.Join(f.onnxFolder(), m.Name+".onnx")).Run()
	})
}

func (f *field) onnxFolder() string { return filepath.Join(f.cache, "onnx") }

func startBurn(ctx context.Context, f *field) error {
	target := filepath.Join(f.cache, "burn")
	if err := command(ctx, f.source("burn"), "cargo", "build", "--release", "--locked", "--quiet", "--target-dir", target).Run(); err != nil {
		return fmt.Errorf("building it with cargo: %w", err)
	}
	program := exec.CommandContext(ctx, filepath.Join(target, "release", "burn-peer"))
	program.Dir = target // where it keeps what its autotuning found
	r, err := f.startProcess(program)
	if err != nil {
		return err
	}
	return f.addOnAdapter(ctx, r)
}

// command returns a step of an installation, which reports to standard error.
func command(ctx context.Context, dir, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, os.Stderr, os.Stderr
	return cmd
}

// install fills a folder, unless it was last filled from the same pins.
func install(dir, pinsFile string, fill func() error) error {
	pins, err := os.ReadFile(pinsFile)
	if err != nil {
		return err
	}
	stamp := filepath.Join(dir, "pins")
	if installed, _ := os.ReadFile(stamp); string(installed) == string(pins) {
		return nil
	}
	fmt.Fprintln(os.Stderr, "installing into", dir)
	if err := errors.Join(os.MkdirAll(dir, 0o755), fill()); err != nil {
		return fmt.Errorf("installing it: %s", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	return os.WriteFile(stamp, pins, 0o644)
}
