package ir

// A Func is a kind of leaf, or a scalar function with a row in the table.
type Func uint8

// The leaves and the scalar functions. Floats follow IEEE 754 and NumPy in
// their treatment of NaN, infinities and signed zeros; integers wrap.
const (
	Input Func = iota // an element of an operand
	Const             // a constant
	Param             // a constant whose value comes with each launch
	Acc               // the sum that a Gemm or Conv hands to its epilogue

	// Cast converts to the node's DType. To a float it rounds once, to nearest
	// even. A float becomes an integer by truncation, saturating at the
	// integer's limits, with NaN as 0. An integer wraps into a narrower one.
	// Whatever is not zero is true.
	Cast

	Neg
	Abs
	Sign
	Floor
	Ceil
	Round // ties to even
	Trunc
	Sqrt
	Rsqrt
	Exp
	Expm1
	Log
	Log1p
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Sinh
	Cosh
	Tanh
	Erf
	Sigmoid
	ReLU
	GELU
	GELUSlope // its derivative
	GELUTanh
	SiLU
	IsNaN
	IsInf
	Not // logical on Bool, bitwise on integers, as are And, Or and Xor

	Add
	Sub
	Mul
	Div      // on integers: truncates; a zero divisor gives 0, as in the next three
	Rem      // takes the sign of the dividend
	FloorDiv // rounds down
	Mod      // takes the sign of the divisor
	Pow      // on integers: a negative power gives 0, unless the base is 1 or -1
	Atan2
	Min // NaN wins
	Max // NaN wins
	Equal
	NotEqual
	Less
	LessEqual
	And
	Or
	Xor
	ShiftLeft  // a count outside the Wide type's width gives 0
	ShiftRight // arithmetic on signed types; such a count gives 0, or -1 if negative

	// Index(i, n) turns an index i of any integer type into a position on an
	// axis of size n, an I32: i itself, or i+n if negative, or -1 if i is outside
	// [-n, n). Like Cast and Where it takes I64 on devices with no I64 arithmetic.
	Index

	// HighWord is the upper 32 bits of an integer as an I64, a U32. It too takes
	// I64 on every device.
	HighWord

	Where // Where(condition, a, b)

	// Random(counter, key0, key1), all U32, is the first word of Threefry-2x32
	// with 20 rounds on the counter (counter, 0).
	Random

	NumFuncs // how many Funcs there are
)
