package cases

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// eachGradient runs a body for each stored gradient, on the CPU. What it tests is above
// the backends.
func eachGradient(t *testing.T, body func(c *check, g storedGradient)) {
	dev := testenv.CPU(t)
	for _, g := range storedGradients() {
		t.Run(g.name, func(t *testing.T) {
			if err := run(t.Context(), dev, g.name, func(c *check) { body(c, g) }); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestSecondDerivatives(t *testing.T) {
	eachGradient(t, func(c *check, g storedGradient) {
		if g.name != "Detach" {
			g.checkSecondDerivative(c)
		}
	})
}

// compiled returns a call that goes through a program. It checks that this was recorded,
// unless the entry makes a plan, which only eager code can.
func (g storedGradient) compiled(call storedCall) storedCall {
	return func(c *check, in tensors) tensors {
		calls := 0
		p := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors { calls++; return call(c.in(s), in) })
		defer p.Close()
		p.Run(c.s, in...)
		results := p.Run(c.s, in...)
		c.require(calls == 1 || strings.HasSuffix(g.name, "Plan"), "the function was called %d times", calls)
		return results
	}
}

func (g storedGradient) recomputed(c *check, in tensors) tensors {
	return gradientOf(c, func(c *check, in tensors) *tensor.Tensor {
		return c.s.Recompute(func(s *ops.Scope) *tensor.Tensor { return g.value(c.in(s), in) })
	}, in)
}

func TestGradientsInOtherWays(t *testing.T) {
	for name, way := range map[string]func(g storedGradient) storedCall{
		"compiled":                func(g storedGradient) storedCall { return g.compiled(g.gradient) },
		"recomputed":              func(g storedGradient) storedCall { return g.recomputed },
		"recomputed and compiled": func(g storedGradient) storedCall { return g.compiled(g.recomputed) },
		"through a program": func(g storedGradient) storedCall {
			return func(c *check, in tensors) tensors {
				p := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors { return tensors{g.value(c.in(s), in)} })
				defer p.Close()
				p.Run(c.s, in...)
				return gradientOf(c, func(c *check, in tensors) *tensor.Tensor { return p.Run(c.s, in...)[0] }, in)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachGradient(t, func(c *check, g storedGradient) {
				// No program can hold an op whose shape depends on values.
				if g.name != "MaskSelect" && !strings.HasPrefix(g.name, "Unique") || name == "recomputed" {
					g.check(c, way(g))
				}
			})
		})
	}
}

// The inputs are exact in f16, so only the rounding of results and gradients differs.
func TestGradientsOfOtherFloats(t *testing.T) {
	for dt, tolerance := range map[dtype.DType]float64{dtype.F64: 1e-7, dtype.F16: 0x1p-8} {
		t.Run(dt.String(), func(t *testing.T) {
			eachGradient(t, func(c *check, g storedGradient) {
				inputs, _ := g.arrays("in") // the table checks that they parse
				stored, _ := g.arrays("out")
				for _, a := range slices.Concat(inputs, stored) {
					if a.DType.IsFloat() {
						a.DType = dt
					}
				}
				c.matchAll(mapped(stored, func(a *reference.Array) expectation {
					a.Slack = mapped(a.Data, func(v float64) float64 { return tolerance * max(math.Abs(v), 1) })
					return c.want(a)
				}), g.gradient(c, c.inputs(inputs)))
			})
		})
	}
}
