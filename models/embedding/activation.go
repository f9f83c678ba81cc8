package embedding

import (
	"strings"

	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A transform is an activation, or a layer that is bound to its weights.
type transform func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor

// activations are listed by their names in Transformers.
var activations = map[string]transform{
	"gelu":              (*ops.Scope).GELU,
	"gelu_python":       (*ops.Scope).GELU,
	"gelu_new":          (*ops.Scope).GELUTanh,
	"gelu_fast":         (*ops.Scope).GELUTanh,
	"gelu_pytorch_tanh": (*ops.Scope).GELUTanh,
	"relu":              (*ops.Scope).ReLU,
	"silu":              (*ops.Scope).SiLU,
	"swish":             (*ops.Scope).SiLU,
	"tanh":              (*ops.Scope).Tanh,
	"sigmoid":           (*ops.Scope).Sigmoid,
	"linear":            identity,
}

func identity(_ *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return x }

// torchActivation returns the activation that a file names by its class in PyTorch,
// as in "torch.nn.modules.activation.Tanh".
func torchActivation(file, class string) (transform, error) {
	if strings.HasPrefix(class, "torch.nn.") {
		switch name := className(class); name {
		case "Identity":
			return identity, nil
		case "GELU", "ReLU", "SiLU", "Tanh", "Sigmoid":
			return activations[strings.ToLower(name)], nil
		}
	}
	return nil, unsupported(file, "the activation %q", class)
}

// className drops the module from the name of a Python class.
func className(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }
