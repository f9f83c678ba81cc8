package onnx_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/onnx"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// The sizes of the products, at which the CPU packs constant weights.
const productRows, productDepth, productColumns = 6, 258, 130

// integers returns random ones from least to most.
func integers(dt dtype.DType, least, most int, shape ...int) array {
	a, r := waves(0, shape...), rand.New(rand.NewPCG(uint64(most), uint64(len(shape))))
	for i := range a.values {
		a.values[i] = float64(least + r.IntN(most-least+1))
	}
	return array{dt, shape, a.values}
}

// productOf returns the product of two matrices, given by their elements.
func productOf(dt dtype.DType, a, b func(i, j int) float64) array {
	values := make([]float64, productRows*productColumns)
	for at := range values {
		for k := range productDepth {
			values[at] += a(at/productColumns, k) * b(k, at%productColumns)
		}
	}
	return array{dt, []int{productRows, productColumns}, values}
}

// centered returns the elements of a matrix less a zero point, which is one number or one for each column.
func centered(matrix, zero array) func(i, j int) float64 {
	return func(i, j int) float64 { return matrix.values[i*matrix.shape[1]+j] - zero.values[j%len(zero.values)] }
}

// ONNX's node tests give weights as inputs, so they never meet what is done to constant ones.
func TestIntegerProductsOfConstantWeights(t *testing.T) {
	x, xZero := integers(dtype.U8, 0, 255, productRows, productDepth), vector(dtype.U8, 37).in()
	given := arrays{"x": x, "xZero": xZero}
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for name, w := range map[string]struct{ values, zero array }{
			"7 bits":              {integers(dtype.I8, -64, 64, productDepth, productColumns), integers(dtype.I8, 0, 0, productColumns)},
			"8 bits":              {integers(dtype.I8, -128, 127, productDepth, productColumns), integers(dtype.I8, -9, 9, productColumns)},
			"unsigned around 128": {integers(dtype.U8, 0, 255, productDepth, productColumns), vector(dtype.U8, 128).in()},
			"unsigned from 0":     {integers(dtype.U8, 0, 255, productDepth, productColumns), vector(dtype.U8, 0).in()},
		} {
			t.Run(name, func(t *testing.T) {
				m := load(t, dev, model(13, inputs("x xZero"), weight("w", w.values), weight("wZero", w.zero),
					nodes("y = MatMulInteger x w xZero wZero", "plain = MatMulInteger x w"), outputs("y plain")))
				wantOutputs(t, dev, m, given, arrays{
					"y":     productOf(dtype.I32, centered(x, xZero), centered(w.values, w.zero)),
					"plain": productOf(dtype.I32, centered(x, floats(0)), centered(w.values, floats(0))),
				})
			})
		}
	})
}

func TestQLinearProductOfConstantWeights(t *testing.T) {
	x, w := integers(dtype.U8, 0, 255, productRows, productDepth), integers(dtype.I8, -128, 127, productDepth, productColumns)
	xZero, wZero := vector(dtype.U8, 120).in(), vector(dtype.I8, 3).in()
	want := productOf(dtype.U8, centered(x, xZero), centered(w, wZero))
	for i, sum := range want.values {
		want.values[i] = min(max(math.RoundToEven(sum/1024)+120, 0), 255)
	}
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		m := load(t, dev, model(13, inputs("x"), weight("w", w), weight("xZero", xZero), weight("wZero", wZero), scalar("half", .5), scalar("step", 256),
			node("y = QLinearMatMul x half xZero w half wZero step xZero"), outputs("y")))
		wantOutputs(t, dev, m, arrays{"x": x}, arrays{"y": want})
	})
}

func TestDequantizedProductRunsOnIntegers(t *testing.T) {
	x, xZero := integers(dtype.U8, 0, 255, productRows, productDepth), vector(dtype.U8, 120).in()
	w := integers(dtype.I8, -15, 15, productDepth, productColumns) // so small that floats sum them exactly
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		for name, c := range map[string]struct {
			axis, scales int
			runs         string
		}{
			"one scale":       {0, 1, "FusedIntegerMatMul"},
			"one to a column": {1, productColumns, "FusedIntegerMatMul"},
			"one to a row":    {0, productDepth, "MatMul"},
		} {
			t.Run(name, func(t *testing.T) {
				scale, zero := integers(dtype.F32, 1, 3, c.scales), integers(dtype.I8, -2, 2, c.scales)
				m := load(t, dev, model(13, inputs("x"), scalar("half", .5), weight("xZero", xZero), weight("w", w), weight("scale", scale), weight("zero", zero),
					node("a = DequantizeLinear x half xZero"), node("b = DequantizeLinear w scale zero", attribute("axis", c.axis)),
					node("y = MatMul a b"), outputs("y")))
				want := productOf(dtype.F32, centered(x, xZero), func(i, j int) float64 {
					at := [2]int{i, j}[c.axis] % c.scales
					return (w.values[i*productColumns+j] - zero.values[at]) * scale.values[at] / 2
				})
				wantOutputs(t, dev, m, arrays{"x": x}, arrays{"y": want})

				s := ops.NewScope(t.Context(), dev)
				defer s.Close()
				times, err := m.Profile(s, arrays{"x": x}.upload(s))
				if !slices.ContainsFunc(times, func(n onnx.NodeTime) bool { return n.Operator == c.runs }) {
					t.Errorf("it ran as %v, want %s (error: %v)", times, c.runs, err)
				}
			})
		}
	})
}
