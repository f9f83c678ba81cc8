package nn_test

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/nn/optim"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

// values reads all of a model's tensors.
func values(t *testing.T, model any) map[string][]float64 {
	state, err := nn.State(model)
	must(t, err)
	all := map[string][]float64{}
	for name, x := range state {
		all[name] = read(t, x)
	}
	return all
}

func TestSavedWeightsHavePyTorchsNamesAndShapes(t *testing.T) {
	s, path := scope(t, testenv.CPU(t)), filepath.Join(t.TempDir(), "model.safetensors")
	saved, loaded := newEveryLayer(s, 1), newEveryLayer(s, 2)
	must(t, nn.Save(t.Context(), path, saved))
	must(t, nn.Load(t.Context(), path, loaded, nn.LoadOptions{}))
	if !reflect.DeepEqual(values(t, loaded), values(t, saved)) {
		t.Error("the loaded model differs")
	}
	shapes := func(path string) map[string][]int {
		header, err := safetensors.StatPath(t.Context(), path)
		must(t, err)
		all := map[string][]int{}
		for _, info := range header.Tensors {
			all[info.Name] = info.Shape
		}
		return all
	}
	if got, want := shapes(path), shapes("testdata/layers.safetensors"); !reflect.DeepEqual(got, want) {
		t.Errorf("the file has %v, and PyTorch's has %v", got, want)
	}
}

func TestWeightsThatDoNotFitAreNamedAndChangeNothing(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	m := newEveryLayer(s, 1)
	before := values(t, m)
	other, err := nn.State(newEveryLayer(s, 2))
	must(t, err)
	delete(other, "embed.weight") // which is tied, and so not missing
	with := func(name string, x *tensor.Tensor) map[string]*tensor.Tensor {
		changed := maps.Clone(other)
		if changed[name] = x; x == nil {
			delete(changed, name)
		}
		return changed
	}
	set := func(values map[string]*tensor.Tensor, opts nn.LoadOptions) error {
		return nn.SetState(t.Context(), m, values, opts)
	}
	lenient := nn.LoadOptions{AllowMissing: true, AllowUnused: true}
	expectError(t, set(with("convs.1.bias", nil), nn.LoadOptions{}), tensor.ErrArgument, "missing: convs.1.bias")
	expectError(t, set(with("extra", other["up.bias"]), nn.LoadOptions{}), tensor.ErrArgument, "not in the model: extra")
	expectError(t, set(with("up.bias", s.Ones(dtype.F32, 3)), lenient), tensor.ErrShape, "up.bias is [3], not [2]")
	expectError(t, set(with("up.bias", s.Ones(dtype.I8, 2)), lenient), tensor.ErrDType, "up.bias is i8, not f32")
	expectError(t, set(with("up.bias", scope(t, testenv.CPU(t)).Ones(dtype.F32, 2)), lenient), tensor.ErrWrongDevice)
	expectError(t, set(nil, nn.LoadOptions{}), tensor.ErrArgument, "and 17 more")
	expectError(t, set(map[string]*tensor.Tensor{"module.up.bias": other["up.bias"]}, lenient), tensor.ErrArgument, "none of the model's tensors")
	expectError(t, nn.Load(t.Context(), "testdata/results.safetensors", m, nn.LoadOptions{}), tensor.ErrArgument, "results.safetensors", "missing: embed.weight")
	if !reflect.DeepEqual(values(t, m), before) {
		t.Error("a load that failed changed the model")
	}
	must(t, set(map[string]*tensor.Tensor{"up.bias": s.Full(dtype.BF16, 3, 2), "extra": other["up.bias"]}, lenient))
	if before["up.bias"] = []float64{3, 3}; !reflect.DeepEqual(values(t, m), before) {
		t.Error("a lenient load did not change just its one tensor")
	}
}

func TestValuesThatWouldLoadWronglyChangeNothing(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		tied := s.Zeros(dtype.F32, 2, 2)
		m := struct{ Encode, Decode, Count, Last *tensor.Tensor }{tied, tied.T(), s.Zeros(dtype.I8), s.Zeros(dtype.F32, 1)}
		before := values(t, m)
		matrix := ops.FromSlice(s, []float32{1, 2, 3, float32(math.NaN())}, 2, 2)
		good := map[string]*tensor.Tensor{"encode": matrix, "decode": matrix.T(), "count": s.Full(dtype.I32, 100), "last": s.Ones(dtype.F32, 1)}
		set := func(model any, name string, value *tensor.Tensor) error {
			changed := maps.Clone(good)
			changed[name] = value
			return nn.SetState(t.Context(), model, changed, nn.LoadOptions{})
		}
		expectError(t, set(m, "decode", matrix), tensor.ErrArgument, "different values: encode and decode")
		expectError(t, set(m, "count", s.Full(dtype.I32, 300)), tensor.ErrDType, "count is i32, and does not fit i8")
		expectError(t, set(m, "last", s.IndexSelect(good["last"], 0, ops.FromSlice(s, []int32{5}))), tensor.ErrIndex, "last: IndexSelect")

		broken := m
		broken.Last = scope(t, testenv.CPU(t)).Zeros(dtype.F32, 1)
		expectError(t, nn.SetState(t.Context(), broken, good, nn.LoadOptions{}), tensor.ErrWrongDevice, "last")
		broken.Last = s.Zeros(dtype.F32, 1)
		broken.Last.Release()
		expectError(t, nn.SetState(t.Context(), broken, good, nn.LoadOptions{}), tensor.ErrReleased, "last was released")
		if !reflect.DeepEqual(values(t, m), before) {
			t.Error("a load that failed changed the model")
		}

		// A weight that has failed, for whatever reason, is mended by a load.
		expectError(t, s.Child().Assign(m.Last, broken.Last), tensor.ErrReleased)
		must(t, nn.SetState(t.Context(), m, good, nn.LoadOptions{}))
		if got := values(t, m); got["decode"][1] != 3 || got["count"][0] != 100 || got["last"][0] != 1 {
			t.Errorf("the model is %v", got)
		}
	})
}

