package linalg

import (
	"errors"
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// The causes of late errors, for use with [errors.Is].
var (
	// ErrSingular means that a pivot, or an element on a triangle's diagonal, was exactly
	// zero. As in NumPy, a matrix that is only close to singular is no error: see [Cond].
	ErrSingular = errors.New("singular matrix")

	// ErrNotPositiveDefinite means that a matrix has no Cholesky factor.
	ErrNotPositiveDefinite = errors.New("matrix is not positive definite")

	// ErrNoConvergence means that eigenvalues or singular values could not be found,
	// as when a matrix holds NaN or an infinity.
	ErrNoConvergence = errors.New("no convergence")
)

// A fault is what may be wrong with a matrix of a batch.
type fault struct {
	cause     error
	predicate string        // of a sentence whose subject is the matrix
	batch     layout.Layout // for its shape
}

func singular(batch []int) fault { return fault{ErrSingular, "is singular", layout.Dense(batch...)} }

func indefinite(batch []int) fault {
	return fault{ErrNotPositiveDefinite, "is not positive definite", layout.Dense(batch...)}
}

func notFinite(batch []int) fault {
	return fault{ErrNoConvergence, "holds NaN or an infinity", layout.Dense(batch...)}
}

func unconverged(batch []int) fault {
	return fault{ErrNoConvergence, "did not converge", layout.Dense(batch...)}
}

// At implements [engine.Fault], for a matrix's position in the flattened batch.
func (f fault) At(position int) error {
	if f.batch.Rank == 0 {
		return engine.Errorf(f.cause, "the matrix %s", f.predicate)
	}
	index := make([]int, f.batch.Rank)
	for axis := range index {
		index[axis] = position / f.batch.Stride(axis) % f.batch.Dim(axis)
	}
	return engine.Errorf(f.cause, "matrix %v of the batch %s", index, f.predicate)
}

// failWhere gives some dense temporaries a late error if any of bad [batch, n] is true.
func (c *call) failWhere(bad *tensor.Tensor, f fault, results ...*tensor.Tensor) {
	const none = math.MaxInt32
	positions := c.Arange(dtype.I32, 0, float64(bad.Dim(0)), 1)
	first := c.Min(c.Where(bad, positions.Unsqueeze(1), c.Scalar(none)))
	for _, result := range results {
		// A check belongs to a step, and passes to all of the storage that the step writes.
		// So copying one element onto itself is enough.
		element := core(result.View(-1).Narrow(0, 0, 1))
		c.submit(engine.Call{
			Kind: ir.Map{}, Expr: ir.Expr{{Func: ir.Input, DType: result.DType()}},
			In: []*engine.Tensor{element}, Out: []*engine.Tensor{element},
			Checked: core(first), Bounds: engine.Bounds{Least: none, Most: none, Fault: f},
		})
	}
}
