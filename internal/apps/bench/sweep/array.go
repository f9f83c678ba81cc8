package sweep

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
)

// An Array describes an operand of made-up values.
type Array struct {
	DType      dtype.DType // in the table of rows, 0 stands for the row's
	Shape      []int       // as stored
	Transposed bool        // the op sees the last two axes swapped

	low, high float64 // the values are uniform in [low, high); both 0 for the dtype's default
	distinct  bool    // each run of high values is a permutation of those below high
	eightBit  bool    // the values are whole, and each 32nd is 127
}

func array(shape ...int) Array { return Array{Shape: shape} }

func (a Array) transposed() Array          { a.Transposed = true; return a }
func (a Array) as(d dtype.DType) Array     { a.DType = d; return a }
func (a Array) in(low, high float64) Array { a.low, a.high = low, high; return a }

// indices makes a hold positions on an axis of the given size. They are 64 bits
// wide, which spares the peers a conversion.
func (a Array) indices(size int) Array { return a.as(dtype.I64).in(0, float64(size)) }

// permutation is indices that never meet, so that no library may choose a winner.
func (a Array) permutation(size int) Array { a.distinct = true; return a.indices(size) }

// codes makes a hold values that rounding to Q8_0 leaves as they are.
func (a Array) codes() Array { a.eightBit = true; return a.in(-127, 128) }

// String returns the stored shape, with .T after it if a is transposed.
func (a Array) String() string {
	text := cmp.Or(strings.ReplaceAll(strings.Trim(fmt.Sprint(a.Shape), "[]"), " ", "x"), "scalar")
	if a.Transposed {
		return text + ".T"
	}
	return text
}

// key is equal for arrays that are made of the same values.
func (a Array) key() string {
	return fmt.Sprint(a.DType, count(a.Shape), a.low, a.high, a.distinct, a.eightBit)
}

func (a Array) bounds() (low, high float64) {
	switch {
	case a.low != a.high:
		return a.low, a.high
	case a.DType.IsFloat():
		return -4, 4
	case a.DType == dtype.Bool:
		return 0, 2
	case slices.Contains([]dtype.DType{dtype.U8, dtype.U32}, a.DType):
		return 0, 200
	default:
		return -100, 100
	}
}

// data returns the little-endian bytes of the elements.
func (a Array) data(seed uint64) []byte {
	random, size := rand.New(rand.NewPCG(seed, 1)), a.DType.Size()
	low, high := a.bounds()
	var order []int
	if a.distinct {
		order = random.Perm(int(high))
	}
	data := make([]byte, count(a.Shape)*size)
	for i := range len(data) / size {
		v := low + (high-low)*random.Float64()
		switch {
		case a.distinct:
			v = float64(order[i%len(order)])
		case a.eightBit && i%32 == 0:
			v = 127
		case a.eightBit || !a.DType.IsFloat():
			v = math.Floor(v)
		}
		element.Put(a.DType, data[i*size:], v)
	}
	return data
}

func count(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}
