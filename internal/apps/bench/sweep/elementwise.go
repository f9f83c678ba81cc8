package sweep

import (
	"fmt"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Most operands have a million elements: enough to dwarf the cost of a call in
// Python, and few enough to stay in a last-level cache, where kernels differ.
// The sides are no powers of two, whose strides would collide in that cache.
const (
	side    = 1000
	million = side * side
)

var (
	flat   = array(million)
	long   = array(side, side)   // with a long last axis
	short  = array(million/4, 4) // with a short one
	scalar = array()

	f32, f64, f16, bf16 = only(dtype.F32), only(dtype.F64), only(dtype.F16), only(dtype.BF16)
	i32, i64, u8, bools = only(dtype.I32), only(dtype.I64), only(dtype.U8), only(dtype.Bool)

	floats   = slices.Concat(f32, f64)
	integers = slices.Concat(i32, i64, u8)
	signed   = slices.Concat(floats, i32, i64)
	numbers  = slices.Concat(floats, integers)
)

func only(d dtype.DType) []dtype.DType { return []dtype.DType{d} }

// views returns pairs of f32 operands that broadcast or are transposed.
func views() []input {
	return slices.Concat(
		on(f32, long, scalar), on(f32, long, array(side)), on(f32, long, array(side, 1)),
		on(f32, short, array(4)), on(f32, short, array(million/4, 1)), on(f32, array(side, 1), array(side)),
		on(f32, long, long.transposed()), on(f32, long.transposed(), long.transposed()),
	)
}

func unaryRows() (t table) {
	positive, unit := long.in(0.01, 100), long.in(-1, 1)
	for _, row := range []struct {
		op, formula string
		inputs      []input
	}{
		{"Neg", "np.negative(a)", on(signed, long)},
		{"Abs", "np.abs(a)", on(signed, long)},
		{"Sign", "np.sign(a)", on(signed, long)},
		{"Floor", "np.floor(a)", on(floats, long)},
		{"Ceil", "np.ceil(a)", on(floats, long)},
		{"Round", "np.rint(a)", on(floats, long)},
		{"Trunc", "np.trunc(a)", on(floats, long)},
		{"Sqrt", "np.sqrt(a)", on(floats, positive)},
		{"Rsqrt", "torch.rsqrt(a)", on(floats, positive)},
		{"Exp", "np.exp(a)", slices.Concat(on(floats, long), on(f16, long), on(f32, long.transposed()))},
		{"Exp", "torch.exp(a)", on(bf16, long)},
		{"Expm1", "np.expm1(a)", on(floats, long)},
		{"Log", "np.log(a)", on(floats, positive)},
		{"Log1p", "np.log1p(a)", on(floats, positive)},
		{"Sin", "np.sin(a)", on(floats, long)},
		{"Cos", "np.cos(a)", on(floats, long)},
		{"Tan", "np.tan(a)", on(floats, long)},
		{"Asin", "np.arcsin(a)", on(floats, unit)},
		{"Acos", "np.arccos(a)", on(floats, unit)},
		{"Atan", "np.arctan(a)", on(floats, long)},
		{"Sinh", "np.sinh(a)", on(floats, long)},
		{"Cosh", "np.cosh(a)", on(floats, long)},
		{"Tanh", "np.tanh(a)", on(floats, long)},
		{"Erf", "torch.erf(a)", on(floats, long)},
		{"IsNaN", "np.isnan(a)", on(floats, long)},
		{"IsInf", "np.isinf(a)", on(floats, long)},
		{"Not", "np.invert(a)", on(slices.Concat(bools, i32), long)},
		{"Sigmoid", "torch.sigmoid(a)", on(floats, long)},
		{"ReLU", "torch.relu(a)", on(floats, long)},
		{"GELU", "F.gelu(a)", on(slices.Concat(floats, bf16), long)},
		{"GELUTanh", "F.gelu(a, approximate='tanh')", on(floats, long)},
		{"SiLU", "F.silu(a)", on(floats, long)},
		{"SELU", "F.selu(a)", on(f32, long)},
		{"Softplus", "F.softplus(a)", on(f32, long)},
		{"Softsign", "F.softsign(a)", on(f32, long)},
		{"Mish", "F.mish(a)", on(f32, long)},
		{"HardSigmoid", "F.hardsigmoid(a)", on(f32, long)},
		{"HardSwish", "F.hardswish(a)", on(f32, long)},
		{"LogSigmoid", "F.logsigmoid(a)", on(f32, long)},
		{"Asinh", "np.arcsinh(a)", on(f32, long)},
		{"Acosh", "np.arccosh(a)", on(f32, long.in(1, 100))},
		{"Atanh", "np.arctanh(a)", on(f32, unit)},
	} {
		t.addMethod(row.op, row.formula, nil, row.inputs)
	}
	t.add("LeakyReLU", "F.leaky_relu(a, 0.1)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor { return s.LeakyReLU(x[0], 0.1) }, on(f32, long))
	t.add("ELU", "F.elu(a, 1)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor { return s.ELU(x[0], 1) }, on(f32, long))
	t.add("CELU", "F.celu(a, 2)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor { return s.CELU(x[0], 2) }, on(f32, long))
	return t
}

func binaryRows() (t table) {
	usual := slices.Concat(floats, i32)
	pair, divisor, shift := on(usual, long, long), long.in(1, 50), long.in(0, 8)
	bits := on(slices.Concat(bools, i32, u8), long, long)
	for _, row := range []struct {
		op, formula string
		inputs      []input
	}{
		{"Add", "a + b", slices.Concat(on(slices.Concat(numbers, f16), long, long), views(), on(i32, long, scalar))},
		{"Add", "torch.add(a, b)", on(bf16, long, long)},
		{"Sub", "a - b", pair},
		{"Mul", "a * b", slices.Concat(on(slices.Concat(numbers, f16), long, long), on(f64, long, scalar), on(f64, short, array(4)))},
		{"Div", "a / b", slices.Concat(on(floats, long, divisor), on(f32, short, array(million/4, 1).in(1, 50)))},
		{"Div", "torch.div(a, b, rounding_mode='trunc')", on(i32, long, divisor)},
		{"FloorDiv", "a // b", slices.Concat(on(signed, long, divisor), on(i32, long, scalar.in(7, 8)))},
		{"Mod", "a % b", slices.Concat(on(signed, long, divisor), on(i32, long, scalar.in(7, 8)))},
		{"Rem", "np.fmod(a, b)", on(usual, long, divisor)},
		{"Pow", "a ** b", slices.Concat(on(floats, long.in(0.1, 10), long), on(f32, long.in(0.1, 10), scalar), on(i32, long.in(-9, 10), shift))},
		{"Atan2", "np.arctan2(a, b)", on(floats, long, long)},
		{"Minimum", "np.minimum(a, b)", pair},
		{"Maximum", "np.maximum(a, b)", slices.Concat(on(numbers, long, long), on(f32, long, scalar))},
		{"Equal", "a == b", on(numbers, long, long)},
		{"NotEqual", "a != b", pair},
		{"Less", "a < b", slices.Concat(on(numbers, long, long), views())},
		{"LessEqual", "a <= b", pair},
		{"Greater", "a > b", pair},
		{"GreaterEqual", "a >= b", pair},
		{"And", "a & b", bits},
		{"Or", "a | b", bits},
		{"Xor", "a ^ b", bits},
		{"ShiftLeft", "a << b", slices.Concat(on(integers, long, shift), on(i32, long, scalar.in(3, 4)))},
		{"ShiftRight", "a >> b", on(integers, long, shift)},
	} {
		t.addMethod(row.op, row.formula, nil, row.inputs)
	}
	t.add("AllClose", "np.allclose(a, b)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.AllClose(x[0], x[1], ops.AllCloseOptions{})
	}, on(floats, long.in(1, 1+1e-6), long.in(1, 1+1e-6)))
	return t
}

func selectionRows() (t table) {
	mask := long.as(dtype.Bool)
	t.addMethod("Where", "np.where(a, b, c)", nil,
		on(numbers, mask, long, long), on(f32, mask, long, scalar), on(f32, array(million/4, 1).as(dtype.Bool), short, short))
	t.addMethod("Clamp", "np.clip(a, b, c)", nil, on(slices.Concat(floats, i32), long, scalar.in(-3, -1), scalar.in(1, 3)))
	return t
}

func assignmentRows() (t table) {
	nearOne := long.in(0.999, 1.001) // so that many runs neither overflow nor reach subnormals
	t.addMethod("Assign", "assign(a, ..., b)", nil, on(slices.Concat(f32, u8), long, long),
		on(f32, long, scalar), on(f32, short, array(4)), on(f32, long, long.transposed()), on(f32, long.transposed(), long))
	t.addMethod("AddAssign", "np.add(a, b, out=a)", nil, on(slices.Concat(floats, i32), long, long), on(f32, short, array(4)))
	t.addMethod("SubAssign", "np.subtract(a, b, out=a)", nil, on(f32, long, long))
	t.addMethod("MulAssign", "np.multiply(a, b, out=a)", nil, on(f32, long, nearOne))
	t.addMethod("DivAssign", "np.divide(a, b, out=a)", nil, on(f32, long, nearOne))
	return t
}

func castRows() (t table) {
	for _, target := range []struct {
		dtype   dtype.DType
		formula string
		from    []dtype.DType
	}{
		{dtype.F32, "a.astype(np.float32)", slices.Concat(f64, f16, integers, bools, only(dtype.I8))},
		{dtype.F32, "a.to(torch.float32)", bf16},
		{dtype.F64, "a.astype(np.float64)", slices.Concat(f32, i32, i64)},
		{dtype.F16, "a.astype(np.float16)", f32},
		{dtype.BF16, "a.to(torch.bfloat16)", f32},
		{dtype.F8E4M3FN, "a.to(torch.float8_e4m3fn)", f32},
		{dtype.I8, "a.astype(np.int8)", f32},
		{dtype.U8, "a.astype(np.uint8)", slices.Concat(f32, i32)},
		{dtype.I32, "a.astype(np.int32)", slices.Concat(floats, i64, u8, bools)},
		{dtype.I64, "a.astype(np.int64)", slices.Concat(floats, i32)},
		{dtype.Bool, "a.astype(np.bool_)", slices.Concat(f32, i32)},
	} {
		cast := func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor { return s.Cast(x[0], target.dtype) }
		t.add(fmt.Sprint("Cast to=", target.dtype), target.formula, cast, on(target.from, long.in(0, 100)))
	}
	return t
}
