package ir

import (
	"math"

	"github.com/weftgpu/weft/dtype"
)

// A Row describes one scalar function.
type Row struct {
	Name    string
	Arity   int
	Accepts Class       // the dtypes of its arguments, which are all of one
	Result  dtype.DType // or 0, for the arguments' dtype

	// Float and Int define the function; Int also serves Bool, as 0 and 1.
	// Unary functions ignore b. The caller rounds or wraps the result to the
	// node's type. Cast, Where and Random have neither.
	Float func(a, b float64) float64
	Int   func(a, b int64) int64

	// WGSL is the function in a shader, on the arguments A, B and C of type T.
	// It may call whatever is under shaders/lib. Cast, Index and HighWord have
	// none, since they depend on two types.
	WGSL string
}

// A Class is a set of dtypes.
type Class uint8

// The classes.
const (
	Floats Class = 1 << iota
	Integers
	Bools
	Numbers = Floats | Integers
	Bits    = Integers | Bools
	Any     = Numbers | Bools
)

// Has reports whether d is in the class.
func (c Class) Has(d dtype.DType) bool {
	return c&Floats != 0 && d.IsFloat() || c&Integers != 0 && d.IsInteger() || c&Bools != 0 && d == dtype.Bool
}

// Row returns f's row of the table.
func (f Func) Row() *Row { return &table[f] }

func (f Func) String() string { return table[f].Name }

