package cases

import (
	"context"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A codec moves arrays of one dtype to and from a device.
type codec struct {
	upload   func(*ops.Scope, []float64) *tensor.Tensor
	download func(context.Context, *tensor.Tensor) ([]float64, error)
}

var codecs = map[dtype.DType]codec{
	dtype.F32:      numeric[float32](),
	dtype.F64:      numeric[float64](),
	dtype.F16:      narrow(dtype.NewFloat16),
	dtype.BF16:     narrow(dtype.NewBFloat16),
	dtype.F8E4M3FN: narrow(dtype.NewFloat8E4M3FN),
	dtype.F8E5M2:   narrow(dtype.NewFloat8E5M2),
	dtype.I8:       numeric[int8](),
	dtype.U8:       numeric[uint8](),
	dtype.I32:      numeric[int32](),
	dtype.U32:      numeric[uint32](),
	dtype.I64:      numeric[int64](),
	dtype.Bool:     codecOf(func(v float64) bool { return v != 0 }, boolValue),
}

func boolValue(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func numeric[T float32 | float64 | int8 | uint8 | int32 | uint32 | int64]() codec {
	return codecOf(func(v float64) T { return T(v) }, func(v T) float64 { return float64(v) })
}

type narrowFloat interface {
	dtype.Float16 | dtype.BFloat16 | dtype.Float8E4M3FN | dtype.Float8E5M2
}

// narrow encodes only values that are exact, and decodes with the reference.
func narrow[T narrowFloat](encode func(float64) T) codec {
	dt := dtype.Of[T]()
	return codecOf(encode, func(bits T) float64 { return reference.Decode(dt, int(bits)) })
}

func codecOf[T dtype.Element](encode func(float64) T, decode func(T) float64) codec {
	return codec{
		upload: func(s *ops.Scope, values []float64) *tensor.Tensor {
			return ops.FromSlice(s, mapped(values, encode))
		},
		download: func(ctx context.Context, t *tensor.Tensor) ([]float64, error) {
			elements, err := tensor.Read[T](ctx, t)
			return mapped(elements, decode), err
		},
	}
}

func mapped[From, To any](in []From, f func(From) To) []To {
	out := make([]To, len(in))
	for i, v := range in {
		out[i] = f(v)
	}
	return out
}

func upload(s *ops.Scope, a *reference.Array) *tensor.Tensor {
	return codecs[a.DType].upload(s, a.Data).View(a.Shape...)
}

func download(ctx context.Context, t *tensor.Tensor) (*reference.Array, error) {
	if err := t.Err(); err != nil {
		return nil, err
	}
	data, err := codecs[t.DType()].download(ctx, t)
	if err != nil {
		return nil, err
	}
	return &reference.Array{DType: t.DType(), Shape: t.Shape(), Data: data}, nil
}
