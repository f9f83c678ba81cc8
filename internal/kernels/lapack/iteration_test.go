package lapack

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Package linalg's tests judge whole factorisations. This one gives the iteration what a
// reduction seldom does: zeros, ties and steep steps in any order.
func TestIterationConvergesAndKeepsTheNorm(t *testing.T) {
	random, w := rand.New(rand.NewPCG(1, 1)), newWorker[float64](t.Context(), nil)
	defer w.close()
	draws := []func() float64{
		func() float64 { return float64(random.IntN(3) - 1) },
		func() float64 { return math.Ldexp(random.NormFloat64(), -random.IntN(130)) },
		func() float64 { return 1 + float64(random.IntN(8))*0x1p-52 },
		func() float64 { return float64(random.IntN(40)) * 0x1p-53 },
	}
	for trial := range 20_000 {
		m, copies := method[float64]{negligibleInBidiagonal[float64], chaseBidiagonal[float64]}, 1.0
		if trial%2 == 0 {
			m, copies = method[float64]{negligibleInTridiagonal[float64], chaseTridiagonal[float64]}, 2
		}
		it, before, after := w.startIteration(2+random.IntN(20)), 0.0, 0.0
		onDiagonal, beside := draws[random.IntN(len(draws))], draws[random.IntN(len(draws))]
		for i := range it.d {
			it.d[i] = onDiagonal()
			if before += it.d[i] * it.d[i]; i > 0 {
				it.e[i-1] = beside()
				before += copies * it.e[i-1] * it.e[i-1]
			}
		}
		if !it.run(w, m) {
			t.Fatalf("trial %d stopped at %v and %v", trial, it.d, it.e)
		}
		for _, x := range it.d {
			after += x * x
		}
		if !(math.Abs(after-before) <= 1e-13*before+1e-60) {
			t.Fatalf("trial %d took the sum of squares from %v to %v", trial, before, after)
		}
	}
}
