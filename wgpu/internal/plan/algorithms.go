package plan

import (
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
)

// Algorithms lists the ways to run an op, best guess first. It is empty for
// kinds that have no choice.
func Algorithms(op *ir.Op, caps Caps) []backend.Algorithm {
	var algorithms []backend.Algorithm
	forced, c := *op, candidates{b: newBuilder(op, caps)}
	op.Kind.Visit(&c)
	for _, forced.Algorithm = range c.names {
		p, err := Lower(&forced, caps)
		if err != nil {
			continue
		}
		a := backend.Algorithm{Name: forced.Algorithm}
		for _, size := range p.Scratch {
			a.Workspace += size
		}
		algorithms = append(algorithms, a)
	}
	return algorithms
}

// candidates names the algorithms that are worth trying on an op, best first.
type candidates struct {
	b     *builder
	names []string
}

func (c *candidates) add(ranked []algorithm) {
	for _, a := range ranked {
		c.names = append(c.names, a.String())
	}
}

func (c *candidates) Gemm() {
	c.add(rank(gemmContraction(c.b.out[0], c.b.op.Expr, c.b.in...).problem(), &c.b.caps))
}

func (c *candidates) MatVecs() {
	_, p := c.b.matVecsParts()
	c.add(rank(p, &c.b.caps, matvecFamilies...))
}

func (c *candidates) Conv() {
	if c.b.depthwiseBoxes() != nil {
		c.names = append(c.names, depthwise)
	}
	c.add(rank(c.b.convContraction(c.b.op.Kind.(ir.Conv).Window).problem(), &c.b.caps))
}

func (*candidates) Map()       {}
func (*candidates) Reduce()    {}
func (*candidates) Scan()      {}
func (*candidates) Sort()      {}
func (*candidates) Gather()    {}
func (*candidates) Scatter()   {}
func (*candidates) Pool()      {}
func (*candidates) Softmax()   {}
func (*candidates) Norm()      {}
func (*candidates) Attention() {}
func (*candidates) Custom()    {}
