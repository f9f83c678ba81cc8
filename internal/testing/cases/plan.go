package cases

import (
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A plan is any of the three kinds of plan.
type plan interface {
	Algorithms() []ops.Algorithm
	Run(*ops.Scope) error
	RunAlgorithm(*ops.Scope, string) error
}

// eachAlgorithm runs each of a plan's algorithms from the same starting values,
// and checks the whole buffers of its destinations after each.
func (c *check) eachAlgorithm(p plan, dsts ...operand) {
	starts := mapped(dsts, func(dst operand) *tensor.Tensor { return c.s.Contiguous(dst.buffer.flat) })
	if len(p.Algorithms()) == 0 {
		c.ok(p.Run(c.s)) // which says why, if the device lacks the dtype
		c.require(false, "the plan has no algorithms")
	}
	for _, algorithm := range p.Algorithms() {
		c.detail = "algorithm " + algorithm.Name
		for i, dst := range dsts {
			c.ok(c.s.Assign(dst.buffer.flat, starts[i]))
		}
		if !c.ok(p.RunAlgorithm(c.s, algorithm.Name)) {
			return
		}
		for _, dst := range dsts {
			c.verify(dst.buffer)
		}
	}
}
