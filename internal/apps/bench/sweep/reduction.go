package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// addAlong appends rows for an op along an axis, which is AXIS in the formula.
func (t *table) addAlong(axis int, op, formula string, inputs ...[]input) {
	t.addMethod(fmt.Sprint(op, " axis=", axis), strings.ReplaceAll(formula, "AXIS", fmt.Sprint(axis)), []int{axis}, inputs...)
}

// addOverAll is addAlong for all axes at once.
func (t *table) addOverAll(op, formula string, inputs ...[]input) {
	t.addMethod(op, strings.ReplaceAll(formula, "AXIS", "None"), nil, inputs...)
}

// addAlongEach appends rows for long rows of each input, and for the columns
// and short rows of the first.
func (t *table) addAlongEach(op, formula string, inputs []input) {
	narrow := inputs[0].operands[0]
	narrow.Shape = short.Shape
	t.addAlong(-1, op, formula, inputs, on(only(narrow.DType), narrow))
	t.addAlong(0, op, formula, inputs[:1])
}

func reductionRows() (t table) {
	usual := on(slices.Concat(floats, i32), long)
	for _, row := range []struct {
		op, formula string
		inputs      []input
	}{
		{"Sum", "a.sum(AXIS, a.dtype)", on(signed, long)},
		{"Prod", "a.prod(AXIS)", on(floats, long.in(0.999, 1.001))},
		{"Mean", "a.mean(AXIS)", on(floats, long)},
		{"Max", "a.max(AXIS)", on(numbers, long)},
		{"Min", "a.min(AXIS)", usual},
		{"Var", "a.var(AXIS)", on(floats, long)},
		{"Std", "a.std(AXIS)", on(f32, long)},
		{"Norm", "np.linalg.vector_norm(a, axis=AXIS)", on(floats, long)},
		{"SquaredNorm", "np.square(a).sum(AXIS)", on(f32, long)},
		// With these values neither can stop early.
		{"Any", "a.any(AXIS)", on(bools, long.in(0, 1))},
		{"All", "a.all(AXIS)", on(bools, long.in(1, 2))},
	} {
		t.addOverAll(row.op, row.formula, row.inputs[:min(len(row.inputs), 2)])
		t.addAlongEach(row.op, row.formula, row.inputs)
	}
	t.addOverAll("Sum", "a.sum(dtype=np.int32)", on(slices.Concat(bools, i32), long))
	t.addOverAll("Sum", "a.sum(dtype=np.uint32)", on(u8, long))
	t.addAlong(-1, "Sum", "a.sum(AXIS)", on(f16, long), on(f32, long.transposed()))
	t.addAlong(-1, "Sum", "torch.sum(a, AXIS)", on(bf16, long))
	t.addAlong(0, "Sum", "a.sum(AXIS)", on(floats, short))
	t.addAlong(1, "Sum", "a.sum(AXIS)", on(f32, array(100, 100, 100)))
	t.addAlong(0, "Max", "a.max(AXIS)", on(f32, short))
	t.addAlong(-1, "SampleVar", "a.var(AXIS, ddof=1)", on(f32, long))
	t.addAlong(-1, "SampleStd", "a.std(AXIS, ddof=1)", on(f32, long))
	t.addAlongEach("LogSumExp", "torch.logsumexp(a, AXIS)", on(f32, long))
	t.addAlongEach("ArgMax", "a.argmax(AXIS)", usual)
	t.addAlongEach("ArgMin", "a.argmin(AXIS)", on(f32, long))
	t.addAlong(0, "ArgMax", "a.argmax(AXIS)", on(f32, flat))
	t.addAlongEach("CumSum", "a.cumsum(AXIS, a.dtype)", usual)
	t.addAlongEach("CumProd", "a.cumprod(AXIS)", on(f32, long.in(0.999, 1.001)))
	t.addAlong(0, "CumSum", "a.cumsum(AXIS)", on(f64, flat))
	return t
}

func sortingRows() (t table) {
	wide := long.in(-1e9, 1e9) // so that few integers are equal
	for _, row := range [][2]string{{"Sort", "np.sort(a, AXIS)"}, {"ArgSort", "np.argsort(a, AXIS, stable=True)"}} {
		t.addAlongEach(row[0], row[1], on(slices.Concat(floats, i32), wide))
		t.addAlong(0, row[0], row[1], on(f32, flat))
	}
	t.addAlong(-1, "SortDescending", "torch.sort(a, dim=AXIS, descending=True).values", on(f32, wide))
	t.addAlong(-1, "ArgSortDescending", "torch.argsort(a, dim=AXIS, descending=True, stable=True)", on(f32, wide))
	topK := func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		values, _ := s.TopK(x[0], 10, -1)
		return values
	}
	t.add("TopK k=10", "torch.topk(a, 10).values", topK, on(f32, long), on(f32, flat), on(f32, array(million/40, 40)))
	return t
}
