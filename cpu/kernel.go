package cpu

import (
	"context"
	"slices"
	"strings"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// A kernel is an op, planned as phases that run one after another. Planning
// makes every choice and every closure, so that a launch allocates nothing.
type kernel struct {
	op        *ir.Op
	algorithm string
	name      string
	threads   int       // how many to plan for
	operands  []operand // the op's inputs, then its outputs
	reach     []int     // bytes that each buffer of a command must have
	local     int       // bytes of memory that each worker needs for itself
	phases    []func(*launch) error
	product   *product // the one matrix product that a kernel may have

	packedForm string // see backend.Packer
}

// An operand is a view of one of a command's buffers.
type operand struct {
	ir.Operand
	buffer int
}

// matrix returns the last two axes of o as a grid.
func (o *operand) matrix(l *launch) grid {
	return grid{l.bases[o.buffer], o.DType.Size(), o.Offset, o.Stride(-2), o.Stride(-1)}
}

// Prepare implements backend.Backend.
func (d *device) Prepare(_ context.Context, op *ir.Op) (backend.Kernel, error) {
	k, err := d.prepare(op)
	if err != nil {
		return nil, err
	}
	return k, nil
}

func (d *device) prepare(op *ir.Op) (*kernel, error) {
	l, err := loweringOf(op)
	if err != nil {
		return nil, err
	}
	algorithm, err := choose(op, l.algorithms)
	if err != nil {
		return nil, err
	}
	return d.plan(op, l, algorithm), nil
}

func (d *device) plan(op *ir.Op, l lowering, algorithm string) *kernel {
	k := &kernel{op: op, algorithm: algorithm, name: strings.TrimSpace(op.Kind.Name() + " " + algorithm), threads: d.pool.Threads()}
	for i, o := range slices.Concat(op.In, op.Out) {
		_, reach := o.Bytes()
		if o.Iota {
			reach = 0
		}
		k.operands, k.reach = append(k.operands, operand{o, i}), append(k.reach, reach)
	}
	l.plan(k)
	return k
}

// Scratch implements backend.Kernel.
func (k *kernel) Scratch() []int { return k.reach[len(k.operands):] }

// Release implements backend.Kernel.
func (*kernel) Release() {}

// temporary returns a dense operand in a new scratch buffer.
func (k *kernel) temporary(d dtype.DType, shape ...int) operand {
	o := operand{ir.Operand{Layout: layout.Dense(shape...), DType: d}, len(k.reach)}
	k.reach = append(k.reach, o.Len()*d.Size())
	return o
}

// An area is a part of each worker's own memory. Its contents are arbitrary
// when a task starts.
type area[T any] struct{ offset, length int }

func reserve[T any](k *kernel, length int) area[T] {
	a := area[T]{k.local, length}
	k.local += intmath.RoundUp(max(length, 1)*sizeOf[T](), alignment)
	return a
}

func (a area[T]) base(w *worker) unsafe.Pointer { return unsafe.Pointer(&w.local.bytes[a.offset]) }
func (a area[T]) in(w *worker) []T              { return elements[T](a.base(w), a.length) }

// taskCost is the work in a task, roughly in additions of single elements: a
// few microseconds. Less would not repay the threads' traffic, and more would
// leave them idle in small ops.
const taskCost = 1 << 15

// addPhase appends a parallel loop over count items of about the given cost
// each. The body gets them in ranges, between which cancellation is noticed.
func (k *kernel) addPhase(count, cost int, body func(w *worker, from, to int)) {
	// Large ops take longer ranges, which keep the prefetchers on their streams.
	grain := max(taskCost/cost, min(count/(8*k.threads), 32*taskCost/cost), 1)
	p := &phase{count: count, grain: grain, body: body}
	k.phases = append(k.phases, p.run)
}
