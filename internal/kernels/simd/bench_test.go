package simd

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weftgpu/weft/internal/testing/turns"
)

// BenchmarkAgainstPortable runs each kernel in L1, on arguments of a usual size
// and on ones that saturate it.
func BenchmarkAgainstPortable(b *testing.B) {
	const n = 2048
	dst, a, plain := make([]float32, n), make([]float32, n), portable[float32]()
	for name, f := range map[string][2]func(dst, a []float32){
		"Exp": {Exp[float32], plain.exp}, "Tanh": {Tanh[float32], plain.tanh}, "Erf": {Erf[float32], plain.erf},
		"SiLU": {SiLU[float32], plain.silu}, "GELU": {GELU[float32], plain.gelu}, "GELUTanh": {GELUTanh[float32], plain.geluTanh},
	} {
		for _, spread := range []float64{1, 100} {
			b.Run(fmt.Sprint(name, "/", spread), func(b *testing.B) {
				for i := range a {
					a[i] = float32(spread * rand.NormFloat64())
				}
				best := turns.Best(b, func() { f[0](dst, a) }, func() { f[1](dst, a) })
				b.ReportMetric(best[0]/n, "ns/element")
				b.ReportMetric(best[1]/best[0], "×portable")
			})
		}
	}
}
