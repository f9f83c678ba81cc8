package vector

import (
	"bytes"
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/testing/fenced"
)

func TestSort(t *testing.T) {
	if NewSorter[int32](1) == nil {
		t.Skip("no vector kernels")
	}
	testSort[float32](t)
	testSort[float64](t)
	testSort[int32](t)
	testSort[uint32](t)
	testSort[int64](t)
}

func testSort[T Number](t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	pool, _ := arguments(dtype.Of[T](), 1)
	values := unsafe.Slice((*T)(pool.pointer()), pool.len())
	for _, n := range []int{1, 2, 7, 31, 32, 33, 64, 65, 100, 129, 200, 257, 511, 1000, 2049, 4096, 4100, 17000} {
		src, variety := fenced.Slice[T](t, n), []int{4, edges(pool.dtype).len(), len(values)}[n%3]
		for i := range src {
			src[i] = values[r.IntN(variety)]
		}
		src = fenced.End(src, n, true)
		for _, descending := range []bool{true, false} {
			want := stableOrder(src, descending)
			if o := NewOrderer[T](n, descending); o != nil {
				got := make([]int32, 1+r.IntN(n))
				if o.Order(got, src, make([]float64, o.Space()), t.Context().Err); !slices.Equal(got, want[:len(got)]) {
					t.Fatalf("the order of %d of %v is wrong, with descending %v", n, pool.dtype, descending)
				}
			}
			if descending {
				continue
			}
			s, got := NewSorter[T](n), fenced.End(fenced.Slice[T](t, n), n, true)
			s.Sort(got, src, fenced.End(fenced.Slice[T](t, s.Space()), s.Space(), true), t.Context().Err)
			for i, at := range want {
				if !bytes.Equal(element.Bytes(got[i:i+1]), element.Bytes(src[at:at+1])) {
					t.Fatalf("element %d of %d of %v is %v, want %v", i, n, pool.dtype, got[i], src[at])
				}
			}
		}
	}
}

func stableOrder[T Number](src []T, descending bool) []int32 {
	order := make([]int32, len(src))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(i, j int32) int {
		a, b := src[i], src[j]
		if a != a || b != b { // Compare takes NaN for the least
			a, b = b, a
		}
		if descending {
			a, b = b, a
		}
		return cmp.Or(cmp.Compare(a, b), cmp.Compare(i, j))
	})
	return order
}

func TestLongSortStops(t *testing.T) {
	const n = 1 << 18
	s := NewSorter[float32](n)
	if s == nil {
		t.Skip("no vector kernels")
	}
	src, dst := make([]float32, n), make([]float32, n)
	for i := range src {
		src[i] = float32(n/2 - i)
	}
	s.Sort(dst, src, make([]float32, s.Space()), func() error { return context.Canceled })
	if slices.IsSorted(dst) {
		t.Error("the sort ran to its end")
	}
}

func TestRamp(t *testing.T) {
	memory := fenced.Slice[uint32](t, longest)
	for n := range longest {
		dst := fenced.End(memory, n, true)
		Ramp(dst, 5, 1<<32-3)
		for i, got := range dst {
			if want := uint32(5 - 3*i); got != want {
				t.Fatalf("element %d of %d is %d, want %d", i, n, got, want)
			}
		}
	}
}
