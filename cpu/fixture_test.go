package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// The tests of this package drive the backend directly, with shapes chosen to
// cross its tiles' edges and layouts that no op would think of. They use small
// whole numbers where they can, so that the right answer is exact in any order
// of summation. What each op means is tested by the table of cases.

// A fixture makes random operands on a device with more threads than cores.
type fixture struct {
	*testing.T
	*rand.Rand
	device *device
}

// fuzz runs a check on seeded fixtures.
func fuzz(t *testing.T, rounds int, check func(f *fixture)) {
	t.Helper()
	if testing.Short() {
		rounds = intmath.CeilDiv(rounds, 10)
	}
	d := newDevice(3)
	defer d.Close()
	for seed := range uint64(rounds) {
		check(&fixture{t, rand.New(rand.NewPCG(seed, 1)), d})
		d.heap.freeAll()
		d.idle = nil
		if t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

func pick[T any](f *fixture, choices ...T) T { return choices[f.IntN(len(choices))] }

// shape returns sizes on both sides of the tiles' edges, with at most limit elements.
func (f *fixture) shape(rank, limit int) []int {
	shape := make([]int, rank)
	for _, a := range f.Perm(rank) {
		shape[a] = min(pick(f, 1, 2, 3, 7, 16, 33, 50, 129, 300, 2100, 70000), limit)
		limit /= shape[a]
	}
	return shape
}

// A view is an operand with its memory.
type view struct {
	ir.Operand
	buffer *buffer
}

// poison fills the memory around and between elements. It is NaN in every float dtype.
const poison = 0xff

// output returns a poisoned view that is dense, or has its axes permuted,
// spread out or reversed.
func (f *fixture) output(d dtype.DType, shape ...int) *view {
	l, order := layout.Dense(shape...), f.Perm(len(shape))
	if f.IntN(2) == 0 {
		slices.Sort(order)
	}
	stride, irregular := 1, f.IntN(3) == 0
	for _, a := range slices.Backward(order) {
		sign := 1
		if irregular {
			stride, sign = stride*pick(f, 1, 1, 1, 2)+pick(f, 0, 0, 1), pick(f, 1, 1, -1)
		}
		l.Strides[a] = sign * stride
		stride *= shape[a]
	}
	lo, hi := l.Span()
	l.Offset = 5 - lo
	b, err := f.device.heap.alloc(intmath.RoundUp((hi-lo+10)*d.Size(), 16))
	if err != nil {
		f.Fatal(err)
	}
	fill(b.bytes, poison)
	return &view{ir.Operand{Layout: l, DType: d}, b}
}

// input returns a view of whole numbers in [lo, hi] that may also be broadcast.
func (f *fixture) input(d dtype.DType, lo, hi int, shape ...int) *view {
	stored := slices.Clone(shape)
	for a := range stored {
		if f.IntN(8) == 0 {
			stored[a] = 1
		}
	}
	v := f.output(d, stored...)
	for i := range v.Len() {
		v.set(i, float64(lo+f.IntN(hi-lo+1)))
	}
	v.Layout, _ = v.BroadcastTo(shape...)
	return v
}

func elementAt[T any](v *view, i int) *T {
	return &elements[T](v.buffer.base(), len(v.buffer.bytes)/sizeOf[T]())[v.Position(i)]
}

func (v *view) set(i int, x float64) {
	switch v.DType {
	case dtype.F32:
		*elementAt[float32](v, i) = float32(x)
	case dtype.F64:
		*elementAt[float64](v, i) = x
	case dtype.F16:
		*elementAt[dtype.Float16](v, i) = dtype.NewFloat16(x)
	case dtype.I32:
		*elementAt[int32](v, i) = int32(x)
	case dtype.I64:
		*elementAt[int64](v, i) = int64(x)
	default:
		*elementAt[int8](v, i) = int8(x)
	}
}

func (v *view) values() []float64 {
	values := make([]float64, v.Len())
	for i := range values {
		switch v.DType {
		case dtype.F32:
			values[i] = float64(*elementAt[float32](v, i))
		case dtype.F64:
			values[i] = *elementAt[float64](v, i)
		case dtype.F16:
			values[i] = float64(elementAt[dtype.Float16](v, i).Float32())
		case dtype.I32:
			values[i] = float64(*elementAt[int32](v, i))
		case dtype.I64:
			values[i] = float64(*elementAt[int64](v, i))
		default:
			values[i] = float64(*elementAt[int8](v, i))
		}
	}
	return values
}

// command prepares an op whose last view is its output.
func (f *fixture) command(op *ir.Op, views ...*view) []backend.Command {
	f.Helper()
	op.In, op.Out = nil, []ir.Operand{views[len(views)-1].Operand}
	var buffers []backend.Buffer
	for _, v := range views {
		op.In, buffers = append(op.In, v.Operand), append(buffers, v.buffer)
	}
	op.In = op.In[:len(views)-1]
	k, err := f.device.Prepare(f.Context(), op)
	if err != nil {
		f.Fatal(err)
	}
	for _, size := range k.Scratch() {
		buffers = append(buffers, f.output(dtype.I8, size).buffer)
	}
	return []backend.Command{{Kernel: k, Buffers: buffers}}
}

// expect runs an op, compares its output, and checks that it wrote nothing
// else. It leaves the output poisoned.
func (f *fixture) expect(want []float64, tolerance float64, op *ir.Op, views ...*view) {
	f.Helper()
	if err := f.device.Launch(f.Context(), f.command(op, views...)); err != nil {
		f.Fatal(err)
	}
	out := views[len(views)-1]
	for i, got := range out.values() {
		if got != want[i] && !(math.Abs(got-want[i]) <= tolerance) && (!math.IsNaN(got) || !math.IsNaN(want[i])) {
			f.Errorf("element %d is %v, want %v, in %+v", i, got, want[i], op)
			return
		}
		fill(out.buffer.bytes[out.Position(i)*out.DType.Size():][:out.DType.Size()], poison)
	}
	if at := slices.IndexFunc(out.buffer.bytes, func(b byte) bool { return b != poison }); at >= 0 {
		f.Errorf("stray write at byte %d, in %+v", at, op)
	}
}

func inputNode(d dtype.DType, operand uint8) ir.Node {
	return ir.Node{Func: ir.Input, DType: d, Args: [3]uint8{operand}}
}

func node(f ir.Func, d dtype.DType, args ...uint8) ir.Node {
	n := ir.Node{Func: f, DType: d}
	copy(n.Args[:], args)
	return n
}
