package graph

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/onnx/internal/operator"
)

// maxIntegerDepth is the most terms whose sum cannot overflow an int32.
const maxIntegerDepth = math.MaxInt32 / (255 * 255)

// fuseDequantizedProduct finds a MatMul of dequantised activations by dequantised weights, as
// static quantisers write it, and multiplies the integers instead. Scales and zero points must
// not vary along the sums: the activations have one, and the weights at most one for each column.
func fuseDequantizedProduct(n *Node) []*Node {
	a, b := dequantization(n.input(0)), dequantization(n.input(1))
	if n.Operator != "MatMul" || a == nil || b == nil || !b.In[0].IsConstant() || a.In[1].Constant.Len() != 1 {
		return nil
	}
	shape, scales := b.In[0].Constant.Shape(), b.In[1].Constant.Len()
	if len(shape) != 2 || shape[0] > maxIntegerDepth {
		return nil
	}
	axis, given := b.attribute("axis")
	if byColumn := !given || axis.Int == 1 || axis.Int == -1; scales == 1 || byColumn && scales == shape[1] {
		n.become("IntegerMatMul", operator.DequantizedMatMul(), a.In[0], b.In[0], a.In[2], b.In[2], nil, a.In[1], b.In[1])
	}
	return nil
}

// dequantization returns the node that gives v, if that turns 8-bit integers into f32
// with a constant scale and zero point, and no blocks.
func dequantization(v *Value) *Node {
	n := from(v, "DequantizeLinear")
	scale, zero := n.input(1), n.input(2)
	blocks, _ := n.attribute("block_size")
	output, _ := n.attribute("output_dtype")
	if !scale.IsConstant() || !zero.IsConstant() || blocks.Int != 0 || output.Int != 0 {
		return nil
	}
	isBytes := zero.Constant.DType() == dtype.I8 || zero.Constant.DType() == dtype.U8
	if !isBytes || scale.Constant.DType() != dtype.F32 || len(scale.Constant.Shape()) > 1 || zero.Constant.Len() != scale.Constant.Len() {
		return nil
	}
	return n
}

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
	n.In = append(n.In, make([]*Value, max(places.Sums+1-len(n.In), 0))...)
	n.In[places.Weights], n.In[places.Zero], n.In[places.Sums] = preparing.Out[0], preparing.Out[1], preparing.Out[2]
	return []*Node{preparing}
}
