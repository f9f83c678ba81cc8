package cpu

import (
	"math/bits"
	"unsafe"
)

func randomLoop(dst, counter, key0, key1 unsafe.Pointer, n int) {
	out, k0, k1 := elements[uint32](dst, n), elements[uint32](key0, n), elements[uint32](key1, n)
	for i, c := range elements[uint32](counter, n) {
		out[i] = threefry(c, k0[i], k1[i])
	}
}

// threefry returns the first word of Threefry-2x32-20 on the counter (c, 0):
// five groups of four rounds, each followed by a turn of the key schedule.
func threefry(c, k0, k1 uint32) uint32 {
	k2 := k0 ^ k1 ^ 0x1bd11bda
	x, y := twoRounds(c+k0, k1, 13, 15)
	x, y = twoRounds(x, y, 26, 6)
	x, y = twoRounds(x+k1, y+k2+1, 17, 29)
	x, y = twoRounds(x, y, 16, 24)
	x, y = twoRounds(x+k2, y+k0+2, 13, 15)
	x, y = twoRounds(x, y, 26, 6)
	x, y = twoRounds(x+k0, y+k1+3, 17, 29)
	x, y = twoRounds(x, y, 16, 24)
	x, y = twoRounds(x+k1, y+k2+4, 13, 15)
	x, _ = twoRounds(x, y, 26, 6)
	return x + k2
}

// twoRounds is as much as the compiler inlines, which makes the rotations constant.
func twoRounds(x, y uint32, first, second int) (uint32, uint32) {
	x += y
	y = bits.RotateLeft32(y, first) ^ x
	x += y
	return x, bits.RotateLeft32(y, second) ^ x
}
