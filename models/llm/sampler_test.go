package llm

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// definedProbabilities applies each filter by its definition, to the whole sorted vocabulary.
func definedProbabilities(logits []float32, o GenerateOptions) []float64 {
	order := make([]candidate, len(logits))
	for id, logit := range logits {
		order[id] = candidate{int32(id), logit}
	}
	slices.SortFunc(order, heaviestFirst)
	if o.TopK > 0 {
		order = order[:min(o.TopK, len(order))]
	}
	weight := func(c candidate) float64 { return math.Exp(float64(c.weight-order[0].weight) / o.Temperature) }
	var total, before, kept float64
	for _, c := range order {
		total += weight(c)
	}
	p := make([]float64, len(logits))
	for _, c := range order {
		if (o.TopP == 0 || before < o.TopP*total) && weight(c) >= o.MinP {
			p[c.id], kept = weight(c), kept+weight(c)
		}
		before += weight(c)
	}
	for id := range p {
		p[id] /= kept
	}
	return p
}

func randomLogits(r *rand.Rand, n int) []float32 {
	logits := make([]float32, n)
	for i := range logits {
		logits[i] = float32(3 * r.NormFloat64())
	}
	return logits
}

func TestFiltersKeepWhatTheirDefinitionsDo(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(values ...float64) float64 { return values[r.IntN(len(values))] }
	for range 500 {
		o := GenerateOptions{
			Temperature: pick(1e-30, 0.3, 1, 50), TopK: int(pick(0, 1, 7, 100, math.MaxInt32)),
			TopP: pick(0, 1e-9, 0.5, 0.95, 1), MinP: pick(0, 0.05, 1),
		}
		logits := randomLogits(r, 1+r.IntN(300))
		want, kept := definedProbabilities(logits, o), newSampler(&o, nil).narrow(logits, slices.Max(logits))
		total := totalWeight(kept, 0)
		for _, c := range kept {
			want[c.id] -= float64(c.weight) / total
		}
		if off := max(slices.Max(want), -slices.Min(want)); !(off < 1e-6) {
			t.Fatalf("with %+v and %d logits, a probability is off by %v", o, len(logits), off)
		}
	}
}

func TestDrawsFollowTheProbabilities(t *testing.T) {
	const draws = 20000
	o, logits := GenerateOptions{Temperature: 2, TopK: 4}, []float32{1, -3, 0, 2, float32(math.Inf(-1)), 1.5}
	s, counts := newSampler(&o, nil), make([]float64, len(logits))
	for range draws {
		id, err := s.choose(logits)
		if err != nil {
			t.Fatal(err)
		}
		counts[id]++
	}
	for id, p := range definedProbabilities(logits, o) {
		if math.Abs(counts[id]-p*draws) > 4*math.Sqrt(draws*p*(1-p)) {
			t.Errorf("token %d came %v times, and has a probability of %.3f", id, counts[id], p)
		}
	}
}

func TestLogitsThatAreNotFiniteAreAnError(t *testing.T) {
	for _, logits := range [][]float32{{3, float32(math.NaN()), 1}, {1, float32(math.Inf(1))}, {float32(math.Inf(-1))}} {
		if _, err := newSampler(new(GenerateOptions), nil).choose(logits); !errors.Is(err, errNotFinite) {
			t.Errorf("%v: got %v", logits, err)
		}
	}
}

func BenchmarkSampler(b *testing.B) {
	logits := randomLogits(rand.New(rand.NewPCG(1, 2)), 49152)
	for name, o := range map[string]GenerateOptions{
		"greedy": {}, "temperature": {Temperature: 1}, "top-p": {Temperature: 1, TopP: 0.95},
		"all": {Temperature: 0.7, TopK: 40, TopP: 0.95, MinP: 0.05},
	} {
		b.Run(name, func(b *testing.B) {
			for s := newSampler(&o, nil); b.Loop(); {
				_, _ = s.choose(logits)
			}
		})
	}
}
