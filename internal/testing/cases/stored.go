package cases

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"maps"
	"math"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// The reference settles how accurate an op is. The stored results settle what
// it means, since the reference could misread NumPy just as a backend could.

type tensors = []*tensor.Tensor

// A storedCall is Weft's side of an entry of stored/generate.py.
type storedCall func(c *check, in tensors) tensors

func storedCases(t *table) {
	calls := storedCalls()
	for _, e := range storedEntries() {
		op, variant, _ := strings.Cut(e.name, "/")
		t.add(strings.TrimSpace(op+"/stored "+variant), func(c *check) { storedCase(c, e, e.call(calls)) })
	}
}

// call returns the entry's own call, or else that of its op.
func (e storedEntry) call(calls map[string]storedCall) storedCall {
	if call, ok := calls[e.name]; ok {
		return call
	}
	op, _, _ := strings.Cut(e.name, "/")
	return calls[op]
}

// roughly is want within 64 epsilons, absolute below 1 and relative above. That is
// enough for any sum of the few dozen terms that an entry has.
func (c *check) roughly(a *reference.Array) expectation {
	a.Slack = mapped(a.Data, func(v float64) float64 { return 64 * reference.Epsilon(dtype.F32) * max(math.Abs(v), 1) })
	return c.want(a)
}

func storedCase(c *check, e storedEntry, call storedCall) {
	inputs, inErr := e.arrays("in")
	outputs, outErr := e.arrays("out")
	c.require(call != nil, "no call for stored entry %q", e.name)
	if !c.ok(errors.Join(inErr, outErr)) {
		return
	}
	c.matchAll(mapped(outputs, c.roughly), call(c, mapped(inputs, func(a *reference.Array) *tensor.Tensor { return upload(c.s, a) })))
}

func storedCalls() map[string]storedCall {
	calls := maps.Clone(storedCallsOfSeveral)
	maps.Copy(calls, storedQuantizedCalls())
	maps.Copy(calls, storedStatisticsCalls())
	single := func(name string, call func(s *ops.Scope, in tensors) *tensor.Tensor) {
		calls[name] = func(c *check, in tensors) tensors { return tensors{call(c.s, in)} }
	}
	for _, u := range unaryOps {
		single(u.name, func(s *ops.Scope, in tensors) *tensor.Tensor { return u.op(s, in[0]) })
	}
	for _, b := range binaryOps {
		single(b.name, func(s *ops.Scope, in tensors) *tensor.Tensor { return b.op(s, in[0], in[1]) })
	}
	for _, r := range reductions {
		single(r.name, func(s *ops.Scope, in tensors) *tensor.Tensor { return r.op(s, in[0], -1, 0) })
	}
	for _, u := range updateOps {
		calls[u.name] = func(c *check, in tensors) tensors { c.ok(u.op(c.s, in[0], in[1])); return in[:1] }
	}
	for name, call := range storedCallsOfOne {
		single(name, call)
	}
	for name, call := range storedSpatialCalls() {
		single(name, call)
	}
	return calls
}

var storedPool = ops.PoolOptions{Size: threes, Stride: twos, Padding: oneRound, CeilMode: true}

