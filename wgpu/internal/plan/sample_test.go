package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

var (
	wideTypes = []dtype.DType{dtype.F32, dtype.F32, dtype.F32, dtype.I32, dtype.U32, dtype.F64, dtype.I64}
	allTypes  = []dtype.DType{
		dtype.F32, dtype.F64, dtype.F16, dtype.BF16, dtype.F8E4M3FN, dtype.F8E5M2,
		dtype.I8, dtype.U8, dtype.I32, dtype.U32, dtype.I64, dtype.Bool,
	}
)

// A sample is a random op on random layouts, and its buffers' contents. Values
// are small whole numbers, so that sums are exact in any order.
type sample struct {
	*rand.Rand
	op      ir.Op
	buffers [][]byte
	twin    *sample // what the CPU runs instead, if it cannot take the same buffers
}

var samplers = []struct {
	name string
	draw func(*sample)
}{
	{"map", (*sample).drawMap},
	{"reduce", (*sample).drawReduce},
	{"scan", (*sample).drawScan},
	{"sort", (*sample).drawSort},
	{"gather", (*sample).drawGather},
	{"scatter", (*sample).drawScatter},
	{"pool", (*sample).drawPool},
	{"softmax", (*sample).drawSoftmax},
	{"norm", (*sample).drawNorm},
	{"gemm", (*sample).drawGemm},
	{"matvecs", (*sample).drawMatVecs},
	{"quantized", (*sample).drawQuantizedGemm},
	{"dequantize", (*sample).drawDequantize},
	{"conv", (*sample).drawConv},
	{"attention", (*sample).drawAttention},
}

