//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

// A field is the contenders of one run, and what they share.
type field struct {
	contenders []bench.Contender

	module  string // Weft's source
	cache   string // where peers are installed
	scratch string // holds operands, and Weft's wasm build

	processor *tensor.Device
	adapters  map[string]*tensor.Device
	tab       context.Context // the browser's, once it is started
	closers   []func()
}

func newField() (*field, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/weftgpu/weft").Output()
	if err != nil {
		return nil, errors.New("run this from inside a clone of Weft, with the go command on PATH")
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "weft-bench")
	return &field{
		module: strings.TrimSpace(string(module)), cache: filepath.Join(cache, "weft", "bench"), scratch: scratch,
		adapters: map[string]*tensor.Device{},
	}, err
}

func (f *field) close() {
	for _, end := range slices.Backward(f.closers) {
		end()
	}
	_ = os.RemoveAll(f.scratch) // it is in the system's temporary folder
}

func (f *field) source(peer string) string { return filepath.Join(f.module, "bench", "peers", peer) }

// cpu returns Weft's CPU device, which joins the field at the first call.
func (f *field) cpu(ctx context.Context) (_ *tensor.Device, err error) {
	if f.processor == nil {
		f.processor, err = f.add(cpu.Open(ctx, cpu.Options{}))
	}
	return f.processor, err
}

func (f *field) add(dev *tensor.Device, err error) (*tensor.Device, error) {
	if err == nil {
		f.closers = append(f.closers, func() { dev.Close() })
		f.contenders = append(f.contenders, bench.Weft{Device: dev, Kernel: bench.Tuned})
	}
	return dev, err
}

// addOnAdapter adds a peer, and Weft on the adapter that the peer names.
func (f *field) addOnAdapter(ctx context.Context, r *remote) error {
	name := r.label.Device
	if f.adapters[name] == nil {
		dev, err := f.add(wgpu.Open(ctx, wgpu.Options{Adapter: name}))
		if err != nil {
			return fmt.Errorf("opening its adapter %q with Weft: %w", name, err)
		}
		f.adapters[name] = dev
	}
	r.label.Device, f.contenders = f.adapters[name].String(), append(f.contenders, r)
	return nil
}
