package ops

// This file holds the plans' public methods. Each plan declares its own, since
// a method promoted from an embedded field would panic on a nil plan.

import "context"

// Algorithms lists the plan's candidates, starting with the one that Run uses:
// the winner of this or an earlier tuning, or else the best guess. A plan with
// nothing to multiply has none.
func (p *GemmPlan) Algorithms() []Algorithm { return p.inner().algorithms() }

// Run writes the result to the plan's destination, from the values that its
// tensors have now.
func (p *GemmPlan) Run(s *Scope) error { return p.RunAlgorithm(s, p.inner().choice()) }

// RunAlgorithm is Run with the algorithm of a given name.
func (p *GemmPlan) RunAlgorithm(s *Scope, name string) error { return p.inner().runAlgorithm(s, name) }

// Tune checks and times each of the plan's algorithms, and returns them
// fastest first, with the rejected ones last. It works on stand-ins for the
// plan's tensors, and compares each output with that of the naive kernel.
//
// The winner becomes the plan's choice, and goes to the device's tuning cache.
// From then on, also in later processes, it serves every op with the same
// shapes, dtypes and order of axes.
func (p *GemmPlan) Tune(ctx context.Context) ([]Timing, error) { return p.inner().tune(ctx) }

func (p *GemmPlan) inner() *plan {
	if p == nil {
		return nil
	}
	return p.plan
}

// Algorithms is like [GemmPlan.Algorithms].
func (p *ConvPlan) Algorithms() []Algorithm { return p.inner().algorithms() }

// Run is like [GemmPlan.Run].
func (p *ConvPlan) Run(s *Scope) error { return p.RunAlgorithm(s, p.inner().choice()) }

// RunAlgorithm is like [GemmPlan.RunAlgorithm].
func (p *ConvPlan) RunAlgorithm(s *Scope, name string) error { return p.inner().runAlgorithm(s, name) }

// Tune is like [GemmPlan.Tune].
func (p *ConvPlan) Tune(ctx context.Context) ([]Timing, error) { return p.inner().tune(ctx) }

func (p *ConvPlan) inner() *plan {
	if p == nil {
		return nil
	}
	return p.plan
}

// Algorithms is like [GemmPlan.Algorithms].
func (p *MatVecsPlan) Algorithms() []Algorithm { return p.inner().algorithms() }

// Run is like [GemmPlan.Run].
func (p *MatVecsPlan) Run(s *Scope) error { return p.RunAlgorithm(s, p.inner().choice()) }

// RunAlgorithm is like [GemmPlan.RunAlgorithm].
func (p *MatVecsPlan) RunAlgorithm(s *Scope, name string) error {
	return p.inner().runAlgorithm(s, name)
}

// Tune is like [GemmPlan.Tune].
func (p *MatVecsPlan) Tune(ctx context.Context) ([]Timing, error) { return p.inner().tune(ctx) }

func (p *MatVecsPlan) inner() *plan {
	if p == nil {
		return nil
	}
	return p.plan
}
