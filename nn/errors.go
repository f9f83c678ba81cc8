package nn

import (
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func argumentError(format string, args ...any) error {
	return engine.Errorf(tensor.ErrArgument, format, args...)
}

func shapeError(format string, args ...any) error { return layout.Errorf(format, args...) }

// refuse returns the result of an op of s that fails with err, unless one of its operands
// has failed before.
func refuse(s *ops.Scope, op string, err error, operands ...*tensor.Tensor) *tensor.Tensor {
	for _, t := range operands {
		if t.Err() != nil {
			err = t.Err()
			break
		}
	}
	return (*tensor.Tensor)((*engine.Scope)(s).OrBroken().Begin(op, engine.Failed(err)).Result(nil))
}
