package reference

import (
	"math"
	"math/bits"

	"github.com/weftgpu/weft/dtype"
)

// Uniform gives element i the leading bits of the words for counters 2i and 2i+1.
func Uniform(dt dtype.DType, seed uint64, shape ...int) *Array {
	a := New(dt, shape, 0)
	for i := range a.Data {
		first, second := words(seed, i)
		a.Data[i] = fraction(first|second>>32, formatOf(dt).digits)
	}
	return a
}

// Normal is the Box-Muller transform of the same two words.
func Normal(dt dtype.DType, seed uint64, shape ...int) *Array {
	digits, i := 24, -1
	if dt == dtype.F64 {
		digits = 32
	}
	return Approximate(dt, shape, func([]int) (float64, float64) {
		i++
		first, second := words(seed, i)
		radius := math.Sqrt(-2 * math.Log1p(-fraction(first, digits)))
		return radius * math.Cos(2*math.Pi*fraction(second, digits)), 48 * Epsilon(dt) * radius
	})
}

// words returns the two random words of an element, each in the upper half.
func words(seed uint64, i int) (first, second uint64) {
	key := [2]uint32{uint32(seed), uint32(seed >> 32)}
	return uint64(Threefry(key, [2]uint32{uint32(2 * i)})[0]) << 32, uint64(Threefry(key, [2]uint32{uint32(2*i + 1)})[0]) << 32
}

func fraction(word uint64, digits int) float64 {
	return math.Ldexp(float64(word>>(64-digits)), -digits)
}

// Threefry is Threefry-2x32 with 20 rounds.
func Threefry(key, x [2]uint32) [2]uint32 {
	schedule := [3]uint32{key[0], key[1], key[0] ^ key[1] ^ 0x1bd11bda}
	rotations := [8]int{13, 15, 26, 6, 17, 29, 16, 24}
	for round := 0; ; round++ {
		if n := round / 4; round%4 == 0 {
			x[0] += schedule[n%3]
			x[1] += schedule[(n+1)%3] + uint32(n)
		}
		if round == 20 {
			return x
		}
		x[0] += x[1]
		x[1] = bits.RotateLeft32(x[1], rotations[round%8]) ^ x[0]
	}
}
