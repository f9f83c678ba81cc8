package tensorio

import (
	"errors"
	"fmt"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// LoadsAs returns the dtype that elements of a shape load as, or 0 if the
// encoding is the zero one or the shape has too many axes.
func (e Encoding) LoadsAs(shape []int) dtype.DType {
	if len(shape) > layout.MaxRank {
		return 0
	}
	return e.DType
}

// SuggestSkipping adds the name of a way to skip a tensor to an error, if the
// error is that Weft cannot represent that one tensor.
func SuggestSkipping(err error, way string) error {
	if errors.Is(err, tensor.ErrDType) || errors.Is(err, tensor.ErrShape) {
		return fmt.Errorf("%w (%s can leave it out)", err, way)
	}
	return err
}
