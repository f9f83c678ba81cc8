package llm

import (
	"cmp"
	"fmt"
	"math"
)

// The ways of scaling RoPE, by Transformers' names.
const (
	linearScaling = "linear"
	llama3Scaling = "llama3"
	yarnScaling   = "yarn"
)

// A rope describes rotary position embeddings. Scaling stretches them over a longer
// context than the model first learnt, by slowing some pairs of features down.
type rope struct {
	base    float64
	scaling string  // empty for none
	factor  float64 // by which the slowest pairs are slowed

	// With Llama 3's scaling and YaRN, a pair that makes more than manyTurns over the original
	// context keeps its speed, and one that makes under fewTurns is slowed by the whole factor.
	originalContext     int
	fewTurns, manyTurns float64

	// attentionFactor is what YaRN multiplies queries and keys by. If it is 0, the factor decides it.
	attentionFactor float64
}

func (r *rope) check() error {
	switch {
	case !isPositive(r.base) || r.base == 1:
		return fmt.Errorf("the base of RoPE is %v", r.base)
	case r.scaling == "":
		return nil
	case r.scaling != linearScaling && r.scaling != llama3Scaling && r.scaling != yarnScaling:
		return unsupported("the RoPE scaling %q", r.scaling)
	case !isPositive(r.factor):
		return fmt.Errorf("the factor of RoPE's scaling is %v", r.factor)
	case r.scaling != linearScaling && (r.originalContext < 1 || !isPositive(r.fewTurns) || !(r.manyTurns >= r.fewTurns)):
		return fmt.Errorf("the RoPE scaling %q needs an original context, and a low bound that is not above its high one", r.scaling)
	}
	return nil
}

// frequencies returns the radians by which each pair of a head turns for each position.
func (r *rope) frequencies(headWidth int) []float64 {
	frequencies := r.slowdowns(headWidth)
	for pair, slowdown := range frequencies {
		frequencies[pair] = r.unscaled(pair, headWidth) / slowdown
	}
	return frequencies
}

func (r *rope) unscaled(pair, headWidth int) float64 {
	return math.Pow(r.base, -2*float64(pair)/float64(headWidth))
}

// slowdowns returns what scaling divides each pair's frequency by. A GGUF file
// stores Llama 3's scaling as just these.
func (r *rope) slowdowns(headWidth int) []float64 {
	slowdowns := make([]float64, headWidth/2)
	for pair := range slowdowns {
		slowdowns[pair] = 1
		if r.scaling != "" {
			kept := r.shareKept(pair, headWidth)
			slowdowns[pair] /= kept + (1-kept)/r.factor
		}
	}
	return slowdowns
}

// shareKept blends a pair's frequency: 1 keeps it, and 0 slows it by the whole factor.
func (r *rope) shareKept(pair, headWidth int) float64 {
	ramp := func(x, from, to float64) float64 { return min(max((x-from)/max(to-from, 1e-3), 0), 1) }
	turnsOfFirst := float64(r.originalContext) / (2 * math.Pi)
	switch r.scaling {
	case llama3Scaling: // linear in the number of turns
		return ramp(turnsOfFirst*r.unscaled(pair, headWidth), r.fewTurns, r.manyTurns)
	case yarnScaling: // linear in the pair's index
		pairWith := func(turns float64) float64 {
			return float64(headWidth) / 2 * math.Log(turnsOfFirst/turns) / math.Log(r.base)
		}
		return 1 - ramp(float64(pair), max(math.Floor(pairWith(r.manyTurns)), 0), min(math.Ceil(pairWith(r.fewTurns)), float64(headWidth-1)))
	default:
		return 0
	}
}

// scoreFactor returns what the scaling multiplies attention's scores by.
func (r *rope) scoreFactor() float64 {
	if r.scaling != yarnScaling {
		return 1
	}
	factor := cmp.Or(r.attentionFactor, 1+0.1*math.Log(max(r.factor, 1)))
	return factor * factor
}
