package tensor_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
)

func uploadAs[T dtype.Convertible](t *testing.T, dev *tensor.Device, dt dtype.DType, data ...T) *tensor.Tensor {
	t.Helper()
	x, err := tensor.FromSliceAs(dev, dt, data)
	must(t, err)
	t.Cleanup(x.Release)
	return x
}

func expectAs[T dtype.Convertible](t *testing.T, x *tensor.Tensor, want ...T) {
	t.Helper()
	if got, err := tensor.ReadAs[T](t.Context(), x); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestConvertingTransfers(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for dt := dtype.F32; dt <= dtype.Bool; dt++ {
			x := uploadAs(t, dev, dt, 1, 0, 1)
			expectAs(t, x, 1, 0, 1)
			expectAs(t, x, true, false, true)
			expectAs(t, x, dtype.NewBFloat16(1), 0, dtype.NewBFloat16(1))
			expectAs[uint16](t, uploadAs(t, dev, dt, false, true), 0, 1)
		}
		expect[int8](t, uploadAs(t, dev, dtype.I8, -128, 127), -128, 127)
		expect[uint32](t, uploadAs(t, dev, dtype.U32, 0x1p32-1, math.Copysign(0, -1)), math.MaxUint32, 0)
		expect[float32](t, uploadAs[int16](t, dev, dtype.F32, math.MinInt16), math.MinInt16)
		expect[float32](t, uploadAs[uint64](t, dev, dtype.F32, math.MaxUint64), 0x1p64)
		expect[float32](t, uploadAs(t, dev, dtype.F32, 0.1, 1e-60, math.Inf(-1)), 0.1, 0, float32(math.Inf(-1)))
		expectAs(t, uploadAs(t, dev, dtype.F16, 65519.0), 65504)
		expectAs(t, uploadAs(t, dev, dtype.I64, math.MinInt64, math.MaxInt64, 1<<53+1), math.MinInt64, math.MaxInt64, 1<<53+1)
		expectAs[int](t, uploadAs[int](t, dev, dtype.F32))

		// By way of the nearest float64 this would be a tie, and round down.
		expectAs[float32](t, upload(t, dev, []int64{1<<60 + 1<<36 + 1}), 0x1p60+0x1p37)

		matrix, err := tensor.FromSliceAs(dev, dtype.F32, []int{1, 2, 3, 4}, 2, 2)
		must(t, err)
		expectAs(t, matrix.T(), 1.0, 3, 2, 4)
	})
}

func uploadError[T dtype.Convertible](dev *tensor.Device, dt dtype.DType, data ...T) error {
	_, err := tensor.FromSliceAs(dev, dt, data)
	return err
}

func readAsError[T dtype.Convertible](t *testing.T, x *tensor.Tensor) error {
	_, err := tensor.ReadAs[T](t.Context(), x)
	return err
}

func TestValuesThatDoNotFitAreErrors(t *testing.T) {
	dev := testenv.CPU(t)
	for want, err := range map[string]error{
		"FromSliceAs: i32 cannot hold the value 2147483648 of element 1": uploadError(dev, dtype.I32, 0, 1<<31),
		"i8 cannot hold the value -129":                                  uploadError(dev, dtype.I8, -129),
		"u8 cannot hold the value -1":                                    uploadError(dev, dtype.U8, -1),
		"i32 cannot hold the value 0.5":                                  uploadError(dev, dtype.I32, 0.5),
		"i32 cannot hold the value NaN":                                  uploadError(dev, dtype.I32, math.NaN()),
		"i64 cannot hold the value 9.223372036854776e+18":                uploadError(dev, dtype.I64, 0x1p63),
		"i64 cannot hold the value 9223372036854775808":                  uploadError[uint64](dev, dtype.I64, 1<<63),
		"bool cannot hold the value 2":                                   uploadError(dev, dtype.Bool, 2),
		"f16 cannot hold the value 65520":                                uploadError(dev, dtype.F16, 65520),
		"f32 cannot hold the value 1e+39":                                uploadError(dev, dtype.F32, 1e39),
		"f8e4m3fn cannot hold the value +Inf":                            uploadError(dev, dtype.F8E4M3FN, math.Inf(1)),
		"f8e4m3fn cannot hold the value 500":                             uploadError(dev, dtype.F8E4M3FN, 500),
		"dtype(0) is not a dtype":                                        uploadError(dev, 0, 1),
		"ReadAs: int cannot hold the value 1.5 of element 0":             readAsError[int](t, upload(t, dev, []float32{1.5})),
		"uint cannot hold the value -9223372036854775808":                readAsError[uint](t, upload(t, dev, []int64{math.MinInt64})),
		"float32 cannot hold the value 1e+300":                           readAsError[float32](t, upload(t, dev, []float64{1e300})),
	} {
		if expectError(t, err, tensor.ErrDType); !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, want %q", err, want)
		}
	}
}

func TestItem(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		x := upload(t, dev, []int32{7, 8})
		for _, one := range []*tensor.Tensor{x.Select(0, 1), x.Narrow(0, 1, 1).Unsqueeze(0)} {
			if got, err := tensor.Item[float64](t.Context(), one); got != 8 || err != nil {
				t.Errorf("got %v, %v", got, err)
			}
		}
		for want, bad := range map[string]*tensor.Tensor{
			"Item: needs one element, and shape [2] has 2": x,
			"Item: needs one element, and shape [0] has 0": x.Narrow(0, 0, 0),
			"Select: index 2 is out of range":              x.Select(0, 2),
		} {
			_, err := tensor.Item[int](t.Context(), bad)
			if expectError(t, err, tensor.ErrShape); !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got %q, want %q", err, want)
			}
		}
	})
}
