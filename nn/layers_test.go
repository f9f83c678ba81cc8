package nn_test

import (
	"math"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/nn"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

// everyLayer is the model of testdata/generate.py.
type everyLayer struct {
	Embed    nn.Embedding
	Head     nn.Linear
	Final    nn.LayerNorm `nn:"ln_f"`
	RMSNorm  nn.RMSNorm
	SelfAttn nn.MultiheadAttention
	Convs    []nn.Conv2D
	Conv1    nn.Conv1D
	Up       *nn.ConvTranspose2D
	BN1      nn.BatchNorm
	Conv3    nn.Conv3D
	GN       nn.GroupNorm
	Dropout  nn.Dropout
}

func newEveryLayer(s *ops.Scope, seed uint64) *everyLayer {
	r, twos := nn.NewRandom(s, seed), [2]int{2, 2}
	m := &everyLayer{
		Embed: nn.NewEmbedding(s, r, 7, 8), Final: nn.NewLayerNorm(s, 8), RMSNorm: nn.NewRMSNorm(s, 8), SelfAttn: nn.NewMultiheadAttention(s, r, 8, 2),
		Convs: []nn.Conv2D{
			nn.NewConv2D(s, r, 4, 6, [2]int{3, 2}, ops.ConvOptions{Stride: twos, Padding: [2][2]int{{1, 1}, {1, 1}}, Groups: 2}),
			nn.NewConv2D(s, r, 6, 4, [2]int{1, 1}, ops.ConvOptions{}),
		},
		Conv1: nn.NewConv1D(s, r, 5, 3, 3, ops.Conv1DOptions{Dilation: 2}),
		Up:    new(nn.NewConvTranspose2D(s, r, 4, 2, twos, ops.ConvTransposeOptions{Stride: twos})),
		Conv3: nn.NewConv3D(s, r, 1, 4, [3]int{2, 3, 2}, ops.Conv3DOptions{Stride: [3]int{2, 1, 1}}), GN: nn.NewGroupNorm(s, 2, 4),
		BN1: nn.NewBatchNorm(s, 4), Dropout: nn.Dropout{P: 0.5, Random: r},
	}
	m.Head.Weight = m.Embed.Weight
	return m
}

func TestLayersMatchPyTorch(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		m := newEveryLayer(s, 0)
		must(t, nn.Load(t.Context(), "testdata/layers.safetensors", m, nn.LoadOptions{}))
		file, err := safetensors.LoadPath(t.Context(), dev, "testdata/results.safetensors", safetensors.Options{})
		must(t, err)
		defer file.Release()
		x, images, memory := m.Embed.Forward(s, file.Tensors["ids"]), file.Tensors["images"], file.Tensors["memory"]
		training := m.BN1.Forward(s, images, true)
		for name, got := range map[string]*tensor.Tensor{
			"head":      m.Head.Forward(s, m.Final.Forward(s, x)),
			"rms_norm":  m.RMSNorm.Forward(s, m.Dropout.Forward(s, x, false)),
			"conv1":     m.Conv1.Forward(s, x),
			"causal":    m.SelfAttn.Forward(s, x, ops.AttentionOptions{Causal: true}),
			"cross":     m.SelfAttn.Attend(s, x, memory, s.Add(memory, memory), ops.AttentionOptions{}),
			"convs":     m.Up.Forward(s, m.Convs[1].Forward(s, m.Convs[0].Forward(s, images))),
			"volumes":   m.GN.Forward(s, m.Conv3.Forward(s, images.Unsqueeze(1))),
			"training":  training,
			"inference": m.BN1.Forward(s, images, false),
		} {
			want := file.Tensors[name]
			if !slices.Equal(got.Shape(), want.Shape()) || !slices.EqualFunc(read(t, got), read(t, want), func(a, b float64) bool { return math.Abs(a-b) < 1e-5 }) {
				t.Errorf("%s is %v, want %v", name, got, want)
			}
		}
		if batches := read(t, m.BN1.NumBatchesTracked); batches[0] != 1 {
			t.Errorf("the batch norm has tracked %v batches", batches)
		}
	})
}

