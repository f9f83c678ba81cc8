package optim

import "math"

// A Schedule gives the learning rate of each step, counted from 0. Pass it to a compiled
// step as a Scalar:
//
//	step.Run(s, x, labels, s.Scalar(schedule(i)))
type Schedule func(step int) float64

// Linear goes evenly from one rate to another in so many steps, and stays there.
func Linear(from, to float64, steps int) Schedule {
	return func(step int) float64 { return from + (to-from)*progress(step, steps) }
}

// Cosine is [Linear] along half a cosine wave, as PyTorch's CosineAnnealingLR is.
func Cosine(from, to float64, steps int) Schedule {
	return func(step int) float64 { return to + (from-to)*(1+math.Cos(math.Pi*progress(step, steps)))/2 }
}

// StepDecay multiplies a rate by a factor after every so many steps, as PyTorch's StepLR does.
func StepDecay(rate, factor float64, every int) Schedule {
	return func(step int) float64 { return rate * math.Pow(factor, float64(step/max(every, 1))) }
}

// WithWarmup returns a schedule that rises evenly for so many steps to the first rate of
// s, and then follows s from its start.
func (s Schedule) WithWarmup(steps int) Schedule {
	return func(step int) float64 { return s(max(step-steps, 0)) * progress(step+1, steps) }
}

// progress returns the share of some steps that has gone by.
func progress(step, steps int) float64 {
	if step >= steps {
		return 1
	}
	return float64(max(step, 0)) / float64(max(steps, 1))
}
