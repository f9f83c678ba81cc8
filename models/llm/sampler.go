package llm

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
)

var errNotFinite = errors.New("the model's logits are not finite: its weights are damaged, or its keys and values overflow f16")

// A sampler chooses tokens from logits. It applies its options in Transformers' order: the
// repetition penalty, the temperature, top-k, top-p and min-p. No step sorts the whole vocabulary.
type sampler struct {
	opts       *GenerateOptions
	random     *rand.Rand
	seen       map[int32]bool // the tokens to penalise, or nil if there is no penalty
	candidates []candidate
}

// A candidate's weight is first its logit, and then its probability relative to the likeliest token's.
type candidate struct {
	id     int32
	weight float32
}

func heaviestFirst(a, b candidate) int {
	return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.id, b.id))
}

// newSampler starts on the continuation of a prompt. The prompt's length is part of the
// seed, so that the turns of a conversation do not all draw the same numbers.
func newSampler(opts *GenerateOptions, prompt []int32) *sampler {
	s := &sampler{opts: opts, random: rand.New(rand.NewPCG(opts.Seed, uint64(len(prompt))))}
	if opts.RepetitionPenalty != 0 && opts.RepetitionPenalty != 1 {
		s.seen = map[int32]bool{}
		for _, id := range prompt {
			s.seen[id] = true
		}
	}
	return s
}

// choose returns the next token. It changes the logits.
func (s *sampler) choose(logits []float32) (int32, error) {
	penalty := float32(s.opts.RepetitionPenalty)
	for id := range s.seen {
		if logits[id] > 0 {
			logits[id] /= penalty
		} else {
			logits[id] *= penalty
		}
	}
	id, ok := argMax(logits)
	if !ok {
		return 0, errNotFinite
	}
	if s.opts.Temperature > 0 {
		id = s.draw(s.narrow(logits, logits[id]))
	}
	if s.seen != nil {
		s.seen[id] = true
	}
	return id, nil
}

// argMax returns the first of the largest logits. It reports false if that is not finite, or if any is NaN.
func argMax(logits []float32) (best int32, ok bool) {
	peak := float32(math.Inf(-1))
	for id, logit := range logits {
		if logit <= peak {
			continue
		}
		if math.IsNaN(float64(logit)) {
			return 0, false
		}
		best, peak = int32(id), logit
	}
	return best, !math.IsInf(float64(peak), 0)
}

// narrow returns the tokens that may be drawn, with their weights. The likeliest is always among them.
func (s *sampler) narrow(logits []float32, peak float32) []candidate {
	// Below this, a whole vocabulary weighs less than the rounding of the likeliest token's weight.
	floor := 0x1p-24 / float64(len(logits))
	usesTopP := 0 < s.opts.TopP && s.opts.TopP < 1
	if !usesTopP { // top-p counts the weight of the tokens that min-p goes on to drop
		floor = max(floor, s.opts.MinP)
	}
	kept := s.topK(logits, min(peak+float32(s.opts.Temperature*math.Log(floor)), peak))
	for i, c := range kept {
		kept[i].weight = float32(math.Exp(float64(c.weight-peak) / s.opts.Temperature))
	}
	if usesTopP {
		kept = lighterRemoved(nucleus(kept, s.opts.TopP), s.opts.MinP)
	}
	return kept
}

// topK returns the tokens whose logits are no lower than least, or the TopK largest of them. It gathers
// twice that many at a time, and each time raises the bar to the last that it keeps.
func (s *sampler) topK(logits []float32, least float32) []candidate {
	kept, k := s.candidates[:0], min(cmp.Or(s.opts.TopK, len(logits)), len(logits))
	cut := func() {
		slices.SortFunc(kept, heaviestFirst)
		kept, least = kept[:k], kept[k-1].weight
	}
	for id, logit := range logits {
		if logit < least {
			continue
		}
		if kept = append(kept, candidate{int32(id), logit}); len(kept) == 2*k {
			cut()
		}
	}
	if len(kept) > k {
		cut()
	}
	s.candidates = kept
	return kept
}

// nucleus returns the fewest candidates that have a share p of the weight.
func nucleus(all []candidate, p float64) []candidate {
	// Most of a vocabulary is far too light to be among them, and need not be sorted.
	wanted, least := p*totalWeight(all, 0), 0.25
	for least > 0 && totalWeight(all, least) < wanted {
		least /= 8
	}
	heavy := lighterRemoved(all, least)
	slices.SortFunc(heavy, heaviestFirst)
	sum := 0.0
	for i, c := range heavy {
		if sum += float64(c.weight); sum >= wanted {
			return heavy[:i+1]
		}
	}
	return heavy
}

func lighterRemoved(all []candidate, least float64) []candidate {
	return slices.DeleteFunc(all, func(c candidate) bool { return float64(c.weight) < least })
}

// totalWeight adds up the weights that are no lower than least.
func totalWeight(all []candidate, least float64) (total float64) {
	for _, c := range all {
		if float64(c.weight) >= least {
			total += float64(c.weight)
		}
	}
	return total
}

func (s *sampler) draw(from []candidate) int32 {
	left := s.random.Float64() * totalWeight(from, 0)
	for _, c := range from {
		if left -= float64(c.weight); left < 0 {
			return c.id
		}
	}
	return from[len(from)-1].id
}
