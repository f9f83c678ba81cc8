// Package nn has the layers of neural networks, and saves and loads their weights.
//
// A model is your own struct of layers and tensors, with whatever methods it needs:
//
//	type MLP struct {
//		Hidden, Output nn.Linear
//	}
//
//	func (m MLP) Forward(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
//		return m.Output.Forward(s, s.ReLU(m.Hidden.Forward(s, x)))
//	}
//
// Layers are initialised and computed as PyTorch's are. Their tensors are f32, until
// [Cast] converts them, and belong to the scope that made them. To train them, see
// [ops.Scope.Grad] and package [github.com/weftgpu/weft/nn/optim].
//
// # Names
//
// The functions that take a model find its tensors through structs, pointers,
// interfaces, slices, arrays and maps with string keys. They name them as PyTorch would:
// fields in snake case, joined by dots to indices and keys, as in "blocks.0.out_proj.weight".
// An embedded struct adds no name, and a nil tensor is left out. A field's tag can say more:
//
//	Norm nn.LayerNorm   `nn:"ln_f"`    // another name
//	Body Encoder        `nn:",frozen"` // saved and loaded, but not trained
//	Mean *tensor.Tensor `nn:",buffer"` // the same, and Cast leaves it alone
//	mask *tensor.Tensor `nn:"-"`       // no part of the model
//
// Tensors that are not floats are buffers. An unexported field that holds tensors is an
// error unless it is tagged "-", so that no layer goes untrained unnoticed. That check looks
// into an interface only if one of its methods takes a scope or a tensor, as a layer's does.
//
// To tie two weights, put the same tensor, or a view of all of it, in both fields. It is
// then one parameter, which is saved under both names and loaded from either. A file that
// has different values under those names is refused.
package nn
