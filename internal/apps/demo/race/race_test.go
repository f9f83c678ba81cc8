package race

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/weftgpu/weft/internal/testing/testenv"
)

func TestOneWrongElementAnywhereIsCaught(t *testing.T) {
	p := newProblem(Sizes[0])
	c, err := prepareGonum(t.Context(), p).product(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if e := p.errorOf(c); e == 0 || e > tolerance/10 {
		t.Fatalf("a float32 product has error %g", e)
	}
	for i := 0; i < len(c); i += p.n + 1 {
		for _, fault := range []float32{0.1, float32(math.NaN()), float32(math.Inf(1))} {
			wrong := slices.Clone(c)
			wrong[i] += fault
			if e := p.errorOf(wrong); e <= tolerance {
				t.Fatalf("adding %v to element %d gave error %g", fault, i, e)
			}
		}
	}
}

func TestWrongProductIsNotTimed(t *testing.T) {
	commuting := Entrant{prepare: func(ctx context.Context, p *problem) multiplier {
		m := prepareGonum(ctx, p).(gonumMultiplier)
		m.a, m.b = m.b, m.a
		return m
	}}
	var results []Result
	err := Run(t.Context(), []Entrant{commuting}, time.Now().Add(time.Hour), func(r Result) error {
		results = append(results, r)
		return nil
	})
	if err != nil || len(results) != 1 || results[0].Correct || results[0].GFLOPS != 0 {
		t.Errorf("got %+v, %v; want one wrong result with no rate", results, err)
	}
}

func TestPastDeadlineLeavesTheFirstSize(t *testing.T) {
	entrants := Devices{CPU: testenv.CPU(t)}.Entrants()
	count := 0
	err := Run(t.Context(), entrants, time.Now(), func(r Result) error {
		if count++; r.Size != Sizes[0] || !r.Correct || r.GFLOPS <= 0 {
			t.Errorf("got %+v", r)
		}
		return nil
	})
	if err != nil || count != len(entrants) {
		t.Errorf("got %d results and %v, want %d", count, err, len(entrants))
	}
}

func TestCancellingEndsTheRace(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := Run(ctx, Devices{CPU: testenv.CPU(t)}.Entrants(), time.Now().Add(time.Hour), func(Result) error {
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
