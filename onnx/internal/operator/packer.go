package operator

import "github.com/weftgpu/weft/ops"

// A Packer turns an operator's constant weights, at load, into a form that is no tensor.
type Packer struct {
	// Weights lists the inputs that it reads, which must each be constant or left out.
	Weights []int

	// pack gives the call an output for each of the weights' places, and returns the function that then
	// runs the operator. It returns nil to leave the node as it is.
	pack func(c *call, p *Packed) function
}

// Packed weights may serve any number of nodes that have the same weights and attributes.
type Packed struct {
	// Inputs take the places of the weights. A zero Value leaves that input out.
	Inputs []Value

	matrix   *ops.Quantized
	function function
}

// Pack packs the weights among the inputs of a kernel that has a [Packer], or returns nil if that declines.
// The result's inputs belong to s, and the caller releases the rest.
func (k *Kernel) Pack(s *ops.Scope, inputs []Value) (*Packed, error) {
	p := &Packed{}
	packing := &Kernel{Label: k.Label, Traits: k.Traits | Eager, Outputs: len(k.Packer.Weights), function: func(c *call) *Tensor {
		p.function = k.Packer.pack(c, p)
		return nil
	}}
	var err error
	if p.Inputs, err = packing.Run(s, inputs, nil); err != nil || p.function == nil {
		p.Release()
		return nil, err
	}
	return p, nil
}

// Use makes k run on packed weights.
func (k *Kernel) Use(p *Packed) { k.function, k.Packer = p.function, nil }

// Release frees what no scope owns. It may be repeated.
func (p *Packed) Release() { p.matrix.Release() }
