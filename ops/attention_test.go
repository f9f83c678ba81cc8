package ops_test

import (
	"fmt"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func TestAttentionReadsNarrowCachesInPlace(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		s := scope(t, dev)
		q, length := s.Ones(dtype.F32, 9, 1, 64), index(s, 20)
		caches := tensors{s.Full(dtype.F16, 2, 3, 8192, 64), s.Full(dtype.BF16, 2, 3, 8192, 64)}
		before := dev.Memory().Peak
		for _, cache := range caches {
			y := s.Attention(q, cache, cache, ops.AttentionOptions{KeyLength: length})
			expect(t, s.Round(s.Mean(y)), 2)
		}
		if grown, size := dev.Memory().Peak-before, 2*caches[0].Len(); grown > size/4 {
			t.Errorf("attention over caches of %d bytes took %d more", size, grown)
		}
	})
}

// BenchmarkAttentionOverCache attends to 20 keys. Neither the cache's dtype nor
// the room that is left in it should matter.
func BenchmarkAttentionOverCache(b *testing.B) {
	const valid = 20
	for _, device := range []struct {
		name string
		open func(testing.TB) *tensor.Device
	}{{"cpu", testenv.CPU}, {"webgpu", testenv.WebGPU}} {
		for _, dt := range []dtype.DType{dtype.F32, dtype.F16, dtype.BF16} {
			for _, keys := range []int{valid, 8192} {
				b.Run(fmt.Sprintf("%s/%v/keys=%d", device.name, dt, keys), func(b *testing.B) {
					s := scope(b, device.open(b))
					q, opts := s.Ones(dtype.F32, 9, 1, 64), ops.AttentionOptions{KeyLength: index(s, valid)}
					k, v := s.Ones(dt, 3, keys, 64), s.Ones(dt, 3, keys, 64)
					attend := func() {
						y := s.Attention(q, k, v, opts)
						read(b, y)
						y.Release()
					}
					attend() // which compiles the kernels
					for b.Loop() {
						attend()
					}
					b.ReportMetric(float64(s.Device().Memory().Peak)/float64(2*k.Len()*dt.Size()), "peak/cache")
				})
			}
		}
	}
}