var storedCallsOfOne = map[string]func(s *ops.Scope, in tensors) *tensor.Tensor{
	"Zeros":  func(s *ops.Scope, _ tensors) *tensor.Tensor { return s.Zeros(dtype.F32, 2, 3) },
	"Ones":   func(s *ops.Scope, _ tensors) *tensor.Tensor { return s.Ones(dtype.I32, 2, 3) },
	"Full":   func(s *ops.Scope, _ tensors) *tensor.Tensor { return s.Full(dtype.F32, -2.5, 3) },
	"Eye":    func(s *ops.Scope, _ tensors) *tensor.Tensor { return s.Eye(dtype.F32, 2, 4) },
	"Scalar": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Sub(s.Scalar(1.5), in[0]) },
	"Clamp":  func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Clamp(in[0], in[1], in[2]) },
	"Where":  func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Where(in[0], in[1], in[2]) },

	"ZerosLike": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.ZerosLike(in[0]) },
	"OnesLike":  func(s *ops.Scope, in tensors) *tensor.Tensor { return s.OnesLike(in[0]) },
	"FullLike":  func(s *ops.Scope, in tensors) *tensor.Tensor { return s.FullLike(in[0], -2.5) },

	"Sum/keepdims":              func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Sum(in[0], 0, -1, ops.KeepDims) },
	"Sum/keepdims with no axes": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Sum(in[0], ops.KeepDims) },
	"Normalize":                 func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Normalize(in[0], -1) },
	"AllClose": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.AllClose(in[0], in[1], ops.AllCloseOptions{})
	},
	"AllClose/options": func(s *ops.Scope, in tensors) *tensor.Tensor {
		opts := ops.AllCloseOptions{RTol: new(0.5), ATol: new(0.0), EqualNaN: true}
		return s.Stack(0, s.AllClose(in[0], in[1], opts), s.AllClose(in[1], in[0], opts))
	},

	"CumSum":  func(s *ops.Scope, in tensors) *tensor.Tensor { return s.CumSum(in[0], 1) },
	"Sort":    func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Sort(in[0], -1) },
	"ArgSort": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.ArgSort(in[0], -1) },

	"CumProd":           func(s *ops.Scope, in tensors) *tensor.Tensor { return s.CumProd(in[0], 1) },
	"SortDescending":    func(s *ops.Scope, in tensors) *tensor.Tensor { return s.SortDescending(in[0], 1) },
	"ArgSortDescending": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.ArgSortDescending(in[0], -1) },

	"Contiguous": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Contiguous(in[0].T().Slice(0, -1, math.MinInt, -2).Slice(1, 1, math.MaxInt, 1))
	},
	"Reshape":          func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Reshape(in[0].T(), 2, -1) },
	"Flatten":          func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Flatten(in[0].T(), 1, -1) },
	"Repeat":           func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Repeat(in[0], 2, 1, 2) },
	"RepeatInterleave": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.RepeatInterleave(in[0], 0, 2) },
	"Concat":           func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Concat(-1, in...) },
	"Stack":            func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Stack(1, in...) },
	"Pad":              func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Pad(in[0], 9, [2]int{0, 1}, [2]int{2, 0}) },
	"Flip":             func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Flip(in[0], 1) },
	"Tril":             func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Tril(in[0], -1) },
	"Triu":             func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Triu(in[0], 1) },
	"Roll":             func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Roll(in[0], 1, -5) },
	"Diagonal":         func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Diagonal(in[0], -1, 1, 0) },

	"Gather":      func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Gather(in[0], 1, in[1]) },
	"IndexSelect": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.IndexSelect(in[0], 1, in[1]) },
	"Scatter":     func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Scatter(in[0], 1, in[1], in[2]) },
	"ScatterAdd":  func(s *ops.Scope, in tensors) *tensor.Tensor { return s.ScatterAdd(in[0], 1, in[1], in[2]) },
	"Index":       func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Index(in[0], in[1:]...) },
	"IndexPut":    func(s *ops.Scope, in tensors) *tensor.Tensor { return s.IndexPut(in[0], in[1], in[2:]...) },
	"IndexAdd":    func(s *ops.Scope, in tensors) *tensor.Tensor { return s.IndexAdd(in[0], in[1], in[2:]...) },
	"MaskSelect":  func(s *ops.Scope, in tensors) *tensor.Tensor { return s.MaskSelect(in[0], in[1]) },
	"NonZero":     func(s *ops.Scope, in tensors) *tensor.Tensor { return s.NonZero(in[0]) },

	"MatMul": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.MatMul(in[0], in[1]) },
	"Linear": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Linear(in[0], in[1], in[2]) },
	"Einsum": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Einsum("...ij,kj,k", in...) },
	"Gemm": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Gemm(in[0], in[1], ops.GemmOptions{Alpha: new(0.5), Beta: -2, C: in[2], Bias: in[3], Activation: ops.GELU})
	},

	"Conv2D": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Conv2D(in[0], in[1], ops.ConvOptions{Padding: oneRound, Bias: in[2]})
	},
	"Conv2D/grouped": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Conv2D(in[0], in[1], ops.ConvOptions{
			Stride: [2]int{2, 1}, Padding: [2][2]int{{1, 1}, {2, 2}}, Dilation: [2]int{1, 2}, Groups: 2, Bias: in[2],
		})
	},
	"Conv2D/depthwise": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Conv2D(in[0], in[1], ops.ConvOptions{
			Stride: twos, Padding: [2][2]int{{0, 1}, {1, 0}}, Groups: 4, Bias: in[2], Activation: ops.ReLU,
		})
	},
	"Conv1D": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Conv1D(in[0], in[1], ops.Conv1DOptions{Stride: 2, Padding: threes, Dilation: 2, Bias: in[2]})
	},
	"ConvTranspose2D": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.ConvTranspose2D(in[0], in[1], ops.ConvTransposeOptions{
			Stride: [2]int{2, 3}, Padding: [2][2]int{{1, 1}, {2, 2}}, OutputPadding: [2]int{1, 0},
			Dilation: [2]int{1, 2}, Groups: 2, Bias: in[2],
		})
	},
	"MaxPool2D": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.MaxPool2D(in[0], storedPool) },
	"AvgPool2D": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.AvgPool2D(in[0], storedPool) },
	"AvgPool2D/padding left out": func(s *ops.Scope, in tensors) *tensor.Tensor {
		o := storedPool
		o.ExcludePadding = true
		return s.AvgPool2D(in[0], o)
	},

	"Softmax":    func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Softmax(in[0], 1) },
	"LogSoftmax": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.LogSoftmax(in[0], 1) },
	"LayerNorm": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.LayerNorm(in[0], ops.NormOptions{Weight: in[1], Bias: in[2]})
	},
	"RMSNorm": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.RMSNorm(in[0], ops.NormOptions{Weight: in[1], Eps: 0.25})
	},
	"BatchNorm": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.BatchNorm(in[0], in[1], in[2], ops.NormOptions{Weight: in[3], Bias: in[4]})
	},
	"Attention": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Attention(in[0], in[1], in[2], ops.AttentionOptions{Causal: true})
	},
	"Attention/mask": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Attention(in[0], in[1], in[2], ops.AttentionOptions{Mask: in[3], Scale: new(0.25)})
	},
	"Attention/additive mask": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Attention(in[0], in[1], in[2], ops.AttentionOptions{Mask: in[3]})
	},

	"OneHot": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.OneHot(dtype.I32, in[0], 4) },
	"CrossEntropy": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.CrossEntropy(in[0], in[1], ops.CrossEntropyOptions{})
	},
	"CrossEntropy/smoothed": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.CrossEntropy(in[0], in[1], ops.CrossEntropyOptions{IgnoreLabel: new(2), Smoothing: 0.25, Reduction: ops.ReduceNone})
	},
	"CrossEntropy/probabilities": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.CrossEntropy(in[0], in[1], ops.CrossEntropyOptions{Smoothing: 0.25, Reduction: ops.ReduceSum})
	},
	"BinaryCrossEntropy": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.BinaryCrossEntropy(in[0], in[1], ops.ReduceMean)
	},
	"Detach": func(s *ops.Scope, in tensors) *tensor.Tensor { return s.Mul(in[0], s.Detach(in[0])) },
	"Recompute": func(s *ops.Scope, in tensors) *tensor.Tensor {
		return s.Recompute(func(s *ops.Scope) *tensor.Tensor { return s.Sin(in[0]) })
	},
}

