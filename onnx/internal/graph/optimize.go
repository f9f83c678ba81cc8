package graph

import (
	"fmt"
	"slices"

	"github.com/weftgpu/weft/onnx/internal/operator"
	"github.com/weftgpu/weft/onnx/internal/wire"
	"github.com/weftgpu/weft/ops"
)

// An Environment is what constants are computed with.
type Environment struct {
	// Weights owns the constants that lie on the device. Host computes those that are arrays.
	Weights, Host *ops.Scope

	// Load returns a stored tensor as an array, or as a tensor of Weights.
	Load func(*wire.Tensor) (operator.Value, error)
}

// Optimize loads the constants that g needs, folds and packs them, and fuses the patterns that exporters write.
func (g *Graph) Optimize(env Environment) error {
	f := constantFolder{Environment: env, budget: baseBudget}
	g.prune()
	for v := range g.uses {
		if v.stored != nil {
			var err error
			if v.Constant, err = env.Load(v.stored); err != nil {
				return fmt.Errorf("tensor %q: %w", v.stored.Name, err)
			}
			v.stored, f.budget = nil, f.budget+budgetPerWeight*v.Constant.Len()
			f.constants = append(f.constants, v)
		}
	}
	f.readable = readsPerElement * f.budget
	f.fold(g)
	g.mergeDuplicates()
	if err := f.packWeights(g); err != nil {
		return err
	}
	ctx := operator.Context(env.Weights)
	for _, rewrite := range rewrites {
		if err := ctx.Err(); err != nil {
			return err
		}
		g.rewrite(rewrite)
	}
	f.fold(g)
	return ctx.Err()
}

// Folding makes at most so many elements, in all and for each element that the model holds,
// so that a small file cannot fill the memory. It may read some more, but not so many that a
// small file takes long. What is left unfolded is computed at each run.
const (
	baseBudget      = 1 << 20
	budgetPerWeight = 4
	readsPerElement = 16
)

// A constantFolder replaces the nodes that have only constant inputs by their results.
type constantFolder struct {
	Environment
	budget    int // the elements that it may still make
	readable  int // and those that it may still read
	constants []*Value
}

func (f *constantFolder) fold(root *Graph) {
	for _, v := range f.constants {
		v.uses = 0
	}
	root.prune()
	for g := range root.all {
		g.Nodes = slices.DeleteFunc(g.Nodes, f.tryFolding)
	}
	for _, v := range f.constants {
		if v.uses == 0 {
			v.Constant.Release()
		}
	}
}

// tryFolding makes constants of a node's outputs, and reports whether it has. A node that
// fails is left for a run to meet, since it may lie in a branch that is never taken.
func (f *constantFolder) tryFolding(n *Node) bool {
	if !f.isWorthFolding(n) {
		return false
	}
	inputs := make([]operator.Value, len(n.In))
	for i, v := range n.In {
		if v != nil {
			inputs[i] = v.Constant
			f.readable -= v.Constant.Len()
		}
	}
	var outputs []operator.Value
	var err error
	if operator.AreArrays(inputs) {
		outputs, err = n.Kernel.RunOnHost(f.Host, inputs)
	} else {
		outputs, err = n.Kernel.Run(f.Weights, inputs, nil)
	}
	if err != nil {
		return false
	}
	for i, v := range n.Out {
		v.Constant, v.producer = outputs[i], nil
		f.constants, f.budget = append(f.constants, v), f.budget-v.Constant.Len()
	}
	for v := range n.Reads() {
		if v.uses--; v.uses == 0 {
			v.Constant.Release() // at once, so that the next result can take its memory
		}
	}
	return true
}

func (f *constantFolder) isWorthFolding(n *Node) bool {
	if !n.Kernel.Traits.Has(operator.Cheap) || f.readable < 0 {
		return false
	}
	largest, product, sum := 0.0, 1.0, 0.0
	for i, v := range n.In {
		if v != nil && !v.IsConstant() {
			return false
		}
		if v != nil && !slices.Contains(n.Kernel.Host, i) {
			size := extent(v.Constant.Shape())
			largest, product, sum = max(largest, size), product*size, sum+size
		}
	}
	const small = 1 << 12
	if n.Kernel.Traits.Has(operator.NoBroadcast) {
		return sum <= float64(f.budget)
	}
	return product <= max(largest, small) && product <= float64(f.budget)
}

// extent returns the number of elements of a shape, with each empty axis as one: a
// reduction along that axis has so many results.
func extent(shape []int) float64 {
	count := 1.0
	for _, size := range shape {
		count *= float64(max(size, 1))
	}
	return count
}