var table = [NumFuncs]Row{
	Input: {Name: "input"},
	Const: {Name: "const"},
	Param: {Name: "param"},
	Acc:   {Name: "acc"},
	Cast:  {Name: "cast", Arity: 1, Accepts: Any},

	Neg:       unary("neg", "neg_T(A)", neg[float64], neg[int64]),
	Abs:       unary("abs", "abs_T(A)", math.Abs, func(a int64) int64 { return max(a, -a) }),
	Sign:      unary("sign", "sign_T(A)", sign[float64], sign[int64]),
	Floor:     unary("floor", "floor_T(A)", math.Floor, same),
	Ceil:      unary("ceil", "ceil_T(A)", math.Ceil, same),
	Round:     unary("round", "round_T(A)", math.RoundToEven, same),
	Trunc:     unary("trunc", "trunc_T(A)", math.Trunc, same),
	Sqrt:      unary("sqrt", "sqrt_T(A)", math.Sqrt, nil),
	Rsqrt:     unary("rsqrt", "rsqrt_T(A)", func(a float64) float64 { return 1 / math.Sqrt(a) }, nil),
	Exp:       unary("exp", "exp_T(A)", math.Exp, nil),
	Expm1:     unary("expm1", "expm1_T(A)", math.Expm1, nil),
	Log:       unary("log", "log_T(A)", math.Log, nil),
	Log1p:     unary("log1p", "log1p_T(A)", math.Log1p, nil),
	Sin:       unary("sin", "sin_T(A)", math.Sin, nil),
	Cos:       unary("cos", "cos_T(A)", math.Cos, nil),
	Tan:       unary("tan", "tan_T(A)", math.Tan, nil),
	Asin:      unary("asin", "asin_T(A)", math.Asin, nil),
	Acos:      unary("acos", "acos_T(A)", math.Acos, nil),
	Atan:      unary("atan", "atan_T(A)", math.Atan, nil),
	Sinh:      unary("sinh", "sinh_T(A)", math.Sinh, nil),
	Cosh:      unary("cosh", "cosh_T(A)", math.Cosh, nil),
	Tanh:      unary("tanh", "tanh_T(A)", math.Tanh, nil),
	Erf:       unary("erf", "erf_T(A)", math.Erf, nil),
	Sigmoid:   unary("sigmoid", "sigmoid_T(A)", sigmoid, nil),
	ReLU:      unary("relu", "relu_T(A)", relu[float64], relu[int64]),
	GELU:      unary("gelu", "gelu_T(A)", gelu, nil),
	GELUSlope: unary("gelu_slope", "gelu_slope_T(A)", geluSlope, nil),
	GELUTanh:  unary("gelu_tanh", "gelu_tanh_T(A)", geluTanh, nil),
	SiLU:      unary("silu", "silu_T(A)", func(a float64) float64 { return a * sigmoid(a) }, nil),
	IsNaN:     predicate(unary("is_nan", "is_nan_T(A)", func(a float64) float64 { return truth[float64](math.IsNaN(a)) }, nil)),
	IsInf:     predicate(unary("is_inf", "is_inf_T(A)", func(a float64) float64 { return truth[float64](math.IsInf(a, 0)) }, nil)),
	Not:       onBools(unary("not", "~A", nil, func(a int64) int64 { return ^a })),

	Add:        binary("add", "A + B", add[float64], add[int64]),
	Sub:        binary("sub", "A - B", sub[float64], sub[int64]),
	Mul:        binary("mul", "A * B", mul[float64], mul[int64]),
	Div:        binary("div", "div_T(A, B)", func(a, b float64) float64 { return a / b }, divInt),
	Rem:        binary("rem", "rem_T(A, B)", math.Mod, remInt),
	FloorDiv:   binary("floor_div", "floor_div_T(A, B)", floorDiv, floorDivInt),
	Mod:        binary("mod", "mod_T(A, B)", mod, modInt),
	Pow:        binary("pow", "pow_T(A, B)", math.Pow, powInt),
	Atan2:      binary("atan2", "atan2_T(A, B)", atan2, nil),
	Min:        onBools(binary("min", "min_T(A, B)", lesser[float64], lesser[int64])),
	Max:        onBools(binary("max", "max_T(A, B)", greater[float64], greater[int64])),
	Equal:      predicate(onBools(binary("equal", "equal_T(A, B)", equal[float64], equal[int64]))),
	NotEqual:   predicate(onBools(binary("not_equal", "!equal_T(A, B)", notEqual[float64], notEqual[int64]))),
	Less:       predicate(onBools(binary("less", "less_T(A, B)", less[float64], less[int64]))),
	LessEqual:  predicate(onBools(binary("less_equal", "less_equal_T(A, B)", lessEqual[float64], lessEqual[int64]))),
	And:        onBools(binary("and", "A & B", nil, func(a, b int64) int64 { return a & b })),
	Or:         onBools(binary("or", "A | B", nil, func(a, b int64) int64 { return a | b })),
	Xor:        onBools(binary("xor", "A ^ B", nil, func(a, b int64) int64 { return a ^ b })),
	ShiftLeft:  binary("shift_left", "shift_left_T(A, B)", nil, func(a, b int64) int64 { return a << uint64(b) }),
	ShiftRight: binary("shift_right", "shift_right_T(A, B)", nil, func(a, b int64) int64 { return a >> uint64(b) }),

	Index:    {Name: "index", Arity: 2, Accepts: Integers, Result: dtype.I32, Int: index},
	HighWord: {Name: "high_word", Arity: 1, Accepts: Integers, Result: dtype.U32, Int: func(a, _ int64) int64 { return a >> 32 }},
	Where:    {Name: "where", Arity: 3, Accepts: Any, WGSL: "select(C, B, A != 0u)"},
	Random:   {Name: "random", Arity: 3, Accepts: Integers, WGSL: "threefry(A, B, C)"},
}

func unary(name, wgsl string, onFloat func(float64) float64, onInt func(int64) int64) Row {
	row := binary(name, wgsl, ignoreSecond(onFloat), ignoreSecond(onInt))
	row.Arity = 1
	return row
}

func ignoreSecond[T any](f func(T) T) func(a, b T) T {
	if f == nil {
		return nil
	}
	return func(a, _ T) T { return f(a) }
}

func binary(name, wgsl string, onFloat func(a, b float64) float64, onInt func(a, b int64) int64) Row {
	row := Row{Name: name, Arity: 2, WGSL: wgsl, Float: onFloat, Int: onInt}
	if onFloat != nil {
		row.Accepts |= Floats
	}
	if onInt != nil {
		row.Accepts |= Integers
	}
	return row
}

// onBools lets a row take Bool, whose results wrap to their lowest bit.
func onBools(row Row) Row {
	row.Accepts |= Bools
	return row
}

func predicate(row Row) Row {
	row.Result = dtype.Bool
	return row
}
