package cpu

import (
	"unsafe"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/vector"
)

func integerLoop[T integer](f ir.Func) (l loop, cost int) {
	switch f {
	case ir.Add:
		return binary(addIntegers[T]), plainCost
	case ir.Sub:
		return binary(subtractIntegers[T]), plainCost
	case ir.Mul:
		return binary(multiplyIntegers[T]), plainCost
	case ir.Min:
		return binary(lesserIntegers[T]), plainCost
	case ir.Max:
		return binary(greaterIntegers[T]), plainCost
	case ir.And:
		return binary(andIntegers[T]), plainCost
	case ir.Or:
		return binary(orIntegers[T]), plainCost
	case ir.Xor:
		return binary(xorIntegers[T]), plainCost
	case ir.ShiftLeft:
		return binary(shiftLeft[T]), plainCost
	case ir.ShiftRight:
		return binary(shiftRight[T]), plainCost
	case ir.Div:
		return binary(quotients[T]), 2 * plainCost
	case ir.Rem:
		return binary(remainders[T]), 2 * plainCost
	case ir.FloorDiv:
		return binary(floorQuotients[T]), 2 * plainCost
	case ir.Mod:
		return binary(floorRemainders[T]), 2 * plainCost
	case ir.Pow:
		return binary(integerPowers[T]), 4 * plainCost
	case ir.Floor, ir.Ceil, ir.Round, ir.Trunc:
		return unary(func(dst, a []T) { copy(dst, a) }), 0
	case ir.Index:
		return binary(resolveIndices[T]), plainCost
	case ir.Random:
		return randomLoop, scalarCost
	}
	if l := predicateLoop[T](f); l != nil {
		return l, plainCost
	}
	define := f.Row().Int
	return binary(func(dst, a, b []T) {
		for i := range dst {
			dst[i] = T(define(int64(a[i]), int64(b[i])))
		}
	}), 4 * plainCost
}

func addIntegers[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

func subtractIntegers[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

func multiplyIntegers[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func lesserIntegers[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = min(a[i], b[i])
	}
}

func greaterIntegers[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = max(a[i], b[i])
	}
}

func andIntegers[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] & b[i]
	}
}

func orIntegers[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] | b[i]
	}
}

func xorIntegers[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] ^ b[i]
	}
}

func shiftLeft[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] << uint64(b[i])
	}
}

func shiftRight[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i] = a[i] >> uint64(b[i])
	}
}

// divide truncates, and gives zeros for a divisor of 0.
func divide[T integer](a, b T) (quotient, remainder T) {
	if b == 0 {
		return 0, 0
	}
	return a / b, a % b
}

// roundsUp returns −1 if a division by b that left r went above its floor, else 0.
// It has no branch, since signs are often random.
func roundsUp[T integer](r, b T) T { return T(int64((r^b)&(r|-r)) >> 63) }

func quotients[T integer](dst, a, b []T) {
	for i := range dst {
		dst[i], _ = divide(a[i], b[i])
	}
}

func remainders[T integer](dst, a, b []T) {
	for i := range dst {
		_, dst[i] = divide(a[i], b[i])
	}
}

func floorQuotients[T integer](dst, a, b []T) {
	for i := range dst {
		q, r := divide(a[i], b[i])
		dst[i] = q + roundsUp(r, b[i])
	}
}

func floorRemainders[T integer](dst, a, b []T) {
	for i := range dst {
		_, r := divide(a[i], b[i])
		dst[i] = r + b[i]&roundsUp(r, b[i])
	}
}

// boolLoop runs a function of stored Bools from its truth table. Any byte but
// 0 is true, since a file may hold such bytes.
func boolLoop(row *ir.Row) loop {
	var table [4]uint8
	for i := range table {
		table[i] = uint8(row.Int(int64(i>>1), int64(i&1)) & 1)
	}
	return binary(func(dst, a, b []uint8) {
		for i := range dst {
			dst[i] = table[(truth(a[i])<<1|truth(b[i]))&3]
		}
	})
}

// truth returns 1 for any byte but 0, without a branch.
func truth(b uint8) uint8 { return uint8((uint32(b) + 255) >> 8) }

// whereLoop selects between elements of the given size, as bits.
func whereLoop(size int) loop {
	if l := vector.Where(size); l != nil {
		return l
	}
	switch size {
	case 1:
		return where[uint8]
	case 2:
		return where[uint16]
	case 4:
		return where[uint32]
	default:
		return where[uint64]
	}
}

func where[T uint8 | uint16 | uint32 | uint64](dst, condition, a, b unsafe.Pointer, n int) {
	out, ifTrue, ifFalse := elements[T](dst, n), elements[T](a, n), elements[T](b, n)
	for i, c := range elements[uint8](condition, n) {
		mask := -T(truth(c))
		out[i] = ifTrue[i]&mask | ifFalse[i]&^mask
	}
}

func resolveIndices[T integer](dst []int32, indices, sizes []T) {
	for i := range dst {
		at, size := int64(indices[i]), int64(sizes[i])
		if at += size & (at >> 63); uint64(at) >= uint64(size) {
			at = -1
		}
		dst[i] = int32(at)
	}
}

func highWords(dst []uint32, a []int64) {
	for i := range dst {
		dst[i] = uint32(a[i] >> 32)
	}
}
