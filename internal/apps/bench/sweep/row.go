// Package sweep lists work for every op, each beside the NumPy or PyTorch
// expression that does the same.
package sweep

import (
	"cmp"
	"context"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/apps/bench"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Row is an op on certain operands.
type Row struct {
	Work     bench.Work // its Op is a method of ops.Scope
	Operands []Array

	// Formula is a Python expression in the operands a, b, c and so on.
	Formula string

	call      call
	quantized quantizedCall // in place of call
	random    *distribution // of the results, if they are random
}

// A call runs an op in Weft.
type call func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor

// Rows returns the whole sweep.
func Rows() []Row {
	return slices.Concat(
		unaryRows(), binaryRows(), selectionRows(), assignmentRows(), castRows(),
		reductionRows(), sortingRows(), statisticsRows(),
		creationRows(), rearrangingRows(), indexingRows(),
		productRows(), quantizedRows(), networkRows(), volumeRows(), resizeRows(), trainingRows(),
	)
}

// NeedsPyTorch reports whether the formula is PyTorch's, and not NumPy's.
func (r Row) NeedsPyTorch() bool {
	return strings.Contains(r.Formula, "torch") || strings.HasPrefix(r.Formula, "F.")
}

// An input is the operands of a row, and the dtype that names it.
type input struct {
	dtype    dtype.DType
	operands []Array
}

// on returns the same operands in each of some dtypes.
func on(dtypes []dtype.DType, operands ...Array) (inputs []input) {
	for _, d := range dtypes {
		typed := slices.Clone(operands)
		for i := range typed {
			typed[i].DType = cmp.Or(typed[i].DType, d)
		}
		inputs = append(inputs, input{d, typed})
	}
	return inputs
}

// A table collects rows.
type table []Row

// add appends a row for each input. The name is an op, and after it any
// arguments that set these rows apart from its others.
func (t *table) add(name, formula string, f call, inputs ...[]input) {
	op, arguments, _ := strings.Cut(name, " ")
	for _, in := range slices.Concat(inputs...) {
		var words []string
		for _, operand := range in.operands {
			words = append(words, operand.String())
		}
		variant := strings.TrimSpace(strings.Join(words, ",") + " " + arguments)
		work := bench.Work{Op: op, Shape: in.operands[0].Shape, DType: in.dtype.String(), Variant: variant}
		*t = append(*t, Row{Work: work, Operands: in.operands, Formula: formula, call: f})
	}
}

// addMethod is add for an op whose arguments are the operands and then some
// integers, such as axes.
func (t *table) addMethod(name, formula string, integers []int, inputs ...[]input) {
	op, _, _ := strings.Cut(name, " ")
	t.add(name, formula, method(op, integers), inputs...)
}

// method finds an op by its name, so that a row cannot time another than it says.
func method(op string, integers []int) call {
	type (
		scope = *ops.Scope
		value = *tensor.Tensor
	)
	m, _ := reflect.TypeFor[scope]().MethodByName(op)
	switch f := m.Func.Interface().(type) {
	case func(scope, value) value:
		return func(s scope, x ...value) value { return f(s, x[0]) }
	case func(scope, value, value) value:
		return func(s scope, x ...value) value { return f(s, x[0], x[1]) }
	case func(scope, value, value, value) value:
		return func(s scope, x ...value) value { return f(s, x[0], x[1], x[2]) }
	case func(scope, value, value) error: // the destination carries any error
		return func(s scope, x ...value) value { _ = f(s, x[0], x[1]); return x[0] }
	case func(scope, value, int) value:
		return func(s scope, x ...value) value { return f(s, x[0], integers[0]) }
	case func(scope, value, int, int) value:
		return func(s scope, x ...value) value { return f(s, x[0], integers[0], integers[1]) }
	case func(scope, value, ...int) value:
		return func(s scope, x ...value) value { return f(s, x[0], integers...) }
	case func(scope, int, ...value) value:
		return func(s scope, x ...value) value { return f(s, integers[0], x...) }
	case func(scope, value, int, value) value:
		return func(s scope, x ...value) value { return f(s, x[0], integers[0], x[1]) }
	case func(scope, value, int, value, value) value:
		return func(s scope, x ...value) value { return f(s, x[0], integers[0], x[1], x[2]) }
	default:
		panic("sweep: the rows of " + op + " need a function of their own")
	}
}

// Weft is this library at one row.
type Weft struct {
	bench.Weft
	Row   Row
	Store *Store
}

// Prepare implements [bench.Contender].
func (c Weft) Prepare(ctx context.Context, _ bench.Work) (bench.Trial, error) {
	scope := ops.NewScope(ctx, c.Device)
	operands := make([]*tensor.Tensor, len(c.Row.Operands))
	for i := range operands {
		var err error
		if operands[i], err = c.load(ctx, scope, i); err != nil {
			scope.Close()
			return nil, err
		}
	}
	if c.Row.quantized != nil {
		return c.Row.quantized.trial(ctx, scope, operands)
	}
	return bench.NewTrial(scope, func(s *ops.Scope) *tensor.Tensor { return c.Row.call(s, operands...) }), nil
}

func (c Weft) load(ctx context.Context, s *ops.Scope, i int) (*tensor.Tensor, error) {
	path, err := c.Store.Path(c.Row, i)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	a := c.Row.Operands[i]
	stored, err := engine.FromBytes(ctx, (*engine.Device)(c.Device), a.DType, a.Shape, data)
	if err != nil {
		return nil, err
	}
	defer stored.Release()
	x := s.Contiguous((*tensor.Tensor)(stored))
	if a.Transposed {
		x = x.T()
	}
	return x, x.Err()
}
