package ir

import (
	"math"

	"github.com/weftgpu/weft/dtype"
)

// A Scalar is a row of the table of scalar functions.
type Scalar struct {
	Name    string
	Arity   int
	Accepts Class       // the dtypes of its arguments, which are all of one
	Result  dtype.DType // or 0, for the arguments' dtype

	// Float and Int define the function; Int also serves Bool, as 0 and 1.
	// Unary functions ignore b. The caller rounds or wraps the result to the
	// node's type. Cast, Where and Random have neither.
	Float func(a, b float64) float64
	Int   func(a, b int64) int64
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
func (f Func) Row() *Scalar { return &table[f] }

func (f Func) String() string { return table[f].Name }

var table = [NumFuncs]Scalar{
	Input: {Name: "input"},
	Const: {Name: "const"},
	Acc:   {Name: "acc"},
	Cast:  {Name: "cast", Arity: 1, Accepts: Any},

	Neg:      unary("neg", neg[float64], neg[int64]),
	Abs:      unary("abs", math.Abs, func(a int64) int64 { return max(a, -a) }),
	Sign:     unary("sign", sign[float64], sign[int64]),
	Floor:    unary("floor", math.Floor, same),
	Ceil:     unary("ceil", math.Ceil, same),
	Round:    unary("round", math.RoundToEven, same),
	Trunc:    unary("trunc", math.Trunc, same),
	Sqrt:     unary("sqrt", math.Sqrt, nil),
	Rsqrt:    unary("rsqrt", func(a float64) float64 { return 1 / math.Sqrt(a) }, nil),
	Exp:      unary("exp", math.Exp, nil),
	Expm1:    unary("expm1", math.Expm1, nil),
	Log:      unary("log", math.Log, nil),
	Log1p:    unary("log1p", math.Log1p, nil),
	Sin:      unary("sin", math.Sin, nil),
	Cos:      unary("cos", math.Cos, nil),
	Tan:      unary("tan", math.Tan, nil),
	Asin:     unary("asin", math.Asin, nil),
	Acos:     unary("acos", math.Acos, nil),
	Atan:     unary("atan", math.Atan, nil),
	Sinh:     unary("sinh", math.Sinh, nil),
	Cosh:     unary("cosh", math.Cosh, nil),
	Tanh:     unary("tanh", math.Tanh, nil),
	Erf:      unary("erf", math.Erf, nil),
	Sigmoid:  unary("sigmoid", sigmoid, nil),
	ReLU:     unary("relu", relu[float64], relu[int64]),
	GELU:     unary("gelu", gelu, nil),
	GELUTanh: unary("gelu_tanh", geluTanh, nil),
	SiLU:     unary("silu", func(a float64) float64 { return a * sigmoid(a) }, nil),
	IsNaN:    predicate(unary("is_nan", func(a float64) float64 { return truth[float64](math.IsNaN(a)) }, nil)),
	IsInf:    predicate(unary("is_inf", func(a float64) float64 { return truth[float64](math.IsInf(a, 0)) }, nil)),
	Not:      onBools(unary("not", nil, func(a int64) int64 { return ^a })),

	Add:        binary("add", add[float64], add[int64]),
	Sub:        binary("sub", sub[float64], sub[int64]),
	Mul:        binary("mul", mul[float64], mul[int64]),
	Div:        binary("div", func(a, b float64) float64 { return a / b }, divInt),
	Rem:        binary("rem", math.Mod, remInt),
	FloorDiv:   binary("floor_div", floorDiv, floorDivInt),
	Mod:        binary("mod", mod, modInt),
	Pow:        binary("pow", math.Pow, powInt),
	Atan2:      binary("atan2", math.Atan2, nil),
	Min:        onBools(binary("min", lesser[float64], lesser[int64])),
	Max:        onBools(binary("max", greater[float64], greater[int64])),
	Equal:      predicate(onBools(binary("equal", equal[float64], equal[int64]))),
	NotEqual:   predicate(onBools(binary("not_equal", notEqual[float64], notEqual[int64]))),
	Less:       predicate(onBools(binary("less", less[float64], less[int64]))),
	LessEqual:  predicate(onBools(binary("less_equal", lessEqual[float64], lessEqual[int64]))),
	And:        onBools(binary("and", nil, func(a, b int64) int64 { return a & b })),
	Or:         onBools(binary("or", nil, func(a, b int64) int64 { return a | b })),
	Xor:        onBools(binary("xor", nil, func(a, b int64) int64 { return a ^ b })),
	ShiftLeft:  binary("shift_left", nil, func(a, b int64) int64 { return a << uint64(b) }),
	ShiftRight: binary("shift_right", nil, func(a, b int64) int64 { return a >> uint64(b) }),

	Index:  {Name: "index", Arity: 2, Accepts: Integers, Result: dtype.I32, Int: index},
	Where:  {Name: "where", Arity: 3, Accepts: Any},
	Random: {Name: "random", Arity: 3, Accepts: Integers},
}

func unary(name string, onFloat func(float64) float64, onInt func(int64) int64) Scalar {
	row := binary(name, ignoreSecond(onFloat), ignoreSecond(onInt))
	row.Arity = 1
	return row
}

func ignoreSecond[T any](f func(T) T) func(a, b T) T {
	if f == nil {
		return nil
	}
	return func(a, _ T) T { return f(a) }
}

func binary(name string, onFloat func(a, b float64) float64, onInt func(a, b int64) int64) Scalar {
	row := Scalar{Name: name, Arity: 2, Float: onFloat, Int: onInt}
	if onFloat != nil {
		row.Accepts |= Floats
	}
	if onInt != nil {
		row.Accepts |= Integers
	}
	return row
}

// onBools lets a row take Bool, whose results wrap to their lowest bit.
func onBools(row Scalar) Scalar {
	row.Accepts |= Bools
	return row
}

func predicate(row Scalar) Scalar {
	row.Result = dtype.Bool
	return row
}