func newSample(seed int, draw func(*sample)) *sample {
	s := &sample{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
	draw(s)
	return s
}

func (s *sample) String() string { return fmt.Sprintf("%T%+v", s.op.Kind, s.op) }

func pick[T any](s *sample, options ...T) T { return options[s.IntN(len(options))] }

func (s *sample) coin() bool { return s.IntN(2) == 0 }

// shape returns sizes on either side of the kernels' thresholds.
func (s *sample) shape(rank int) []int {
	shape, room := make([]int, rank), 20_000
	for _, a := range s.Perm(rank) {
		for shape[a] == 0 || shape[a] > room {
			shape[a] = pick(s, 1, 2, 3, 4, 5, 8, 12, 17, 33, 64, 100, 257, 1024, 4099, 9000)
		}
		room /= shape[a]
	}
	return shape
}

// layout returns a dense layout, or one that is permuted, padded, stepped,
// reversed and, for an input, broadcast.
func (s *sample) layout(shape []int, input bool) layout.Layout {
	l := layout.Dense(shape...)
	if s.IntN(3) == 0 {
		return l
	}
	order, stride := s.Perm(len(shape)), pick(s, 1, 1, 1, 2)
	if s.coin() {
		slices.Sort(order)
	}
	l.Offset = pick(s, 0, 0, 4, 1, 259)
	for _, a := range slices.Backward(order) {
		l.Strides[a] = stride
		switch s.IntN(8) {
		case 0:
			l.Offset += (shape[a] - 1) * stride
			l.Strides[a] = -stride
		case 1:
			if input {
				l.Strides[a] = 0
			}
		}
		stride *= shape[a] + pick(s, 0, 0, 0, 1, 4)
	}
	return l
}

// operand adds a buffer that is full of values, also between the elements.
func (s *sample) operand(d dtype.DType, l layout.Layout, value func() int) ir.Operand {
	o := ir.Operand{Layout: l, DType: d}
	_, end := o.Bytes()
	var data []byte
	for len(data) < end+32 || len(data)%16 != 0 {
		data = appendValue(data, d, value())
	}
	s.buffers = append(s.buffers, data)
	return o
}

func (s *sample) small() int { return s.IntN(15) - 7 }

func (s *sample) in(d dtype.DType, shape []int, value func() int) {
	s.op.In = append(s.op.In, s.operand(d, s.layout(shape, true), value))
}

func (s *sample) out(d dtype.DType, shape []int) {
	s.op.Out = append(s.op.Out, s.operand(d, s.layout(shape, false), s.small))
}

func appendValue(data []byte, d dtype.DType, n int) []byte {
	if d == dtype.Bool {
		n &= 1
	}
	item := make([]byte, d.Size())
	element.Put(d, item, float64(n))
	return append(data, item...)
}

func node(f ir.Func, d dtype.DType, args ...uint8) ir.Node {
	n := ir.Node{Func: f, DType: d}
	copy(n.Args[:], args)
	return n
}

// drawMap draws a copy, or the cast of an input's maximum with an Iota.
func (s *sample) drawMap() {
	shape, from, to := s.shape(s.IntN(5)), pick(s, allTypes...), pick(s, allTypes...)
	s.op.Kind, s.op.Expr = ir.Map{}, ir.Expr{node(ir.Input, from, 0)}
	s.in(from, shape, s.small)
	if s.coin() {
		s.out(from, shape)
		return
	}
	s.op.In = append(s.op.In, ir.Operand{Layout: s.layout(shape, true), DType: dtype.I32, Iota: true})
	s.buffers = append(s.buffers, nil)
	s.op.Expr = append(s.op.Expr, node(ir.Cast, dtype.I32, 0), node(ir.Input, dtype.I32, 1), node(ir.Add, dtype.I32, 1, 2), node(ir.Cast, to, 3))
	s.out(to, shape)
}

func (s *sample) drawReduce() {
	shape, d := s.shape(1+s.IntN(4)), pick(s, allTypes...)
	kind := ir.Reduce{Fold: ir.Fold(s.IntN(6)), Axes: s.IntN(len(shape) + 1)}
	result, value := ir.Wide(d), s.small
	s.op.Kind, s.op.Expr = kind, ir.Expr{node(ir.Input, d, 0), node(ir.Cast, result, 0)}
	switch kind.Fold {
	case ir.FoldProd:
		value = func() int { return pick(s, 1, -1) }
	case ir.FoldArgMax, ir.FoldArgMin:
		result, value = dtype.I32, func() int { return int(s.NormFloat64() * 3) }
	}
	s.in(d, shape, value)
	s.out(result, shape[:len(shape)-kind.Axes])
	s.op.Algorithm = pick(s, "", "", "", ir.Naive, "team-2", "team-256", "split-8-4")
}

func (s *sample) drawScan() {
	shape, d := s.shape(1+s.IntN(3)), pick(s, wideTypes...)
	s.op.Kind = ir.Scan{}
	s.in(d, shape, s.small)
	s.out(d, shape)
}

func withLast(shape []int, n int) []int { return append(slices.Clone(shape[:len(shape)-1]), n) }

func (s *sample) drawSort() {
	shape := s.shape(1 + s.IntN(3))
	n := shape[len(shape)-1]
	s.op.Kind = ir.Sort{Descending: s.coin()}
	s.in(pick(s, wideTypes...), shape, func() int { return s.IntN(n+1) - n/2 })
	s.out(dtype.I32, withLast(shape, pick(s, n, n, 1+s.IntN(n), min(n, 5))))
}

// tableAndList returns two shapes that differ in their last axis.
func (s *sample) tableAndList() (table, list []int, entries int) {
	shape := s.shape(2 + s.IntN(3))
	list = shape[:len(shape)-1]
	entries = shape[len(shape)-1]
	return withLast(list, entries), list, entries
}

func (s *sample) drawGather() {
	table, list, entries := s.tableAndList()
	d := pick(s, allTypes...)
	s.op.Kind = ir.Gather{}
	s.in(d, table, s.small)
	s.in(pick(s, dtype.I32, dtype.I64), list, func() int { return s.IntN(2*entries) - entries })
	s.out(d, list)
}

// drawScatter sets equal values, so that it does not matter which one wins.
func (s *sample) drawScatter() {
	table, list, entries := s.tableAndList()
	kind, d, value := ir.Scatter{Add: s.coin()}, pick(s, allTypes...), func() int { return 9 }
	if kind.Add {
		d, value = pick(s, wideTypes...), s.small
	}
	s.op.Kind = kind
	s.in(d, list, value)
	s.in(pick(s, dtype.I32, dtype.I64), list, func() int { return s.IntN(2*entries+2) - entries - 1 })
	s.out(d, table)
}

func (s *sample) drawPool() {
	shape, d := s.shape(2+s.IntN(3)), pick(s, wideTypes...)
	kind, out := ir.Pool{Fold: pick(s, ir.FoldSum, ir.FoldMax)}, slices.Clone(shape)
	for i := range 2 {
		a := len(shape) - 2 + i
		kind.Size[i], kind.Stride[i], kind.Dilation[i], kind.Pad[i] = pick(s, 1, 2, 3, shape[a]), 1+s.IntN(3), 1+s.IntN(3), s.IntN(4)-1
		out[a] = max(shape[a]-kind.Size[i], 0)/kind.Stride[i] + 1 + s.IntN(2)
		if s.IntN(4) == 0 { // most of each window lies in the padding
			const more = 1 << 28
			kind.Size[i], kind.Pad[i] = kind.Size[i]+more, kind.Pad[i]+more*kind.Dilation[i]
		}
	}
	s.op.Kind = kind
	s.in(d, shape, s.small)
	s.out(d, out)
}

func (s *sample) drawSoftmax() { s.drawRows(ir.Softmax{Log: s.coin()}) }

func (s *sample) drawNorm() {
	kind := ir.Norm{Center: s.coin(), Weight: s.coin(), Bias: s.coin(), Eps: 1e-3}
	s.drawRows(kind, kind.Weight, kind.Bias)
}

func (s *sample) drawRows(kind ir.Kind, optionalInputs ...bool) {
	shape, d := pick(s, s.shape(1), s.shape(2), s.shape(3), []int{260, 40}), pick(s, dtype.F32, dtype.F32, dtype.F64)
	s.op.Kind = kind
	s.in(d, shape, s.small)
	shared := s.coin()
	for _, present := range optionalInputs {
		if present {
			s.in(d, shape, s.small)
			if shared {
				shareRows(&s.op.In[len(s.op.In)-1])
			}
		}
	}
	s.out(d, shape)
	s.op.Algorithm = pick(s, "", "", "", "stream-8", "team-32", "team-256", "split-8-4")
}

// shareRows makes every row of an input its first.
func shareRows(o *ir.Operand) { clear(o.Strides[:o.Rank-1]) }
