package graph

import (
	"fmt"

	"github.com/weftgpu/weft/onnx/internal/operator"
)

// packWeights packs the constant weights of the nodes that have a packer, and frees the originals. Nodes
// with the same weights share the result, as the two branches of a merged decoder do.
func (f *constantFolder) packWeights(root *Graph) error {
	type packing struct {
		*operator.Packed
		inputs []*Value
	}
	done := map[string]packing{}
	root.prune()
	for g := range root.all {
		for _, n := range g.Nodes {
			inputs, key, size := n.constantWeights()
			if inputs == nil {
				continue
			}
			p, shared := done[key]
			if !shared && size <= f.budget {
				var err error
				if p.Packed, err = n.Kernel.Pack(f.Weights, inputs); err != nil {
					return err
				}
				if p.Packed != nil {
					root.packed, f.budget, p.inputs = append(root.packed, p.Packed), f.budget-size, f.newConstants(p.Inputs)
				}
				done[key] = p
			}
			if p.Packed != nil {
				n.replaceWeights(p.inputs)
				n.Kernel.Use(p.Packed)
				f.Weights.Device().Trim() // since the next node's result is of another size than these originals
			}
		}
	}
	return nil
}

// constantWeights returns a node's inputs with only the weights set, a key that is equal for nodes that pack
// the same, and how many elements the weights have. The inputs are nil if the node has nothing to pack.
func (n *Node) constantWeights() (inputs []operator.Value, key string, size int) {
	if n.Kernel.Packer == nil {
		return nil, "", 0
	}
	inputs, key = make([]operator.Value, len(n.In)), n.Operator+n.attributeKey()
	for _, i := range n.Kernel.Packer.Weights {
		v := n.input(i)
		if key += fmt.Sprintf(" %p", v); v == nil {
			continue
		}
		if !v.IsConstant() {
			return nil, "", 0
		}
		inputs[i], size = v.Constant, size+v.Constant.Len()
	}
	return inputs, key, size
}

// newConstants returns an edge for each value, or nil for one that is absent.
func (f *constantFolder) newConstants(constants []operator.Value) []*Value {
	values := make([]*Value, len(constants))
	for i, constant := range constants {
		if !constant.IsZero() {
			values[i] = &Value{Constant: constant}
			f.constants = append(f.constants, values[i])
		}
	}
	return values
}

// replaceWeights puts other inputs in the places of a node's weights, and frees those that nothing else uses.
func (n *Node) replaceWeights(inputs []*Value) {
	for j, i := range n.Kernel.Packer.Weights {
		if old := n.input(i); old != nil {
			if old.uses--; old.uses == 0 {
				old.Constant.Release()
			}
		}
		if i < len(n.In) {
			n.In[i] = inputs[j]
		}
	}
}

// Release frees the packed weights, which no scope owns.
func (g *Graph) Release() {
	for _, p := range g.packed {
		p.Release()
	}
}
