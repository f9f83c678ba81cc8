package graph

import "github.com/weftgpu/weft/onnx/internal/operator"

// prepareWeights moves what an integer product works out from its constant weights
// into a node of its own, which is then folded.
func prepareWeights(n *Node) []*Node {
	places, ok := operator.IntegerProducts[n.Operator]
	weights, zero := n.input(places.Weights), n.input(places.Zero)
	if !ok || !weights.IsConstant() || zero != nil && !zero.IsConstant() || len(weights.Constant.Shape()) < 2 {
		return nil
	}
	preparing := &Node{Name: n.Name, source: n.source}
	preparing.become("Weights", operator.PrepareWeights(), weights, zero)
	preparing.Out = []*Value{{producer: preparing}, {producer: preparing}, {producer: preparing}}
	n.In = append(n.In, make([]*Value, places.Sums+1-len(n.In))...)
	n.In[places.Weights], n.In[places.Zero], n.In[places.Sums] = preparing.Out[0], preparing.Out[1], preparing.Out[2]
	return []*Node{preparing}
}
