package ops_test

import (
	"math"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func TestRefusalsNameTheirCause(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x, n, volume := s.Zeros(dtype.F32, 2, 3), s.Zeros(dtype.I32, 3), s.Zeros(dtype.F32, 1, 2, 3, 3, 3)
	resize := func(o ops.ResizeOptions) *tensor.Tensor { return s.Resize(x, o) }
	four := []int{4}
	for want, y := range map[string]*tensor.Tensor{
		"Resize: needs a Size or a Scale":            resize(ops.ResizeOptions{}),
		"are for different numbers of axes":          resize(ops.ResizeOptions{Size: four, Scale: []float64{1, 2}}),
		"too many for shape [2 3]":                   resize(ops.ResizeOptions{Size: []int{1, 1, 1}}),
		"Scale must be positive and finite":          resize(ops.ResizeOptions{Scale: []float64{math.NaN()}}),
		"cannot resize axis 1 of shape [2 3] to -1":  resize(ops.ResizeOptions{Size: []int{-1}}),
		"cannot resize axis 0 of shape [0] to 4":     s.Resize(vector(s), ops.ResizeOptions{Size: four}),
		"to 3000000000000 would pass the limit":      resize(ops.ResizeOptions{Scale: []float64{1e12}}),
		"to 4 would pass the limit":                  resize(ops.ResizeOptions{Size: four, Scale: []float64{1e-12}, Mode: ops.ResizeLinear, Antialias: true}),
		"a Region needs":                             resize(ops.ResizeOptions{Size: four, Region: [][2]float64{{0, 1}}}),
		"Antialias needs":                            resize(ops.ResizeOptions{Size: four, Antialias: true}),
		"there is no resize mode 9":                  resize(ops.ResizeOptions{Size: four, Mode: 9}),
		"to interpolate, not i32":                    s.Resize(n, ops.ResizeOptions{Size: four, Mode: ops.ResizeLinear}),
		"PadWith: there is no pad mode 3":            s.PadWith(x, 3),
		"axis 0 of shape [0] has nothing to pad":     s.PadWith(vector(s), ops.PadWrap, [2]int{1, 0}),
		"do not split into 2 groups":                 s.GroupNorm(x, 2, ops.NormOptions{}),
		"shape [2] does not fit the channels":        s.InstanceNorm(x, ops.NormOptions{Bias: vector(s, 1, 2)}),
		"Conv3D: needs volumes":                      s.Conv3D(x, volume, ops.Conv3DOptions{}),
		"a window of [3 5 3] does not fit a volume":  s.Conv3D(volume, volume, ops.Conv3DOptions{Dilation: [3]int{1, 2, 1}}),
		"MaxPool3D: stride [-1 3 3]":                 s.MaxPool3D(volume, ops.Pool3DOptions{Stride: [3]int{-1}}),
		"Index: 3 indices do not fit shape [2 3]":    s.Index(x, n, n, n),
		"Index: shapes do not broadcast":             s.Index(x, n, index(s, 0, 1)),
		"src has shape [2], which does not":          s.IndexPut(x, vector(s, 1, 2), n, n),
		"a mask of shape [3] does not fit the first": s.MaskSelect(x, s.Cast(n, dtype.Bool)),
		"Diagonal: axis 1 is given twice":            s.Diagonal(x, 0, 1, -1),
		"a whole number of i64":                      s.Bitcast(x, dtype.I64),
		"CELU: alpha must not be 0":                  s.CELU(x, 0),
		"Median: needs a float dtype, not i32":       s.Median(n),
		"q must be from 0 to 1, not 50":              s.Quantile(x, []float64{0, 50}, ops.QuantileOptions{}),
		"there is no quantile method 13":             s.Quantile(x, nil, ops.QuantileOptions{Method: 13}),
		"Bincount: needs a vector":                   s.Bincount(x, ops.BincountOptions{}),
		"Bincount: needs an integer dtype or bool":   s.Bincount(vector(s, 1), ops.BincountOptions{}),
		"the weights have shape [2 3]":               s.Bincount(n, ops.BincountOptions{Weights: x}),
		"MinLength -1 must not be negative":          s.Bincount(n, ops.BincountOptions{MinLength: -1}),
		"SearchSorted: dtypes differ: i32 and f32":   s.SearchSorted(n, x, ops.SearchOptions{}),
		"[2 3] and [3 2] do not broadcast":           s.SearchSorted(x, x.T(), ops.SearchOptions{}),
		"[... N D], not [2 3] and [3 2]":             s.PairwiseDistances(x, x.T(), ops.DistanceOptions{}),
		"there is no metric 5":                       s.PairwiseDistances(x, x, ops.DistanceOptions{Metric: 5}),
		"Mish: needs a float dtype, not i32":         s.Mish(n),
	} {
		if err := y.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got  %v\nwant %s", err, want)
		}
	}
}

// A captured mask is refused too: it could be read while tracing, but may change between runs.
func TestShapesThatDependOnValuesCannotBeCompiled(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x, mask := vector(s, 1, 0), ops.FromSlice(s, []bool{true, false})
	for name, f := range map[string]func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor{
		"NonZero":    func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return s.NonZero(in[0]) },
		"MaskSelect": func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return s.MaskSelect(in[0], mask) },
		"Unique":     func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor { return s.Unique(in[0]) },
		"Bincount":   func(s *ops.Scope, _ ...*tensor.Tensor) *tensor.Tensor { return s.Bincount(mask, ops.BincountOptions{}) },
		"Quantile": func(s *ops.Scope, in ...*tensor.Tensor) *tensor.Tensor {
			return s.Quantile(in[0], []float64{0.5}, ops.QuantileOptions{IgnoreNaN: true})
		},
	} {
		err := compile(t, f).Run(s, x)[0].Err()
		if expectError(t, err, tensor.ErrArgument); !strings.Contains(err.Error(), name+" cannot be compiled") {
			t.Errorf("got %v", err)
		}
	}
}