var storedCallsOfSeveral = map[string]storedCall{
	"Arange": func(c *check, _ tensors) tensors {
		return tensors{c.s.Arange(dtype.F32, 0.5, 3, 0.75), c.s.Arange(dtype.I32, 7, -4, -3), c.s.Arange(dtype.I32, 3, 1, 1)}
	},
	"Linspace": func(c *check, _ tensors) tensors {
		return tensors{c.s.Linspace(dtype.F32, -1, 2, 8), c.s.Linspace(dtype.F32, 3, 5, 1)}
	},
	"Cast": func(c *check, in tensors) tensors {
		return tensors{c.s.Cast(in[0], dtype.I32), c.s.Cast(in[0], dtype.Bool)}
	},
	"Bitcast": func(c *check, in tensors) tensors {
		return tensors{c.s.Bitcast(in[0], dtype.I32), c.s.Cast(c.s.Bitcast(in[0], dtype.U8), dtype.U32)}
	},
	"Split":       func(c *check, in tensors) tensors { return c.s.Split(in[0], 1, 1, 3) },
	"MatVecs":     func(c *check, in tensors) tensors { return c.s.MatVecs(in[0], in[1:]...) },
	"Assign":      func(c *check, in tensors) tensors { c.ok(c.s.Assign(in[0], in[1])); return in[:1] },
	"IndexAssign": func(c *check, in tensors) tensors { c.ok(c.s.IndexAssign(in[0], 1, in[1], in[2])); return in[:1] },
	"TopK": func(c *check, in tensors) tensors {
		values, indices := c.s.TopK(in[0], 2, 0)
		return tensors{values, indices}
	},
	"RoPE": func(c *check, in tensors) tensors {
		return tensors{c.s.RoPE(in[0], in[1], ops.RoPEOptions{}), c.s.RoPE(in[0], in[1], ops.RoPEOptions{Interleaved: true})}
	},
	"BatchNormTraining": func(c *check, in tensors) tensors {
		y, mean, variance := c.s.BatchNormTraining(in[0], ops.NormOptions{Weight: in[1], Bias: in[2]})
		return tensors{y, mean, variance}
	},
	"Grad": func(c *check, in tensors) tensors {
		value, grads := c.s.Grad(in, func(s *ops.Scope) *tensor.Tensor { return s.Sum(s.Mul(s.Sin(in[0]), in[1])) })
		return append(tensors{value}, grads...)
	},
	"VJP": func(c *check, in tensors) tensors {
		values, grads := c.s.VJP(in[:1], in[1:], func(s *ops.Scope) tensors { return tensors{s.Sin(in[0])} })
		return append(values, grads...)
	},
	"Cast/f16 checksums":      castChecksums[dtype.Float16],
	"Cast/bf16 checksums":     castChecksums[dtype.BFloat16],
	"Cast/f8e4m3fn checksums": castChecksums[dtype.Float8E4M3FN],
	"Cast/f8e5m2 checksums":   castChecksums[dtype.Float8E5M2],
}

// castChecksums widens every T, and narrows a spread of f32 to T.
func castChecksums[T narrowFloat](c *check, _ tensors) tensors {
	var probes []float32
	for high := range uint32(1 << 16) {
		for _, low := range []uint32{0, 1, 0x1000, 0x8000, 0xffff} {
			probes = append(probes, math.Float32frombits(high<<16|low))
		}
	}
	widened := c.s.Cast(ops.FromSlice(c.s, everyPattern[T]()), dtype.F32)
	narrowed := c.s.Cast(ops.FromSlice(c.s, probes), dtype.Of[T]())
	return tensors{ops.FromSlice(c.s, []uint32{checksum(c.read(widened)), checksum(c.read(narrowed))})}
}

// checksum is the CRC-32 of an array as little-endian f32, with one pattern for every NaN.
func checksum(a *reference.Array) uint32 {
	if a == nil {
		return 0
	}
	var stream []byte
	for _, v := range a.Data {
		pattern := math.Float32bits(float32(v))
		if math.IsNaN(v) {
			pattern = 0x7fc00000
		}
		stream = binary.LittleEndian.AppendUint32(stream, pattern)
	}
	return crc32.ChecksumIEEE(stream)
}
