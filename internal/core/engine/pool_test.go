package engine

import (
	"testing"

	"github.com/weftgpu/weft/internal/core/ir"
)

func TestSizeClassesWasteLittle(t *testing.T) {
	const maxBuffer = 1<<20 + 48
	classes := map[int]bool{}
	for size := 1; size <= maxBuffer; size += 7 {
		class := sizeClass(size, maxBuffer)
		if classes[class] = true; class < size || class%16 != 0 || class > min(max(size+size/8, minBlock), maxBuffer) {
			t.Fatalf("%d bytes get a block of %d", size, class)
		}
	}
	if len(classes) > 100 {
		t.Errorf("there are %d classes", len(classes))
	}
}

func TestThePoolReusesTheNewestAndEvictsTheOldest(t *testing.T) {
	s, b := newFake(t)
	d := s.device
	var blocks []*block
	for _, size := range []int{256, 512, 256} {
		block, err := d.allocate(size)
		must(t, err)
		blocks = append(blocks, block)
	}
	d.unpin(blocks...)
	if evicted := d.pool.evict(768); len(evicted) != 1 || evicted[0] != blocks[0] {
		t.Errorf("evicted %v", evicted)
	}
	if again, _ := d.allocate(200); again != blocks[2] || b.buffers != 3 {
		t.Errorf("allocated %p, with %d buffers", again, b.buffers)
	}
}

func TestAnEvictedKernelLivesWhileAProgramNeedsIt(t *testing.T) {
	s, b := newFake(t)
	x := vector(s, make([]float32, maxKernels)...)
	p := compile(t, func(s *Scope, x *Tensor) *Tensor { return apply(s, ir.Neg, x) })
	must(t, runOn(p, s, x).Err())
	for i := range maxKernels {
		must(t, fill(s, part(x, i, 1), 0))
	}
	held := b.kernels.Load()
	p.Close()
	if left := b.kernels.Load(); held != maxKernels+1 || left != maxKernels {
		t.Errorf("there were %d kernels, and %d after Close", held, left)
	}
}
