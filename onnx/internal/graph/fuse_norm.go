package graph

import (
	"slices"

	"github.com/weftgpu/weft/onnx/internal/operator"
)

// fuseNorm finds d / √(mean(d²) + ε), which is a layer norm if d is x − mean(x), and otherwise an RMS norm.
func fuseNorm(n *Node) []*Node {
	var root *Node
	var d *Value
	switch n.Operator {
	case "Div":
		root, d = only(n.input(1), "Sqrt"), n.input(0)
	case "Mul":
		root, d = either(n, func(v *Value) *Node { return only(inverseOf(v), "Sqrt") })
	}
	squares, epsilon := either(only(root.input(0), "Add"), func(v *Value) *Node { return only(v, "ReduceMean") })
	axes := keptAxes(squares)
	eps, known := scalar(epsilon)
	if axes == nil || !known || !(eps >= 0) || powerOf(squares.In[0], 2) != d || !epsilon.Constant.DType().IsFloat() {
		return nil
	}
	difference := from(d, "Sub")
	mean := from(difference.input(1), "ReduceMean")
	if slices.Equal(keptAxes(mean), axes) && mean.In[0] == difference.In[0] {
		n.become("Norm", operator.Norm(axes, eps, true), mean.In[0])
	} else {
		n.become("Norm", operator.Norm(axes, eps, false), d)
	}
	return nil
}

// inverseOf returns x if v is 1/x.
func inverseOf(v *Value) *Value {
	if quotient := only(v, "Div"); equals(quotient.input(0), 1) {
		return quotient.In[1]
	}
	return only(v, "Reciprocal").input(0)
}

// keptAxes returns the axes of a reduction that lists and keeps them, or else nil.
func keptAxes(n *Node) []int {
	if keep, given := n.attribute("keepdims"); n == nil || given && keep.Int == 0 {
		return nil
	}
	listed, _ := n.attribute("axes")
	axes := listed.Ints
	if v := n.input(1); v.IsConstant() {
		axes, _ = v.Constant.Ints()
	}
	if len(axes) == 0 {
		return nil
	}
	return axes
}

// fuseNormWeights gives a fused norm the constant weight that multiplies it, and then the bias that is added.
func fuseNormWeights(n *Node) []*Node {
	norm, parameter := either(n, func(v *Value) *Node { return only(v, "FusedNorm") })
	if norm != nil && parameter.IsConstant() && (n.Operator == "Mul" && len(norm.In) == 1 || n.Operator == "Add" && len(norm.In) == 2) {
		n.become("Norm", norm.Kernel, append(slices.Clone(norm.In), parameter)...)
	}
	return nil
}

// fuseBatchNorm folds a batch norm into the constant weights of the convolution before it.
func fuseBatchNorm(n *Node) []*Node {
	conv := only(n.input(0), "Conv")
	training, _ := n.attribute("training_mode")
	spatial, given := n.attribute("spatial")
	if n.Operator != "BatchNormalization" || conv == nil || training.Int != 0 || given && spatial.Int == 0 {
		return nil
	}
	weights := slices.Concat([]*Value{conv.In[1], conv.input(2)}, n.In[1:])
	if slices.ContainsFunc(weights, func(v *Value) bool { return v != nil && !v.IsConstant() }) {
		return nil
	}
	eps := float32(1e-5)
	if a, given := n.attribute("epsilon"); given {
		eps = a.Float
	}
	folding := &Node{Name: n.Name, source: n.source}
	folding.become("BatchNorm", operator.FoldBatchNorm(float64(eps)), weights...)
	folding.Out = []*Value{{producer: folding}, {producer: folding}}
	n.become("Conv", conv.Kernel, conv.In[0], folding.Out[0], folding.Out[1])
	return []*Node{folding}
}
