package cpu_test

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/kernels/gemm"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A network is a small residual one. Its numbers are whole and small, so that
// compiled and eager code must agree exactly, whatever algorithms they use.
type network struct {
	*testing.T
	s       *ops.Scope
	seed    uint64
	weights []*tensor.Tensor
	program *ops.Program
}

func newNetwork(t *testing.T, opts cpu.Options) *network {
	dev, err := cpu.Open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	n := &network{T: t, s: ops.NewScope(t.Context(), dev)}
	for _, shape := range [][]int{{16, 3, 3, 3}, {16, 16, 3, 3}, {32, 8, 3, 3}, {128, 288}} {
		n.weights = append(n.weights, n.random(shape...))
	}
	n.program = ops.Compile(n.forward)
	t.Cleanup(func() {
		n.program.Close()
		n.s.Close()
		n.must(dev.Close())
	})
	return n
}

func (n *network) must(err error) {
	n.Helper()
	if err != nil {
		n.Error(err)
	}
}

// random returns −1, 0 and 1.
func (n *network) random(shape ...int) *tensor.Tensor {
	n.seed++
	s := n.s
	return s.Sub(s.Floor(s.Mul(s.Uniform(dtype.F32, n.seed, shape...), s.Scalar(3))), s.Scalar(1))
}

func (n *network) forward(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
	same := ops.ConvOptions{Padding: [2][2]int{{1, 1}, {1, 1}}, AllowWinograd: true}
	x := s.MaxPool2D(s.Conv2D(in[0], n.weights[0], same), ops.PoolOptions{Size: [2]int{2, 2}})
	x = s.ReLU(s.Add(s.Conv2D(x, n.weights[1], same), x))
	flipped := x.Slice(-1, -1, -100, -1)
	y := s.Conv2D(flipped, n.weights[2], ops.ConvOptions{Stride: [2]int{2, 2}, Groups: 2})
	return []*tensor.Tensor{s.Linear(s.Flatten(y, 1, 3), n.weights[3], nil)}
}

func (n *network) expectAgreement(when string, images *tensor.Tensor) {
	n.Helper()
	s := ops.NewScope(n.Context(), images.Device())
	defer s.Close()
	got, err := tensor.Read[float32](n.Context(), n.program.Run(s, images)[0])
	n.must(err)
	want, err := tensor.Read[float32](n.Context(), n.forward(s, images)[0])
	if n.must(err); !slices.Equal(got, want) {
		n.Errorf("%s, compiled and eager results differ", when)
	}
}

func TestPackedWeightsFollowWrites(t *testing.T) {
	n := newNetwork(t, cpu.Options{})
	s, images := n.s, n.random(5, 3, 14, 14)
	n.expectAgreement("at first", images)
	for name, write := range map[string]func(w *tensor.Tensor) error{
		"a write from the host": func(w *tensor.Tensor) error { return tensor.Write(w, slices.Repeat([]float32{1, -1, 0}, w.Len()/3)) },
		"an assignment":         func(w *tensor.Tensor) error { return s.Assign(w, n.random(w.Shape()...)) },
		"a write to a part":     func(w *tensor.Tensor) error { return s.AddAssign(w.Select(0, 1), s.Scalar(1)) },
		"a copy on write":       func(w *tensor.Tensor) error { return s.Assign(w.Select(0, 2), s.Reshape(w, w.Shape()...).Select(0, 3)) },
		"another program's write": func(w *tensor.Tensor) error {
			negate := ops.Compile(func(s *ops.Scope, _ ...*tensor.Tensor) []*tensor.Tensor {
				n.must(s.MulAssign(w, s.Scalar(-1)))
				return nil
			})
			defer negate.Close()
			negate.Run(s)
			return s.Err()
		},
	} {
		for _, w := range n.weights {
			n.must(write(w))
			n.expectAgreement("after "+name, images)
		}
	}
}

func TestPackedWeightsAreSharedAndFreed(t *testing.T) {
	for _, budget := range []int{0, 1 << 30} {
		n := newNetwork(t, cpu.Options{MemoryBudget: budget})
		few, more := n.random(5, 3, 14, 14), n.random(6, 3, 14, 14)
		before := few.Device().Memory().Live
		held := func() int { return few.Device().Memory().Live - before }
		var runs sync.WaitGroup
		for range 4 {
			runs.Go(func() { n.expectAgreement("side by side", few) })
		}
		runs.Wait()
		n.expectAgreement("afterwards", few)
		packed := held()
		if gemm.HasPanelKernel[float32]() != (packed > 0) {
			t.Errorf("under a budget of %d, the program holds %d bytes", budget, packed)
		}
		if n.expectAgreement("with another shape", more); held() != packed {
			t.Errorf("a second shape took the program from %d bytes to %d", packed, held())
		}
		other := ops.Compile(n.forward)
		other.Run(n.s, few)[0].Release()
		if other.Close(); held() != packed {
			t.Errorf("closing another program of the same weights took this one from %d bytes to %d", packed, held())
		}
		if n.program.Close(); held() != 0 {
			t.Errorf("a closed program holds %d bytes", held())
		}
	}
}

func TestBatchesOfAnySizeSharePackedWeights(t *testing.T) {
	n := newNetwork(t, cpu.Options{})
	s, weights := n.s, n.random(256, 128)
	program := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		return []*tensor.Tensor{s.MatMul(in[0], weights)}
	})
	defer program.Close()
	var held []int
	for _, shape := range [][]int{{6, 256}, {1, 6, 256}, {2, 6, 256}, {3, 2, 6, 256}} {
		x, step := n.random(shape...), s.Child()
		before := s.Device().Memory().Live
		got, err := tensor.Read[float32](t.Context(), program.Run(step, x)[0])
		n.must(err)
		want, err := tensor.Read[float32](t.Context(), step.MatMul(x, weights))
		if n.must(err); !slices.Equal(got, want) {
			t.Errorf("for %v, compiled and eager results differ", shape)
		}
		step.Close()
		held = append(held, s.Device().Memory().Live-before)
	}
	if slices.Max(held[1:]) > 0 {
		t.Errorf("the shapes added %v bytes", held)
	}
}

