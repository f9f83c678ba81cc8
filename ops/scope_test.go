package ops_test

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func expectNothingLive(t *testing.T, dev *tensor.Device) {
	t.Helper()
	must(t, dev.Sync(t.Context()))
	if live := dev.Memory().Live; live != 0 {
		t.Fatalf("%d bytes are still live", live)
	}
}

func TestScopesNestAndKeep(t *testing.T) {
	dev := testenv.CPU(t)
	outer := scope(t, dev)
	inner, forgotten := outer.Child(), outer.Child()
	dropped, orphan := vector(inner, 1), vector(forgotten, 2)
	kept, keptView := inner.Keep(vector(inner, 3)), inner.Keep(vector(inner, 4, 5).Narrow(0, 1, 1))
	inner.Close()
	expectError(t, dropped.Err(), tensor.ErrReleased)
	expectError(t, inner.Neg(kept).Err(), tensor.ErrClosed)
	expect(t, outer.Add(kept, keptView), 8)

	mine := outer.Keep(keptView)
	outer.Close()
	expectError(t, kept.Err(), tensor.ErrReleased)
	expectError(t, orphan.Err(), tensor.ErrReleased)
	expect(t, mine, 5)
	mine.Release()
	expectNothingLive(t, dev)
}

func TestOpsLeaveOnlyTheirResults(t *testing.T) {
	dev := testenv.CPU(t)
	s := scope(t, dev)
	x := s.Ones(dtype.F16, 4, 6, 8)
	for _, y := range (tensors{
		s.Var(x, 0), s.LogSumExp(x), s.Sort(x, 1), s.Repeat(x, 2, 2), s.Einsum("abc,abd->cd", x, x),
		s.Attention(x, x, x, ops.AttentionOptions{Causal: true}), s.IndexSelect(x, 0, s.Scalar(1)), s.Concat(1, x, x.T()),
	}) {
		y.Release()
	}
	x.Release()
	expectNothingLive(t, dev)
}

func TestResultsNeverAlias(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		for _, same := range []func(*tensor.Tensor) *tensor.Tensor{
			s.Contiguous,
			func(x *tensor.Tensor) *tensor.Tensor { return s.Reshape(x, -1) },
			func(x *tensor.Tensor) *tensor.Tensor { return s.Cast(x, dtype.F32) },
			func(x *tensor.Tensor) *tensor.Tensor { return s.Repeat(x, 1) },
			func(x *tensor.Tensor) *tensor.Tensor { return s.Einsum("i->i", x) },
			func(x *tensor.Tensor) *tensor.Tensor { return s.Split(x, 0, 2)[0] },
		} {
			x := vector(s, 1, 2)
			head, y, z := x.Narrow(0, 0, 1), same(x), same(x)
			must(t, errors.Join(s.Assign(head, s.Scalar(7)), s.AddAssign(y, y)))
			expect(t, s.Concat(0, x, y, z), 7, 2, 2, 4, 1, 2)
		}
	})
}

func TestOverlapReadsTheSourceFirst(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		x := vector(s, 1, 2, 3, 4)
		must(t, s.Assign(x.Narrow(0, 1, 3), x.Narrow(0, 0, 3)))
		expect(t, x, 1, 1, 2, 3)
		m := x.View(2, 2)
		must(t, s.AddAssign(m, m.T()))
		must(t, s.SubAssign(m, m.Select(0, 0)))
		expect(t, x, 0, 0, 1, 3)
		must(t, s.IndexAssign(x, 0, index(s, 3, 2, 1, 0), x))
		expect(t, x, 3, 1, 0, 0)
	})
}

func TestMemoryBudget(t *testing.T) {
	dev, _ := spyDevice(t, engine.Config{MemoryBudget: 1 << 20})
	s := scope(t, dev)
	x := s.Ones(dtype.F32, 200_000)
	err := s.Neg(x).Err()
	expectError(t, err, tensor.ErrOutOfMemory)
	if text := err.Error(); !strings.Contains(text, "800000") || !strings.Contains(text, "1048576") {
		t.Errorf("the error lacks a size: %s", text)
	}
	x.Release()
	expect(t, s.Sum(s.Ones(dtype.F32, 240_000)), 240_000)
	if m := dev.Memory(); m.Live+m.Pooled > 1<<20 {
		t.Errorf("memory is %+v", m)
	}
}

func TestPoolAndKernelCacheStayFlat(t *testing.T) {
	dev, spy := spyDevice(t, engine.Config{})
	random := rand.New(rand.NewPCG(1, 2))
	s := scope(t, dev)
	for range 10_000 {
		s.Zeros(dtype.F32, 1+random.IntN(1<<random.IntN(16))).Release()
	}
	if m := dev.Memory(); m.Live != 0 || m.Pooled > 16*m.Peak || spy.kernels > 2048 {
		t.Errorf("memory is %+v, with %d kernels", m, spy.kernels)
	}
	if dev.Trim(); spy.buffers != 0 || dev.Memory().Pooled != 0 {
		t.Errorf("%d buffers are left after Trim", spy.buffers)
	}
}

func TestTheCollectorIsABackstop(t *testing.T) {
	dev := testenv.CPU(t)
	survivor := vector(ops.NewScope(t.Context(), dev), 1)
	held := dev.Memory().Live
	ops.NewScope(t.Context(), dev).Zeros(dtype.F32, 1000)
	for deadline := time.Now().Add(time.Minute); dev.Memory().Live != held; time.Sleep(time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatalf("memory is %+v", dev.Memory())
		}
	}
	expect(t, survivor, 1)
}

func TestGoroutinesShareTensorsAndProgramsUntilClose(t *testing.T) {
	dev := testenv.CPU(t)
	parent := scope(t, dev)
	table := vector(parent, 10, 20, 30)
	double := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		return tensors{s.Mul(s.IndexSelect(table, 0, in[0]), s.Scalar(2))}
	})
	defer double.Close()
	var started, finished sync.WaitGroup
	for g := range int32(32) {
		started.Add(1)
		finished.Go(func() {
			ready := sync.OnceFunc(started.Done)
			defer ready()
			for round := 0; ; round++ {
				s := parent.Child()
				mine := s.Contiguous(table)
				_ = s.AddAssign(mine, double.Run(s, index(s, g%3))[0]) // mine carries the error
				got, err := tensor.Read[float32](t.Context(), mine)
				s.Close()
				if errors.Is(err, tensor.ErrClosed) {
					return
				}
				if want := float32(10 + 20*(g%3+1)); err != nil || got[0] != want {
					t.Errorf("got %v, %v; want %v", got, err, want)
					return
				}
				if round == 20 {
					ready()
				}
				runtime.Gosched()
			}
		})
	}
	started.Wait()
	must(t, dev.Close())
	finished.Wait()
}
