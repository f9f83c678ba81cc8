package onnx

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/onnx/internal/graph"
	"github.com/weftgpu/weft/onnx/internal/plan"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Options configures loading. The zero value is the default.
type Options struct {
	// ExternalData holds the files in which a large model keeps its weights. For
	// [LoadPath] it is by default the model's folder, which no location may lead out of.
	ExternalData fs.FS
}

// A Model is a network with its weights on a device. It is safe to share between goroutines.
type Model struct {
	info    *Info
	graph   *graph.Graph
	plan    *plan.Plan
	weights *ops.Scope     // which owns them
	host    *tensor.Device // for arithmetic on shapes
	closed  atomic.Bool
}

// Load reads a model from r onto dev. The caller closes it.
func Load(ctx context.Context, dev *tensor.Device, r io.Reader, opts Options) (*Model, error) {
	m, err := load(ctx, dev, r, opts)
	return m, inFunction("Load", "", err)
}

// LoadPath is [Load] for the file at path, and any external data beside it.
func LoadPath(ctx context.Context, dev *tensor.Device, path string, opts Options) (*Model, error) {
	file, err := open(path)
	if err != nil {
		return nil, inFunction("LoadPath", "", err)
	}
	defer file.Close()
	if opts.ExternalData == nil {
		opts.ExternalData = modelFolder{path}
	}
	m, err := load(ctx, dev, file, opts)
	return m, inFunction("LoadPath", path, err)
}

func open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder: name the .onnx file in it", path)
	}
	return os.Open(path)
}

// inFunction puts the name of a function of this package, and any path, on an error.
func inFunction(name, path string, err error) error {
	switch {
	case err == nil:
		return nil
	case path == "":
		return fmt.Errorf("onnx.%s: %w", name, err)
	default:
		return fmt.Errorf("onnx.%s: %s: %w", name, path, err)
	}
}

func load(ctx context.Context, dev *tensor.Device, r io.Reader, opts Options) (_ *Model, err error) {
	if dev.Info().Class == "" { // as for a nil or zero device
		return nil, engine.Errorf(tensor.ErrArgument, "the device is nil")
	}
	m := &Model{weights: ops.NewScope(ctx, dev)}
	defer func() {
		if err != nil {
			m.Close()
		}
	}()
	w := newWeightLoader(ctx, m.weights, opts.ExternalData)
	defer w.close()
	if m.graph, m.info, err = parse(ctx, r, w.receive); err != nil {
		return nil, err
	}
	if unsupported := m.info.Unsupported; len(unsupported) > 0 {
		return nil, engine.Errorf(tensor.ErrUnsupported, "the model needs what is not supported: %s", strings.Join(unsupported, "; "))
	}
	if m.host, err = cpu.Open(ctx, cpu.Options{Threads: 1, TuningCache: noTuning{}}); err != nil {
		return nil, err
	}
	host := ops.NewScope(ctx, m.host)
	defer host.Close()
	if err := m.graph.Optimize(graph.Environment{Weights: m.weights, Host: host, Load: w.load}); err != nil {
		return nil, err
	}
	m.plan = plan.New(m.graph, m.host)
	return m, nil
}

// noTuning is a tuning cache that stays empty, and so touches no file.
type noTuning struct{}

func (noTuning) Load() ([]byte, error) { return nil, nil }
func (noTuning) Save([]byte) error     { return nil }

// Info describes the model. The result is the caller's own.
func (m *Model) Info() *Info {
	if m == nil || m.info == nil {
		return &Info{}
	}
	return m.info.clone()
}

// Close frees the model's weights and compiled programs. It may be repeated. Later runs
// fail with [tensor.ErrClosed], and so may any that is under way.
func (m *Model) Close() {
	if m == nil || m.closed.Swap(true) {
		return
	}
	if m.plan != nil {
		m.plan.Close()
	}
	if m.graph != nil {
		m.graph.Release()
	}
	m.weights.Close()
	_ = m.host.Close() // a CPU device has nothing that could fail
}
