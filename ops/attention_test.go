package ops_test

import (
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
