// Package bench checks and times libraries on the same work.
package bench

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/layout"
)

// maxElements bounds each operand, since the host makes it whole.
const maxElements = 1 << 29

// errPartialBlock is the cause when a shape does not suit a block format.
var errPartialBlock = errors.New("a row is a whole number of blocks")

// A Work is one operation on made-up operands.
type Work struct {
	Op    string `json:"op"`
	Shape []int  `json:"shape"` // as the op's form says
	DType string `json:"dtype"` // or a block format

	// Layout has a letter for each matrix of a gemm or gemv: t if it is stored
	// transposed, else n.
	Layout string `json:"layout,omitempty"`

	// Variant describes the operands and arguments of a row of the sweep.
	Variant string `json:"variant,omitempty"`
}

// NewWork checks a description from a user. Its shape is sizes separated by x.
func NewWork(op, shape, dt, order string) (Work, error) {
	w, format := Work{Op: op, DType: dt}, blockFormat(dt)
	o, known := operations[op]
	if !known {
		return w, fmt.Errorf("unknown op %q: use %s", op, strings.Join(Ops(), ", "))
	}
	if d := w.dtype(); !d.IsFloat() && (op != "gemm" || d != dtype.I8 && d != dtype.I32) || format != 0 && o.matrices == 0 {
		return w, fmt.Errorf("%s cannot take dtype %q: use f32, f64, f16, bf16, f8e4m3fn or f8e5m2; for gemm also i8 or i32; for gemm and gemv also %s",
			op, dt, blockFormatNames())
	}
	if len(order) != 2 || strings.Trim(order, "nt") != "" {
		return w, fmt.Errorf("unknown layout %q: use nn, nt, tn or tt", order)
	}
	if format != 0 { // blocks run along the sum
		w.DType, order = strings.ToLower(dt), "nt"
	}
	w.Layout = order[:o.matrices]
	malformed := fmt.Errorf("the shape %q is not of the form %s", shape, o.form)
	for field := range strings.SplitSeq(strings.NewReplacer("×", "x", "X", "x").Replace(shape), "x") {
		size, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || size < 1 || size > maxElements {
			return w, malformed
		}
		w.Shape = append(w.Shape, size)
	}
	if len(w.Shape) == 1 && o.matrices > 0 {
		w.Shape = slices.Repeat(w.Shape, o.sizes)
	}
	if o.sizes > 0 && len(w.Shape) != o.sizes || o.valid != nil && !o.valid(w.Shape) {
		return w, malformed
	}
	for i, operand := range append(w.Operands(), w.Result()) {
		switch err := layout.Check(operand); {
		case !w.isWeights(i):
			if err != nil || count(operand) > maxElements {
				return w, fmt.Errorf("the shape %q needs an operand above the limit of 2²⁹ elements or 8 axes", shape)
			}
		case err != nil || count(operand)/4 > maxElements:
			return w, fmt.Errorf("the shape %q is above the limit of 2³¹ quantised weights", shape)
		case operand[1]%format.BlockLen() != 0:
			return w, fmt.Errorf("%w: with %s, the shape %q must end in a multiple of %d", errPartialBlock, w.DType, shape, format.BlockLen())
		}
	}
	return w, nil
}

// dtype returns that of the operands, apart from any quantised weights.
func (w Work) dtype() dtype.DType {
	if w.format() != 0 {
		return dtype.F32
	}
	for d := dtype.F32; d <= dtype.Bool; d++ {
		if d.String() == w.DType {
			return d
		}
	}
	return 0
}

// resultDType is what the op gives by default, so that tuning finds the problem
// that programs pose: the dtype itself, but i32 for positions and products of i8.
func (w Work) resultDType() dtype.DType {
	if w.dtype() == dtype.I8 || operations[w.Op].indices {
		return dtype.I32
	}
	return w.dtype()
}

// Form says how to read the sizes of the shape, or is "" if they are just an
// operand's.
func (w Work) Form() string {
	if form := operations[w.Op].form; form != anyShape {
		return form
	}
	return ""
}

// Size returns the shape as a user would type it.
func (w Work) Size() string {
	if operations[w.Op].matrices > 0 && slices.Min(w.Shape) == slices.Max(w.Shape) {
		return strconv.Itoa(w.Shape[0])
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(w.Shape), "[]"), " ", "x")
}

func (w Work) String() string {
	if w.Variant != "" {
		return fmt.Sprintf("%s %s %s", w.Op, w.DType, w.Variant)
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s %s %s", w.Op, w.Size(), w.DType, w.Layout))
}

// Operands returns the shape that each operand is stored in. Work that is not
// one of Ops has none.
func (w Work) Operands() [][]int {
	if operations[w.Op].shapes == nil {
		return nil
	}
	shapes, _ := operations[w.Op].shapes(w.Shape)
	for i := range w.Layout {
		if w.Transposed(i) {
			slices.Reverse(shapes[i])
		}
	}
	return shapes
}

// Transposed reports whether the i'th operand is stored transposed.
func (w Work) Transposed(i int) bool { return i < len(w.Layout) && w.Layout[i] == 't' }

// Result returns the shape of the result.
func (w Work) Result() []int {
	_, result := operations[w.Op].shapes(w.Shape)
	return result
}

// Amount returns how much one run does, and the unit of that in a second.
func (w Work) Amount() (amount float64, unit string) {
	operands, result := w.Operands(), count(w.Result())
	if terms := operations[w.Op].terms; terms != nil {
		return 2 * float64(result) * float64(terms(w.Shape)) / 1e9, "GFLOP/s"
	}
	elements := result
	for _, shape := range operands {
		elements += count(shape)
	}
	return float64(elements*w.dtype().Size()) / 1e9, "GB/s"
}

// Data returns the little-endian bytes of the i'th operand.
func (w Work) Data(i int) []byte {
	if w.isWeights(i) {
		return w.blocks(i)
	}
	d, value := w.dtype(), w.values(i)
	data := make([]byte, count(w.Operands()[i])*d.Size())
	for at := range len(data) / d.Size() {
		element.Put(d, data[at*d.Size():], value(at))
	}
	return data
}

// values returns the stored elements of the i'th operand, before they are rounded.
func (w Work) values(i int) operand {
	switch {
	case w.isWeights(i):
		return w.weights()
	case w.format() != 0:
		return activation
	case w.dtype().IsFloat():
		return func(at int) float64 { return uniform(i, at) }
	default:
		return func(at int) float64 { return float64(hash(i, at) >> 59) }
	}
}

// uniform returns a number in [-1, 1) for a position in an operand.
func uniform(operand, at int) float64 { return float64(hash(operand, at)) / (1 << 63) }

func hash(operand, at int) int64 {
	h := (uint64(at) + uint64(operand+1)<<40) * 0x9e3779b97f4a7c15
	return int64((h ^ h>>29) * 0xd6e8feb86659fd93)
}

func count(shape []int) int {
	l := layout.Dense(shape...)
	return l.Len()
}
