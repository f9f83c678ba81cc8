package plan

import (
	"github.com/weftgpu/weft/internal/backend"
	"github.com/weftgpu/weft/internal/ir"
)

// Algorithms lists the ways to run an op, best guess first. It is empty for
// kinds that have no choice.
func Algorithms(op *ir.Op, caps Caps) []backend.Algorithm {
	var algorithms []backend.Algorithm
	forced, c := *op, candidates{builder: newBuilder(op, caps)}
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
	*builder
	names []string
}

func (c *candidates) add(ranked []algorithm) {
	for _, a := range ranked {
		c.names = append(c.names, a.String())
	}
}

func (c *candidates) Gemm(ir.Gemm) {
	c.add(rank(gemmContraction(c.out[0], c.op.Expr, c.in...).problem(), &c.caps))
}

func (c *candidates) MatVecs(ir.MatVecs) {
	_, p := c.matVecsParts()
	c.add(rank(p, &c.caps, matvecFamilies...))
}

func (c *candidates) Conv(k ir.Conv) {
	if c.depthwiseBoxes() != nil {
		c.names = append(c.names, depthwise)
	}
	c.add(rank(c.convContraction(k.Window).problem(), &c.caps))
}

func (*candidates) Map(ir.Map)             {}
func (*candidates) Reduce(ir.Reduce)       {}
func (*candidates) Scan(ir.Scan)           {}
func (*candidates) Sort(ir.Sort)           {}
func (*candidates) Gather(ir.Gather)       {}
func (*candidates) Scatter(ir.Scatter)     {}
func (*candidates) Pool(ir.Pool)           {}
func (*candidates) Softmax(ir.Softmax)     {}
func (*candidates) Norm(ir.Norm)           {}
func (*candidates) Attention(ir.Attention) {}
func (*candidates) Custom(ir.Custom)       {}
