package ops_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

func TestIndexingOverBudgetIsOutOfMemory(t *testing.T) {
	const budget = 1 << 20
	test := func(t *testing.T, dev *tensor.Device, sortsByPositions bool) {
		s := scope(t, dev)
		table, ids := s.Ones(dtype.F32, 10, 768), s.Zeros(dtype.I32, 512)
		outOfMemory := func(op string, y *tensor.Tensor) {
			t.Helper()
			expectError(t, y.Err(), tensor.ErrOutOfMemory)
			expectBlame(t, y, op)
		}
		outOfMemory("IndexSelect", s.IndexSelect(table, 0, ids))
		outOfMemory("Gather", s.Gather(table, 0, ids.Unsqueeze(1)))
		for _, rows := range []int{512, 200} { // room for no result, then for the positions alone
			x := table.Narrow(0, 0, 1).BroadcastTo(rows, 768)
			if rows == 512 || sortsByPositions {
				outOfMemory("Sort", s.Sort(x, 1))
			}
			values, positions := s.TopK(x, 768, 1)
			outOfMemory("TopK", values)
			outOfMemory("TopK", positions)
		}
		expect(t, s.IndexSelect(table, 0, ids.Select(0, 0)).Select(0, 0), 1)
	}
	t.Run("cpu", func(t *testing.T) {
		dev, err := cpu.Open(t.Context(), cpu.Options{MemoryBudget: budget, TuningCache: new(memoryCache)})
		must(t, err)
		defer dev.Close()
		test(t, dev, false)
	})
	t.Run("webgpu", func(t *testing.T) {
		test(t, testenv.WebGPUWith(t.Context(), t, wgpu.Options{MemoryBudget: budget}), true)
	})
}

func expectBlame(t *testing.T, x *tensor.Tensor, op string) {
	t.Helper()
	if err := readError(t, x); err == nil || !strings.HasPrefix(err.Error(), op+": ") {
		t.Errorf("got the error %v, want one of %s", err, op)
	}
}

// The ops do the same work on the same index, so a compiler could take one for
// a repeat of the other.
func TestOpsThatShareABadIndexAreEachBlamed(t *testing.T) {
	both := func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		return tensors{s.Neg(s.IndexSelect(in[0], 0, in[1])), s.Neg(s.Gather(in[0], 0, in[1]))}
	}
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s, p := scope(t, dev), ops.Compile(both)
		defer p.Close()
		x := vector(s, 1, 2, 3)
		for _, count := range []int{2, 5000} { // checked on the host, then by a kernel
			indices := make([]int32, count)
			indices[1] = 3
			bad := index(s, indices...)
			for _, out := range []tensors{both(s, x, bad), p.Run(s, x, bad), p.Run(s, x, bad)} {
				expectBlame(t, out[1], "Gather")
				expectBlame(t, out[0], "IndexSelect")
				expectError(t, readError(t, out[1]), tensor.ErrIndex)
			}
		}
	})
}

func TestScatterAddKeepsTheBitsOfOtherEntries(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		for _, bits := range []uint32{1 << 31, 1} { // -0, and a subnormal that a GPU may flush
			for _, entries := range []int{3, 40} {
				table := vector(s, slices.Repeat([]float32{math.Float32frombits(bits)}, entries)...)
				got := read(t, s.ScatterAdd(table, 0, index(s, 0, 0), vector(s, 1, 2)))
				if got[0] != 3 || math.Float32bits(got[1]) != bits {
					t.Errorf("%d entries of bits %#x became %v", entries, bits, got[:3])
				}
			}
		}
	})
}

func TestScatterAddOfWholeRowsTakesEveryIndexDType(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	for _, dt := range []dtype.DType{dtype.U8, dtype.I32, dtype.I64} {
		rows := s.Cast(index(s, 1, 0, 1), dt).View(3, 1)
		src := s.Arange(dtype.F32, 0, 9, 1).View(3, 3)
		expect(t, s.ScatterAdd(s.Zeros(dtype.F32, 2, 3), 0, rows, src), 3, 4, 5, 6, 8, 10)
	}
}
