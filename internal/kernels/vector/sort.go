package vector

import (
	"math"
	"slices"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/kernels/simd"
)

// Number is the set of types that can be sorted.
type Number interface {
	float32 | float64 | int32 | uint32 | int64
}

// The maps from values to the networks' keys, and back. NaN becomes infinity.
var encodeF32, decodeF32, encodeF64, flipSign *kernel

// A packer joins a value of 32 bits and its position into one key, and unpack
// takes the position out again.
var (
	packers = table[packing]{}
	unpack  *kernel
)

type packing struct {
	dtype      dtype.DType
	descending bool
}

// maxPacked is the most positions that a packed key has room for.
const maxPacked = 1 << 30

// A Sorter sorts slices of one length, least first and NaN last. Zeros, and NaNs,
// keep their order.
type Sorter[T Number] struct {
	n, rows        int
	network        *network
	encode, decode Loop // nil where a value is its own key
	padding        T    // has the bits of the greatest key
}

// NewSorter returns a sorter for n > 0 elements, or nil if there is no assembly.
func NewSorter[T Number](n int) *Sorter[T] {
	if networksI32.narrow.sortEights == nil {
		return nil
	}
	s, networks := &Sorter[T]{n: n}, &networksI32
	greatest := uint64(math.MaxInt32)
	switch dtype.Of[T]() {
	case dtype.F32:
		s.encode, s.decode = encodeF32.loop, decodeF32.loop
	case dtype.U32:
		s.encode, s.decode = flipSign.loop, flipSign.loop
	case dtype.F64:
		networks, s.encode, greatest = &networksF64, encodeF64.loop, math.Float64bits(math.Inf(1))
	case dtype.I64:
		networks, greatest = &networksI64, math.MaxInt64
	}
	s.network, s.rows = networks.choose(n * dtype.Of[T]().Size())
	s.padding = *(*T)(unsafe.Pointer(&greatest))
	return s
}

// Space returns how many elements of scratch memory Sort needs: under twice the length.
func (s *Sorter[T]) Space() int { return s.rows * s.lanes() }

func (s *Sorter[T]) lanes() int { return s.network.rowBytes / int(unsafe.Sizeof(s.padding)) }

// Sort sets dst to src in order. No two of the slices overlap. A long sort gives
// up once stop returns an error.
func (s *Sorter[T]) Sort(dst, src, space []T, stop func() error) {
	dst, src, space = dst[:s.n], src[:s.n], space[:s.Space()]
	if s.encode != nil {
		s.encode(start(space), start(src), nil, nil, s.n)
	} else {
		copy(space, src)
	}
	s.sortKeys(dst, space, stop)
	if s.decode != nil {
		s.decode(start(dst), start(dst), nil, nil, s.n)
	}
	if isFloat := T(1)/2 != 0; isFloat && (s.rows < patientRows || stop() == nil) {
		restoreNaNs(dst, src)
		restoreZeros(dst, src)
	}
}

func start[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// sortKeys sorts the keys at the start of space, and sets dst to the first of them.
func (s *Sorter[T]) sortKeys(dst, space []T, stop func() error) {
	lanes := s.lanes()
	if padding := space[s.n:]; unsafe.Sizeof(s.padding) == 4 {
		simd.Fill(unsafe.Slice((*float32)(start(padding)), len(padding)), *(*float32)(unsafe.Pointer(&s.padding)))
	} else {
		simd.Fill(unsafe.Slice((*float64)(start(padding)), len(padding)), *(*float64)(unsafe.Pointer(&s.padding)))
	}
	s.network.sort(start(space), s.rows, intmath.CeilDiv(s.n, lanes), lanes, stop)
	whole, rest := len(dst)/s.rows, len(dst)%s.rows
	simd.Transpose(dst, s.rows, space, lanes, rest, whole+1)
	simd.Transpose(dst[rest:], s.rows, space[rest*lanes:], lanes, s.rows-rest, whole)
}

// restoreNaNs puts the NaNs of src over the infinities that stood for them.
func restoreNaNs[T Number](sorted, src []T) {
	end := len(sorted) - 1
	if !math.IsInf(float64(sorted[end]), 1) {
		return
	}
	for _, v := range slices.Backward(src) {
		if math.IsNaN(float64(v)) {
			sorted[end] = v
			end--
		}
	}
}

// restoreZeros gives the zeros the signs that they have in src, in order.
func restoreZeros[T Number](sorted, src []T) {
	first, mixed := 0, false
	for n := len(sorted); n > 0; n /= 2 { // a binary search, in which NaN is not less than 0
		if sorted[first+n/2] < 0 {
			first, n = first+n/2+1, n-1
		}
	}
	for i := first; i < len(sorted) && sorted[i] == 0 && !mixed; i++ {
		mixed = math.Signbit(float64(sorted[i]))
	}
	for i := 0; mixed && i < len(src); i++ {
		if src[i] == 0 {
			sorted[first] = src[i]
			first++
		}
	}
}

// An Orderer finds the positions that sort slices of one length, as ir.Sort does.
type Orderer[T Number] struct {
	keys         *Sorter[float64]
	pack, unpack Loop
}

// NewOrderer returns an orderer for n > 0 elements. It returns nil if there is no
// assembly, or if an element and its position do not fit in one key.
func NewOrderer[T Number](n int, descending bool) *Orderer[T] {
	pack := packers[packing{dtype.Of[T](), descending}]
	if pack == nil || n > maxPacked {
		return nil
	}
	return &Orderer[T]{NewSorter[float64](n), pack.anyLength(), unpack.anyLength()}
}

// Space returns how many elements of scratch memory Order needs.
func (o *Orderer[T]) Space() int { return o.keys.Space() + o.keys.n }

// Order sets dst to the first positions of src in sorted order. A long sort gives
// up once stop returns an error.
func (o *Orderer[T]) Order(dst []int32, src []T, space []float64, stop func() error) {
	n := o.keys.n
	keys, sorted := space[:o.keys.Space()], space[o.keys.Space():][:n]
	positions := unsafe.Slice((*uint32)(start(sorted)), n)
	Ramp(positions, 0, 1)
	o.pack(start(keys), start(src[:n]), start(positions), nil, n)
	o.keys.sortKeys(sorted[:len(dst)], keys, stop)
	o.unpack(start(dst), start(sorted), nil, nil, len(dst))
}
