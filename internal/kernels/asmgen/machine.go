package main

import "math"

// vectorBytes is the size of a vec, on every machine but avx512.
const vectorBytes = 32

// numVecs is how many vecs a kernel may use on any machine. Each machine keeps one more for itself.
const numVecs = 15

type (
	vec   int    // a vector register, below numVecs
	reg   int    // an integer register, from newReg
	label string // a place in the current function
)

// A mem is the address in a register plus some bytes.
type mem struct {
	base reg
	disp int
}

// An element is a type that a vec's lanes hold, or that memory holds for them.
type element struct {
	suffix, goType string
	size           int // of one element in memory
}

var (
	f32  = element{"F32", "float32", 4}
	f64  = element{"F64", "float64", 8}
	i32  = element{"I32", "int32", 4}
	f16  = element{"F16", "dtype.Float16", 2}
	bf16 = element{"BF16", "dtype.BFloat16", 2}

	// Loading these extends the sign of each byte: to 32 bits, or for i8Pairs to 16.
	i8      = element{"I8", "int8", 1}
	i8Pairs = element{"I8Pairs", "int8", 2}
	e4m3    = element{"E4M3", "dtype.Float8E4M3FN", 1}
	e5m2    = element{"E5M2", "dtype.Float8E5M2", 1}

	// pairs are two int8 values, each widened to 16 bits, in an int32. The
	// product of two is the sum of the products of their halves.
	pairs = element{"Pairs", "int32", 4}

	// quads are four bytes in an int32, which multiply as pairs do. On amd64 those
	// of accumulate's scalar are unsigned, and AVX2 saturates the sum of each two products to 16 bits.
	quads = element{"Quads", "int32", 4}

	// octets are lanes of one byte, on which only integer ops work.
	octets = element{"Octets", "byte", 1}

	// Loading these into wider lanes extends them with zeros, and storing them
	// keeps each lane's low bits. Lanes of 64 bits also load i8 and i32, with their
	// signs, and convert from and to f32.
	u8  = element{"U8", "uint8", 1}
	u16 = element{"U16", "uint16", 2}
	u32 = element{"U32", "uint32", 4}
)

// wide returns the type of the lanes into which e is loaded.
func (e element) wide() element {
	switch {
	case e == octets:
		return e
	case e.goType == "int8":
		return i32
	case e.size < 4:
		return f32
	default:
		return e
	}
}

func (e element) lanes() int { return vectorBytes / e.wide().size }

func (e element) isInteger() bool { return e.goType == "int32" }

// bits returns the encoding of v in a float type.
func (e element) bits(v float64) uint64 {
	return pick(e, uint64(math.Float32bits(float32(v))), math.Float64bits(v))
}

// resized reports whether lanes of e hold a stored type as the comment on u8 says.
func resized(stored, e element) bool {
	return stored == u8 || stored == u16 || stored.size < e.size && e.size == 8
}

// pick chooses by the width of e's lanes.
func pick[T any](e element, if32, if64 T) T {
	if e.size == 8 {
		return if64
	}
	return if32
}

// An op works lane by lane, unless it says otherwise.
type op int

const (
	opAdd op = iota
	opSub
	opMul
	opDiv
	opSqrt
	opMulAdd // a·b + c, rounded once
	opMin    // NaN wins, and −0 < 0
	opMax
	opAtMost // a quicker min, for a second argument that is not NaN
	opAtLeast
	opLess // all ones where true
	opEqual
	opSelect // b where a is all ones, c where it is zero
	opAnd
	opOr
	opXor
	opIntAdd
	opIntSub
	opIntMul // for lanes of 8 or 32 bits

	// These shuffle within each half of 16 bytes.
	opZipLow    // a0 b0 a1 b1
	opZipHigh   // a2 b2 a3 b3
	opZipLow64  // as opZipLow, on lanes of 64 bits whatever the element
	opZipHigh64 // likewise
	opEvens     // a0 a2 b0 b2

	// The ops from here on mostly serve package vector.
	opFloor
	opCeil
	opRound // ties to even
	opTrunc
	opLessEqual
	opToInt   // truncates a float32 that an int32 can hold
	opToFloat // rounds an int32
	opIntEqual
	opIntLess
	opIntMin
	opIntMax
	opUintMin // for lanes of 8 or 32 bits
	opUintMax
	opMulWords  // the 64-bit product of the lanes' low 32 bits, unsigned
	opShiftLeft // logical, by each lane of b, which is less than the lanes' width
	opShiftRight

	// These exchange each group of so many bytes with its neighbour.
	opSwap4
	opSwap8
	opSwap16
	opSwap32 // only with AVX-512
)

var swaps = []op{opSwap4, opSwap8, opSwap16, opSwap32}

// A machine emits one processor's instructions. Destinations come first, and
// may also be sources.
type machine interface {
	// begin starts a function whose lanes hold e. The signature is in Go.
	begin(name, signature string, e element)
	ret()
	text() ([]byte, error)

	vectorSize() int // in bytes

	// registers returns how many vecs can be in use with none of them in memory.
	registers() int

	newReg() reg
	arg(dst reg, name string) // an int, a bool or where a slice starts
	argLen(dst reg, name string)
	argVec(dst vec, name string) // a scalar, into every lane
	result(src vec)              // the first lane

	offset(dst, src reg, by int)
	addScaled(dst, a, b reg, scale int) // a + b·scale, with scale 1, 2, 4 or 8
	times(dst, src reg, factor int)     // a power of two
	loadInt32(dst reg, src mem)
	loadInt(dst reg, src mem)

	mark(label)
	jump(label)
	jumpIfBelow(r reg, limit int, to label)
	jumpIfAtLeast(r reg, limit int, to label)

	load(dst vec, src mem, stored element)
	store(dst mem, src vec, stored element) // BF16 keeps each lane's upper half
	loadPart(dst vec, src mem, count reg)   // 1 ≤ count ≤ lanes; the other lanes become 0
	storePart(dst mem, src vec, count reg)
	loadHalves(dst vec, low, high mem)
	storeHalf(dst mem, src vec, half int) // 0 for the low one
	broadcast(dst vec, src mem)
	storeFirst(dst mem, src vec)
	prefetch(mem)
	prefetchSum(a mem, b reg)

	constant(dst vec, bits uint64)
	firstLanes(dst vec, count reg) // all ones in count lanes, 0 ≤ count ≤ lanes, then zeros
	lastLanes(dst vec, count reg)
	apply(o op, dst vec, args ...vec)
	shift(dst, src vec, left int) // logical; to the right if negative

	// fold leaves in v's first lane all its lanes combined. It overwrites spare.
	fold(o op, v, spare vec)

	// loadFloat8 widens 8-bit floats. Those of E4M3 come out e4m3Scale times too small.
	loadFloat8(dst vec, src mem, stored element)

	// accumulate adds to each sum its factor times the scalar at src. It
	// overwrites spare.
	accumulate(sums, factors []vec, src mem, spare vec)

	// overwritesFactors reports whether opMulAdd is as quick with a factor as
	// its destination as with the addend.
	overwritesFactors() bool
}