// A run trains a small network that has a state of every kind.
type run struct {
	nn.Checkpoint
	step func()
}

func newRun(t *testing.T, s *ops.Scope, seed uint64) *run {
	r := nn.NewRandom(s, seed)
	m := &struct {
		Embed nn.Embedding
		Norm  nn.BatchNorm
		Head  nn.Linear
	}{nn.NewEmbedding(s, r, 5, 8), nn.NewBatchNorm(s, 8), nn.NewLinear(s, r, 8, 5)}
	must(t, nn.Cast(s, &m.Head, dtype.BF16))
	params, err := nn.Parameters(m)
	must(t, err)
	optimizer, err := optim.NewAdamW(s, params, optim.AdamWOptions{})
	must(t, err)
	p := ops.Compile(func(s *ops.Scope, _ ...*tensor.Tensor) []*tensor.Tensor {
		ids := s.RandomInts(0, 5, r.Next(s), 300)
		loss, grads := s.Grad(params.Tensors(), func(s *ops.Scope) *tensor.Tensor {
			x := nn.Dropout{P: 0.25, Random: r}.Forward(s, m.Norm.Forward(s, m.Embed.Forward(s, ids), true), true)
			return s.CrossEntropy(m.Head.Forward(s, x), ids, ops.CrossEntropyOptions{})
		})
		must(t, optimizer.Step(s, grads, s.Scalar(0.01)))
		return []*tensor.Tensor{loss}
	})
	t.Cleanup(p.Close)
	return &run{nn.Checkpoint{Model: m, Optimizer: optimizer, Random: r}, func() {
		child := s.Child()
		defer child.Close()
		read(t, p.Run(child)[0])
	}}
}

func (r *run) take(steps int) *run {
	for range steps {
		r.step()
	}
	return r
}

func (r *run) saved(t *testing.T) (path string, contents []byte) {
	path = filepath.Join(t.TempDir(), "run.safetensors")
	must(t, r.Save(t.Context(), path))
	contents, err := os.ReadFile(path)
	must(t, err)
	return path, contents
}

func TestResumedRunEqualsUnbrokenOne(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		unbroken, resumed := newRun(t, s, 1).take(5), newRun(t, s, 2).take(1)
		unbroken.Notes = map[string]string{"epoch": "3", "format": "mine"}
		path, halfway := unbroken.saved(t)
		must(t, resumed.Load(t.Context(), path))
		_, want := unbroken.take(5).saved(t)
		if _, got := resumed.take(5).saved(t); !bytes.Equal(got, want) || bytes.Equal(got, halfway) || !maps.Equal(resumed.Notes, unbroken.Notes) {
			t.Error("the runs differ")
		}
	})
}

// This file was written by the first version of the format, and must load in every later one.
func TestFirstFormatLoads(t *testing.T) {
	const path = "testdata/checkpoint1.safetensors"
	s := scope(t, testenv.CPU(t))
	whole, weights := newRun(t, s, 2), newRun(t, s, 3)
	must(t, whole.Load(t.Context(), path))
	must(t, nn.Load(t.Context(), path, weights.Model, nn.LoadOptions{}))
	steps, err := whole.Optimizer.(*optim.Optimizer).Steps(t.Context())
	if must(t, err); steps != 5 || whole.Notes["epoch"] != "3" || !reflect.DeepEqual(values(t, whole.Model), values(t, weights.Model)) {
		t.Errorf("it has %d steps and the notes %v, or other weights than Load finds", steps, whole.Notes)
	}
}

func TestCheckpointsThatDoNotFitChangeNothing(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	r := newRun(t, s, 1)
	path, before := r.saved(t)
	_, later := r.take(1).saved(t)
	must(t, r.Load(t.Context(), path))
	load := func(contents []byte) error {
		other := filepath.Join(t.TempDir(), "other.safetensors")
		must(t, os.WriteFile(other, contents, 0o600))
		return r.Load(t.Context(), other)
	}
	expectError(t, load(bytes.Replace(later, []byte(`"weft.checkpoint":"1"`), []byte(`"weft.checkpoint":"2"`), 1)), tensor.ErrArgument, "upgrade Weft")
	expectError(t, load(bytes.Replace(later, []byte("head.bias.master"), []byte("head.bias.mister"), 1)), tensor.ErrArgument, "missing: optimizer.head.bias.master")
	expectError(t, r.Load(t.Context(), "testdata/layers.safetensors"), tensor.ErrArgument, "not a checkpoint")
	expectError(t, r.Load(t.Context(), path+".none"), fs.ErrNotExist)
	expectError(t, (&nn.Checkpoint{Model: r.Model, Optimizer: (*optim.Optimizer)(nil)}).Save(t.Context(), path), tensor.ErrArgument, "optimiser has no state")
	if load(later[:len(later)-1]) == nil {
		t.Error("a cut checkpoint loaded")
	}
	if _, now := r.saved(t); !bytes.Equal(now, before) {
		t.Error("a load that failed changed the run")
	}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	expectError(t, r.take(1).Save(ended, path), context.Canceled)
	files, _ := os.ReadDir(filepath.Dir(path))
	if now, _ := os.ReadFile(path); !bytes.Equal(now, before) || len(files) != 1 {
		t.Error("a save that failed changed the folder")
	}
}
