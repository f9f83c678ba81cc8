package graph

import (
	"fmt"

	"github.com/weftgpu/weft/onnx/internal/operator"
)

// mergeDuplicates is common-subexpression elimination. Compile has its own, but this one also
// spares the host's shape arithmetic and repeated waits for the device, and lets patterns
// be found where an exporter wrote a node twice.
func (g *Graph) mergeDuplicates() {
	originals, arrays := map[*Value]*Value{}, map[string]*Value{}
	original := func(v *Value) *Value {
		if v.IsConstant() && v.Constant.Array != nil && originals[v] == nil {
			key := fmt.Sprint(*v.Constant.Array)
			if arrays[key] == nil {
				arrays[key] = v
			}
			originals[v] = arrays[key]
		}
		if originals[v] != nil {
			return originals[v]
		}
		return v
	}
	for g := range g.all {
		seen := map[string]*Node{}
		for _, n := range g.Nodes {
			for i, v := range n.In {
				n.In[i] = original(v)
			}
			key, ok := n.computation()
			if first := seen[key]; ok && first != nil {
				for i, v := range n.Out {
					originals[v] = first.Out[i]
				}
			} else if ok {
				seen[key] = n
			}
		}
		for i, v := range g.Outputs {
			g.Outputs[i] = original(v)
		}
	}
}

// computation returns a key that is equal only for nodes that compute the same values.
func (n *Node) computation() (key string, ok bool) {
	if n.Kernel.Traits.Has(operator.Random) || len(n.Bodies) > 0 {
		return "", false
	}
	text := fmt.Appendf(nil, "%s %d %d %d", n.Operator, n.opset, len(n.Out), len(n.source.Outputs))
	for _, v := range n.In {
		text = fmt.Appendf(text, " %p", v)
	}
	return string(text) + n.attributeKey(), true
}

// attributeKey returns a key that is equal only for nodes with the same attributes, subgraphs aside.
func (n *Node) attributeKey() string {
	var text []byte
	for _, a := range n.source.Attributes {
		text = fmt.Appendf(text, " %q %v %v %q %v %v %q", a.Name, a.Float, a.Int, a.String, a.Floats, a.Ints, a.Strings)
		if a.Tensor != nil {
			text = fmt.Append(text, a.Tensor.Type, a.Tensor.Data)
		}
	}
	return string(text)
}