func TestInitialWeightsAreSpreadAsPyTorchs(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	r := nn.NewRandom(s, 1)
	attention := nn.NewMultiheadAttention(s, r, 64, 4)
	uniform := func(bound float64) [2]float64 { return [2]float64{bound / math.Sqrt(3), bound} }
	for name, c := range map[string]struct {
		weights *tensor.Tensor
		spread  [2]float64 // the standard deviation, and the greatest magnitude
	}{
		"linear":           {nn.NewLinear(s, r, 25, 400).Weight, uniform(0.2)},
		"bias":             {nn.NewLinear(s, r, 25, 10000).Bias, uniform(0.2)},
		"embedding":        {nn.NewEmbedding(s, r, 100, 100).Weight, [2]float64{1, 6}},
		"grouped filters":  {nn.NewConv2D(s, r, 32, 100, [2]int{5, 5}, ops.ConvOptions{Groups: 2}).Weight, uniform(0.05)},
		"transposed":       {nn.NewConvTranspose2D(s, r, 100, 16, [2]int{5, 5}, ops.ConvTransposeOptions{}).Weight, uniform(0.05)},
		"first projection": {attention.InProjWeight, uniform(math.Sqrt(6.0 / 256))},
		"last projection":  {attention.OutProj.Weight, uniform(0.125)},
	} {
		mean, deviation, greatest := read(t, s.Mean(c.weights))[0], read(t, s.Std(c.weights))[0], read(t, s.Max(s.Abs(c.weights)))[0]
		if want := c.spread; math.Abs(mean) > 0.05*want[0] || math.Abs(deviation/want[0]-1) > 0.03 || greatest > want[1]*(1+1e-6) {
			t.Errorf("%s: the mean is %v, the deviation %v and the greatest %v, want 0 and %v", name, mean, deviation, greatest, want)
		}
	}
}

func TestDropoutDrawsAnewInAProgram(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	masks := func(seed uint64, compiled bool) (all [][]float64) {
		dropout := nn.Dropout{P: 0.5, Random: nn.NewRandom(s, seed)}
		run := func(s *ops.Scope, _ ...*tensor.Tensor) []*tensor.Tensor {
			x := s.Ones(dtype.F32, 64)
			return []*tensor.Tensor{dropout.Forward(s, x, true), dropout.Forward(s, x, true)}
		}
		if compiled {
			p := ops.Compile(run)
			defer p.Close()
			run = p.Run
		}
		for _, mask := range slices.Concat(run(s), run(s)) {
			all = append(all, read(t, mask))
		}
		return all
	}
	if !slices.EqualFunc(masks(1, false), masks(1, true), slices.Equal) {
		t.Error("compiled and eager code drop different elements")
	}
	all := slices.Concat(masks(1, true), masks(2, true))
	if slices.SortFunc(all, slices.Compare); len(slices.CompactFunc(all, slices.Equal)) != 8 {
		t.Error("two masks are the same")
	}
}

func TestLayersNameWhatIsWrong(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	r, here := nn.NewRandom(s, 1), "layers_test.go"
	norm := nn.NewBatchNorm(s, 3)
	expectError(t, nn.NewConv2D(s, r, 3, 4, [2]int{1, 1}, ops.ConvOptions{Groups: 2}).Weight.Err(), tensor.ErrShape, "NewConv2D", "2 groups", here)
	expectError(t, nn.NewMultiheadAttention(s, r, 10, 4).Forward(s, s.Ones(dtype.F32, 2, 10), ops.AttentionOptions{}).Err(), tensor.ErrShape, "4 heads", here)
	expectError(t, nn.NewLinear(s, r, 3, 4).Forward(s, s.Ones(dtype.F32, 2, 5)).Err(), tensor.ErrShape, "Linear", here)
	expectError(t, nn.NewLinear(s, r, -3, 4).Weight.Err(), tensor.ErrShape, here)
	expectError(t, nn.Dropout{P: 0.5}.Forward(s, s.Ones(dtype.F32), true).Err(), tensor.ErrArgument, "NewRandom", here)
	expectError(t, norm.Forward(s, s.Ones(dtype.F32, 1, 3), true).Err(), tensor.ErrShape, "more than one value", here)
	expectError(t, norm.Forward(s, s.Ones(dtype.F32, 2, 4), true).Err(), tensor.ErrShape, here)
	if got := read(t, norm.RunningVar); !slices.Equal(got, []float64{1, 1, 1}) {
		t.Errorf("refused batches left the running variance at %v", got)
	}
}

func TestBatchNormThatIsRefusedKeepsItsStatistics(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	mean, variance := s.Zeros(dtype.F32, 3), s.Ones(dtype.F32, 3)
	forward := func(n nn.BatchNorm) error { return n.Forward(s, s.Ones(dtype.F32, 2, 3), true).Err() }
	expectError(t, forward(nn.BatchNorm{RunningMean: mean}), tensor.ErrArgument, "RunningVar is nil")
	expectError(t, forward(nn.BatchNorm{RunningMean: mean, RunningVar: variance, Momentum: 9}), tensor.ErrArgument, "Momentum")
	expectError(t, forward(nn.BatchNorm{RunningMean: mean, RunningVar: s.Ones(dtype.F32, 2, 3)}), tensor.ErrShape, "must be [3]")
	if got := read(t, mean); got[0] != 0 {
		t.Errorf("the running mean moved to %v", got)
	}
}
