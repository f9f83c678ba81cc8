// Package optim updates a model's parameters from their gradients, as PyTorch's
// optimisers do.
//
//	params, err := nn.Parameters(model)
//	opt, err := optim.NewAdamW(s, params, optim.AdamWOptions{})
//	step := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
//		x, labels, rate := in[0], in[1], in[2]
//		loss, grads := s.Grad(params.Tensors(), func(s *ops.Scope) *tensor.Tensor {
//			return s.CrossEntropy(model.Forward(s, x), labels, ops.CrossEntropyOptions{})
//		})
//		opt.Step(s, grads, rate) // whose error is also that of s
//		return []*tensor.Tensor{loss}
//	})
//
// All that changes from step to step is in tensors, and the learning rate is an input. So
// one recording serves a whole run, with the update fused into a few passes.
//
// Parameters narrower than f32, such as bf16 ones, get f32 master copies, in which small
// updates are not lost to rounding.
package optim
