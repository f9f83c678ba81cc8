package bench

import (
	"strings"
	"testing"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

type memoryCache struct{ data []byte }

func (c *memoryCache) Load() ([]byte, error) { return c.data, nil }

func (c *memoryCache) Save(data []byte) error {
	c.data = data
	return nil
}

// A winner is of use only to the very problem that it is stored under.
func TestTuningServesMatMul(t *testing.T) {
	cache, quickly := new(memoryCache), ops.PlanOptions{MaxAlgorithms: 1, Repeats: 1}
	dev, err := cpu.Open(t.Context(), cpu.Options{TuningCache: cache})
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	const floats, layouts = "f32,f64,f16,bf16,f8e4m3fn,f8e5m2", "nn,nt,tn,tt"
	for _, w := range append(
		works(t, Selection{Shapes: "5x6x7", DTypes: floats + ",i8,i32", Layouts: layouts}, "gemm"),
		works(t, Selection{Shapes: "5x6", DTypes: floats, Layouts: layouts}, "gemv")...,
	) {
		if _, err := (Weft{Device: dev, Kernel: Tuned}).Tune(t.Context(), w, quickly); err != nil {
			t.Fatalf("%v: %v", w, err)
		}
		stored := string(cache.data)
		var factors [2]*tensor.Tensor
		for i, shape := range w.Operands() {
			if factors[i] = s.Contiguous(s.Ones(w.dtype(), shape...)); w.Transposed(i) {
				factors[i] = factors[i].T()
			}
		}
		posed, err := ops.Tune(s, quickly, func(s *ops.Scope) { s.MatMul(factors[0], factors[1]) })
		if err != nil || len(posed) != 1 || !strings.Contains(stored, "\t"+posed[0].Problem+"\t") {
			t.Errorf("%v: the cache lacks the problem of %+v, with the error %v", w, posed, err)
		}
	}
}
