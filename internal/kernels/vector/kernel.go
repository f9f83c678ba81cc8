package vector

import (
	"math"
	"sync"
	"unsafe"

	"github.com/weftgpu/weft/internal/kernels/simd"
)

// A kernel is a loop in assembly, with what it leaves to Go.
type kernel struct {
	loop Loop

	// If lanes is not 0, the loop takes only multiples of it, and sizes has the
	// bytes in an element of each argument and then of the result.
	lanes int
	sizes []int

	// partial is set if the loop gives NaN for rare arguments, such as huge ones.
	partial bool
}

// A table holds kernels by what they compute. The generated code has hundreds of calls of set
// and newKernel, which are kept out of line since each would be long in wasm.
type table[Key comparable] map[Key]*kernel

//go:noinline
func (t table[Key]) set(key Key, k *kernel) { t[key] = k }

// newKernel takes the sizes with zeros after them.
//
//go:noinline
func newKernel(loop Loop, lanes int, sizes [4]uint8, partial bool) *kernel {
	k := &kernel{loop: loop, lanes: lanes, partial: partial}
	for _, size := range sizes {
		if size > 0 {
			k.sizes = append(k.sizes, int(size))
		}
	}
	return k
}

// A block is scratch memory. It is large enough to spread the cost of a call, and
// small enough to stay in the first-level cache.
type block [512]uint64

var blocks = sync.Pool{New: func() any { return new(block) }}

func bytesAt(p unsafe.Pointer, offset, n int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(p, offset)), n)
}

// anyLength returns a loop that takes any number of elements, or nil if k is.
func (k *kernel) anyLength() Loop {
	switch {
	case k == nil:
		return nil
	case k.lanes == 0:
		return k.loop
	}
	return func(dst, a, b, c unsafe.Pointer, n int) {
		whole := n &^ (k.lanes - 1)
		k.loop(dst, a, b, c, whole)
		if whole < n {
			k.finish(dst, [...]unsafe.Pointer{a, b, c}, whole, n-whole)
		}
	}
}

// finish runs the loop on a copy of the last few elements, padded to a vector.
func (k *kernel) finish(dst unsafe.Pointer, args [3]unsafe.Pointer, done, rest int) {
	const vectorBytes = 64 // on the widest machine
	stage, _ := blocks.Get().(*block)
	result := unsafe.Pointer(stage)
	for i, size := range k.sizes[:len(k.sizes)-1] {
		staged := unsafe.Add(result, (i+1)*vectorBytes)
		copy(bytesAt(staged, 0, vectorBytes), bytesAt(args[i], done*size, rest*size))
		args[i] = staged
	}
	k.loop(result, args[0], args[1], args[2], k.lanes)
	size := k.sizes[len(k.sizes)-1]
	copy(bytesAt(dst, done*size, rest*size), bytesAt(result, 0, vectorBytes))
	blocks.Put(stage)
}

// completed returns a loop that asks define wherever a partial one gives NaN. If
// dst is an argument, the results wait in a block meanwhile.
func completed[T simd.Float](partial Loop, define func(a, b float64) float64) Loop {
	return func(dst, a, b, _ unsafe.Pointer, n int) {
		if b == nil {
			b = a
		}
		out, x, y := unsafe.Slice((*T)(dst), n), unsafe.Slice((*T)(a), n), unsafe.Slice((*T)(b), n)
		stage, _ := blocks.Get().(*block)
		staged := unsafe.Slice((*T)(unsafe.Pointer(stage)), unsafe.Sizeof(*stage)/unsafe.Sizeof(T(0)))
		inPlace := dst == a || dst == b
		for from := 0; from < n; from += len(staged) {
			results := out[from:min(from+len(staged), n)]
			if inPlace {
				results = staged[:len(results)]
			}
			partial(start(results), start(x[from:]), start(y[from:]), nil, len(results))
			if math.IsNaN(float64(simd.Sum(results))) {
				for i, v := range results {
					if math.IsNaN(float64(v)) {
						results[i] = T(define(float64(x[from+i]), float64(y[from+i])))
					}
				}
			}
			if inPlace {
				copy(out[from:], results)
			}
		}
		blocks.Put(stage)
	}
}
