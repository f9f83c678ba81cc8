//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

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
	python  string // an interpreter to use as it is; "" to install one

	onnxModels string // has a folder for each ONNX model

	processor *tensor.Device
	adapters  map[string]*tensor.Device
	site      string // the address of the browsers' pages, once it is served
	pages     map[browserKind]*page
	closers   []func()
}

func newField(python string) (*field, error) {
	module, err := findModule()
	if err != nil {
		return nil, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "weft-bench")
	return &field{
		module: module, cache: filepath.Join(cache, "weft", "bench"), scratch: scratch, python: python,
		onnxModels: filepath.Join(cache, "weft", "bench", "onnx-models"),
		adapters:   map[string]*tensor.Device{}, pages: map[browserKind]*page{},
	}, err
}

// findModule returns the root of the clone that holds the working directory. It
// does without the go command, so that a prebuilt benchmark runs anywhere.
func findModule() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "bench", "peers")); err == nil {
			return dir, nil
		}
		if filepath.Dir(dir) == dir {
			return "", errors.New("run this from inside a clone of Weft")
		}
		dir = filepath.Dir(dir)
	}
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

// remotesOn returns the contenders on a device that are in other processes.
func (f *field) remotesOn(device string) []bench.Contender {
	return slices.DeleteFunc(slices.Clone(f.contenders), func(c bench.Contender) bool {
		_, isRemote := c.(*remote)
		return !isRemote || c.Label().Device != device
	})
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
