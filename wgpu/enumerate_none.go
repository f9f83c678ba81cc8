//go:build weft_nogpu

package wgpu

import (
	"context"
	"fmt"

	"github.com/weftgpu/weft/wgpu/internal/driver"
)

func (*search) enumerate(context.Context) ([]driver.Adapter, error) {
	return nil, fmt.Errorf("%w: the build tag weft_nogpu left the drivers out", ErrNoAdapter)
}