func TestPackedWeightsOutliveTheirOwner(t *testing.T) {
	n := newNetwork(t, cpu.Options{})
	images := n.random(5, 3, 14, 14)
	want, err := tensor.Read[float32](t.Context(), n.program.Run(n.s, images)[0])
	n.must(err)
	for _, w := range n.weights {
		shape := w.Shape()
		w.Release()
		n.random(shape...) // which would take its memory, were that free
	}
	got, err := tensor.Read[float32](t.Context(), n.program.Run(n.s, images)[0])
	if n.must(err); !slices.Equal(got, want) {
		t.Error("the results changed when the weights were released")
	}
}

func TestPackedWeightsKeepToTheBudget(t *testing.T) {
	for _, budget := range []int{1 << 20, 16 << 20} { // for some of the weights, and for all
		n := newNetwork(t, cpu.Options{MemoryBudget: budget})
		images := n.random(5, 3, 14, 14)
		dev := images.Device()
		free := budget - dev.Memory().Live
		n.expectAgreement("at first", images)
		if packed := dev.Memory().Live - (budget - free); packed > free/16 || gemm.HasPanelKernel[float32]() && packed == 0 {
			t.Errorf("with %d bytes free, the program holds %d", free, packed)
		}

		filler := n.s.Zeros(dtype.U8, free)
		if err := filler.Err(); err != nil {
			t.Fatalf("packed weights crowded out a tensor: %v", err)
		}
		s := ops.NewScope(t.Context(), dev)
		if err := n.program.Run(s, images)[0].Err(); !errors.Is(err, tensor.ErrOutOfMemory) {
			t.Errorf("with no memory left, a run gave %v", err)
		}
		s.Close()
		filler.Release()
		n.expectAgreement("after an eviction", images)
		if peak := dev.Memory().Peak; peak > budget {
			t.Errorf("the peak of %d bytes is over the budget of %d", peak, budget)
		}
	}
}

// Small weights and large ones are packed in different forms, and a write may turn one into the other.
func TestPackedBytesFollowWrites(t *testing.T) {
	dev := testenv.CPU(t)
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	bytes := func(limit float64, shape ...int) *tensor.Tensor {
		return s.Cast(s.Mul(s.Sub(s.Uniform(dtype.F32, uint64(limit), shape...), s.Scalar(0.5)), s.Scalar(2*limit)), dtype.I8)
	}
	x, weights, bias := bytes(129, 3, 11, 259), bytes(1, 131, 259), s.Uniform(dtype.F32, 1, 131)
	layer := func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		return []*tensor.Tensor{s.Add(s.Cast(s.MatMul(in[0], weights.T()), dtype.F32), bias)}
	}
	program := ops.Compile(layer)
	defer program.Close()
	for _, limit := range []float64{64, 128, 32} {
		if err := s.Assign(weights, bytes(limit, weights.Shape()...)); err != nil {
			t.Fatal(err)
		}
		want, wantErr := tensor.Read[float32](t.Context(), layer(s, x)[0])
		for run := range 2 {
			got, err := tensor.Read[float32](t.Context(), program.Run(s, x)[0])
			if err := errors.Join(err, wantErr); err != nil || !slices.Equal(got, want) {
				t.Errorf("with weights up to %v, run %d differs from eager code (error: %v)", limit, run, err)
			}
		}
	}
	before := dev.Memory().Live
	if program.Close(); gemm.HasBytePanelKernel() != (dev.Memory().Live < before) {
		t.Errorf("the program held %d bytes", before-dev.Memory().Live)
	}
}

// Maps between convolutions take their channels last too, unless something else reads one of their tensors.
func TestChannelsLastPassesThroughMaps(t *testing.T) {
	for _, alsoReturned := range []bool{false, true} {
		n := newNetwork(t, cpu.Options{})
		wide, narrow, gate, mask := n.random(16, 16, 3), n.random(16, 16, 1, 4), n.random(2, 16, 1), n.random(2, 1, 40)
		forward := func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
			same := ops.Conv1DOptions{Padding: [2]int{1, 1}}
			x := s.Conv1D(in[0], wide, same)
			gated := s.Mul(s.Mul(s.LeakyReLU(x, 2), gate), mask)
			y := s.Add(s.Conv1D(gated, wide, same), x)
			longer := s.ConvTranspose2D(s.Sub(s.Abs(y), gated).Unsqueeze(2), narrow, ops.ConvTransposeOptions{Stride: [2]int{1, 2}}).Squeeze(2)
			results := []*tensor.Tensor{s.Conv1D(s.Sign(longer), wide, same), s.Sum(y, -1)}
			if alsoReturned {
				return append(results, gated, longer.Narrow(1, 3, 5))
			}
			return results[:1]
		}
		program, signals := ops.Compile(forward), n.random(2, 16, 40)
		want := forward(n.s, signals)
		for i, result := range program.Run(n.s, signals) {
			if same, err := tensor.Item[bool](t.Context(), n.s.All(n.s.Equal(result, want[i]))); err != nil || !same {
				t.Errorf("result %d of %d differs from eager code's: %v", i, len(want), err)
			}
		}
		program.Close()
	}
}
