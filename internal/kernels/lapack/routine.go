package lapack

import (
	"context"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/parallel"
)

// A Routine is a [parallel.Routine] on f32 or f64. Its operands are dense, with the batch as
// their first axis, which the shapes here leave out. It sets all of its outputs.
type Routine struct {
	kind kind
	part Triangle
}

type kind uint8

const (
	lu kind = iota
	solveLU
	solveTriangular
	cholesky
	qr
	eigen
	svd
)

// LU takes a [m, n]. It gives both factors in one [m, n], the i32 order [m] of the rows
// that they multiply to, and that order's sign []. A column with no pivot leaves a zero in U.
func LU() Routine { return Routine{kind: lu} }

// SolveLU takes the factors and the order that LU gave for a [n, n], and b [n, k]. It gives
// the x of a·x = b.
func SolveLU() Routine { return Routine{kind: solveLU} }

// SolveTriangular takes t [n, n] and b [n, k], and gives the x of t·x = b.
func SolveTriangular(part Triangle) Routine { return Routine{solveTriangular, part} }

// Cholesky takes the lower triangle of a [n, n], and gives its lower factor. If there is
// none, the result's diagonal has a zero or a NaN.
func Cholesky() Routine { return Routine{kind: cholesky} }

// QR takes a [m, n]. It gives r [k, n] and, if there is an output for it, q [m, k].
func QR() Routine { return Routine{kind: qr} }

// Eigen takes a symmetric a [n, n] whose greatest element is near 1. It gives the ascending
// values [n] and, if there is an output for them, the vectors as columns. If the iteration
// fails, the values are NaN.
func Eigen() Routine { return Routine{kind: eigen} }

// SVD is like Eigen for any square a. It gives the descending values and, if there are
// outputs for them, u and vt.
func SVD() Routine { return Routine{kind: svd} }

// Run implements [parallel.Routine].
func (r Routine) Run(ctx context.Context, pool *parallel.Pool, op *ir.Op, buffers [][]byte) error {
	if op.In[0].DType == dtype.F32 {
		runBatch[float32](ctx, pool, r, op, buffers)
	} else {
		runBatch[float64](ctx, pool, r, op, buffers)
	}
	return ctx.Err()
}

// taskWork is the fewest multiply-adds that are worth another thread.
const taskWork = 1 << 14

func runBatch[T float](ctx context.Context, pool *parallel.Pool, r Routine, op *ir.Op, buffers [][]byte) {
	b := batch[T]{Routine: r, op: op, buffers: buffers}
	count, a, last := op.In[0].Dim(0), &op.In[0], &op.In[len(op.In)-1]
	for _, buffer := range buffers {
		b.sizes = append(b.sizes, len(buffer)/count)
	}
	grain := max(1, taskWork/(a.Dim(1)*a.Dim(2))/last.Dim(2))
	run := func(pool *parallel.Pool, from, to int) {
		w := newWorker[T](ctx, pool)
		defer w.close()
		for ; from < to && !w.stopped(); from += grain {
			for i := from; i < min(from+grain, to); i++ {
				b.run(w, i)
			}
		}
	}
	if count < 2*pool.Threads() {
		run(pool, 0, count)
	} else {
		pool.For(count, grain, func(from, to int) { run(nil, from, to) })
	}
}

// A batch is the operands of one run.
type batch[T float] struct {
	Routine
	op      *ir.Op
	buffers [][]byte
	sizes   []int // the bytes that each buffer has for one entry
}

// run does the routine on entry i.
func (b *batch[T]) run(w *worker[T], i int) {
	switch a := &b.op.In[0]; b.kind {
	case lu:
		b.floats(3, i)[0] = w.lu(b.floats(1, i), b.integers(2, i), b.floats(0, i), a.Dims[1], a.Dims[2])
	case solveLU:
		w.solveLU(b.floats(3, i), b.floats(0, i), b.integers(1, i), b.floats(2, i), b.op.In[2].Dims[2])
	case solveTriangular:
		w.copy(b.output(0, i), b.input(1, i))
		w.solve(b.input(0, i), b.part, b.output(0, i))
	case cholesky:
		w.cholesky(b.output(0, i), b.input(0, i))
	case qr:
		w.qr(b.output(1, i), b.output(0, i), b.input(0, i))
	case eigen:
		w.eigen(b.floats(1, i), b.output(1, i), b.input(0, i))
	case svd:
		w.svd(b.output(1, i), b.floats(1, i), b.output(2, i), b.input(0, i))
	}
}

func (b *batch[T]) floats(buffer, i int) []T { return entry[T](b.buffers[buffer], b.sizes[buffer], i) }

func (b *batch[T]) integers(buffer, i int) []int32 {
	return entry[int32](b.buffers[buffer], b.sizes[buffer], i)
}

func (b *batch[T]) input(k, i int) matrix[T] {
	return dense(b.floats(k, i), b.op.In[k].Dims[1], b.op.In[k].Dims[2])
}

// output returns matrix i of Out[k], or one with no data if there is no such output.
func (b *batch[T]) output(k, i int) matrix[T] {
	if k >= len(b.op.Out) {
		return matrix[T]{}
	}
	return dense(b.floats(len(b.op.In)+k, i), b.op.Out[k].Dims[1], b.op.Out[k].Dims[2])
}

// entry returns the i'th run of size bytes as elements.
func entry[E any](buffer []byte, size, i int) []E {
	var element E
	return unsafe.Slice((*E)(unsafe.Pointer(&buffer[i*size])), size/int(unsafe.Sizeof(element)))
}
