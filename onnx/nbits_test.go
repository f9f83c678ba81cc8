package onnx_test

import (
	"bytes"
	"fmt"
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

// An nBitsCase is a MatMulNBits of random weights. The stored cases of testdata/make_nbits.py hold the
// same operator to ONNX Runtime.
type nBitsCase struct {
	rows, depth, bits, blockLen, accuracy int

	zeroPoints string  // "packed", "float" or none
	groups     string  // "plain", "shuffled" or none
	magnitude  float64 // of the scales, which then need more than f16's bits; 0 for ones that f16 holds
}

func (c nBitsCase) node(line string) part {
	return node(line, attribute("K", c.depth), attribute("N", c.rows), attribute("bits", c.bits),
		attribute("block_size", c.blockLen), attribute("accuracy_level", c.accuracy))
}

// pack fills bytes from their low bits, and starts each row with a new one.
func (c nBitsCase) pack(integers array) array {
	var packed []float64
	for row := range slices.Chunk(integers.values, len(integers.values)/c.rows) {
		for part := range slices.Chunk(row, 8/c.bits) {
			sum := 0.0
			for i, v := range part {
				sum += math.Ldexp(v, i*c.bits)
			}
			packed = append(packed, sum)
		}
	}
	return vector(dtype.U8, packed...).in(c.rows, len(packed)/c.rows)
}

// weights returns the node's inputs but the first, by name, and the matrix that they stand for.
func (c nBitsCase) weights() (inputs arrays, at func(row, column int) float64) {
	r, blocks, most := rand.New(rand.NewPCG(1, 2)), (c.depth+c.blockLen-1)/c.blockLen, 1<<c.bits-1
	codes, scales := integers(dtype.U8, 0, most, c.rows, blocks*c.blockLen), waves(1, c.rows, blocks)
	zeroPoints, groups := waves(2, c.rows, blocks), make([]float64, c.depth)
	for i, v := range scales.values {
		if scales.values[i] = float64(float32(v * c.magnitude)); c.magnitude == 0 {
			scales.values[i] = math.Round(v*1024) / (1 << 16)
		}
		zeroPoints.values[i] = map[string]float64{"": float64(most+1) / 2, "packed": float64(r.IntN(most + 1)), "float": float64(r.IntN(8*most)) / 8}[c.zeroPoints]
	}
	for i := range groups {
		if groups[i] = float64(i / c.blockLen); c.groups == "shuffled" {
			groups[i] = float64(r.IntN(blocks))
		}
	}
	inputs = arrays{"b": c.pack(codes).in(c.rows, blocks, c.blockLen*c.bits/8), "scales": scales, "bias": waves(3, c.rows)}
	for i := range inputs["bias"].values {
		inputs["bias"].values[i] = scales.values[i]
	}
	switch c.zeroPoints {
	case "packed":
		inputs["zeros"] = c.pack(zeroPoints)
	case "float":
		inputs["zeros"] = zeroPoints
	}
	if c.groups != "" {
		inputs["groups"] = longs(groups...)
	}
	return inputs, func(row, column int) float64 {
		block := row*blocks + int(groups[column])
		return (codes.values[row*blocks*c.blockLen+column] - zeroPoints.values[block]) * scales.values[block]
	}
}

// model returns the node with its weights stored or, if it returns some, as inputs.
func (c nBitsCase) model(constant bool) (file part, given arrays) {
	weights, _ := c.weights()
	line, parts, given := "y = com.microsoft.MatMulNBits x", []part{inputs("x"), outputs("y")}, arrays{}
	for _, name := range []string{"b", "scales", "zeros", "groups", "bias"} {
		switch w, ok := weights[name]; {
		case !ok:
			name = "_"
		case constant:
			parts = append(parts, weight(name, w))
		default:
			parts, given[name] = append(parts, inputs(name)), w
		}
		line += " " + name
	}
	return model(21, append(parts, c.node(line))...), given
}

// check holds the root mean square of the errors to a fraction of that of the results.
func (c nBitsCase) check(t *testing.T, dev *tensor.Device, constant bool, tolerance float64) {
	t.Helper()
	file, given := c.model(constant)
	weights, at := c.weights()
	m, x := load(t, dev, file), waves(4, 2, 3, c.depth)
	defer m.Close()
	given["x"] = x
	got, err := run(t, dev, m, given)
	if err != nil || !slices.Equal(got["y"].shape, []int{2, 3, c.rows}) {
		t.Fatalf("%+v: got shape %v and the error %v", c, got["y"].shape, err)
	}
	var errors, squares float64
	for i, y := range got["y"].values {
		want := weights["bias"].values[i%c.rows]
		for k := range c.depth {
			want += x.values[i/c.rows*c.depth+k] * at(i%c.rows, k)
		}
		errors, squares = errors+(y-want)*(y-want), squares+want*want
	}
	if e := math.Sqrt(errors / squares); !(e <= tolerance) {
		t.Errorf("%+v, constant %v: the error is %.2g of the results, want at most %g", c, constant, e, tolerance)
	}
}

// These are the errors that the manual states.
const errorOfFloats, errorOfTwoParts, errorOfF16Scales, errorOfInt8 = 1e-6, 3e-5, 3e-4, 1e-2

func TestMatMulNBits(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		tolerance, sizes := errorOfFloats, [][2]int{{16, 40}, {64, 150}}
		if dev.Info().API == "cpu" {
			tolerance, sizes = errorOfTwoParts, append(sizes, [][2]int{{16, 7}, {32, 96}, {32, 33}, {128, 256}, {256, 70}, {512, 1100}}...)
		}
		for _, bits := range []int{2, 4, 8} {
			for _, zeroPoints := range []string{"", "packed", "float"} {
				for _, size := range sizes {
					nBitsCase{rows: 21, depth: size[1], bits: bits, blockLen: size[0], zeroPoints: zeroPoints}.check(t, dev, true, tolerance)
				}
				nBitsCase{rows: 5, depth: 40, bits: bits, blockLen: 16, zeroPoints: zeroPoints}.check(t, dev, false, errorOfFloats)
			}
		}
		c := nBitsCase{rows: 21, depth: 150, bits: 4, blockLen: 64, zeroPoints: "packed", groups: "plain"}
		c.check(t, dev, true, tolerance)
		c.groups = "shuffled"
		c.check(t, dev, true, errorOfFloats)
		c.check(t, dev, false, errorOfFloats)
		c.groups = ""
		for _, c.magnitude = range []float64{1e-30, 1e-8, 1e6, 1e30} {
			c.check(t, dev, true, errorOfF16Scales)
		}
		c.accuracy = 4
		c.check(t, dev, true, errorOfInt8)
	})
}

func TestMatMulNBitsKeepsOnlyItsBlocks(t *testing.T) {
	c := nBitsCase{rows: 1104, depth: 512, bits: 4, blockLen: 32} // more rows than are converted at once
	weights, _ := c.weights()
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		m := load(t, dev, model(21, inputs("x z"), outputs("y w"), weight("b", weights["b"]), weight("scales", weights["scales"]),
			c.node("y = com.microsoft.MatMulNBits x b scales"), c.node("w = com.microsoft.MatMulNBits z b scales")))
		blocks := c.rows * c.depth / 32 * ops.Q4_0.BlockBytes()
		if memory := dev.Memory(); memory.Live < blocks || memory.Live+memory.Pooled > blocks*5/4 {
			t.Errorf("two nodes with %d bytes of blocks in common hold %+v", blocks, memory)
		}
		if m.Close(); dev.Memory().Live != 0 {
			t.Errorf("the closed model holds %d bytes", dev.Memory().Live)
		}
		c.check(t, dev, true, errorOfTwoParts)
	})
}

// The CPU splits activations in two, which must hold at any magnitude, and keep a NaN to its own row.
func TestMatMulNBitsActivations(t *testing.T) {
	c := nBitsCase{rows: 3, depth: 64, bits: 4, blockLen: 32}
	weights, at := c.weights()
	magnitudes := []float64{1e-25, 1e-8, math.NaN(), 1, math.Inf(1), 1e8, 1e30}
	x := waves(4, len(magnitudes), c.depth)
	for i, v := range x.values {
		x.values[i] = float64(float32(v * magnitudes[i/c.depth]))
	}
	file := model(21, inputs("x"), outputs("y"), weight("b", weights["b"]), weight("scales", weights["scales"]),
		c.node("y = com.microsoft.MatMulNBits x b scales"))
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		got, err := run(t, dev, load(t, dev, file), arrays{"x": x})
		if err != nil {
			t.Fatal(err)
		}
		for i, y := range got["y"].values {
			var want, size float64
			for k, v := range x.values[i/c.rows*c.depth:][:c.depth] {
				want, size = want+v*at(i%c.rows, k), size+math.Abs(v*at(i%c.rows, k))
			}
			if math.IsNaN(want) && !math.IsNaN(y) || !math.IsNaN(want) && !(math.Abs(y-want) <= errorOfTwoParts*size) {
				t.Errorf("activations of %g: got %g, want %g", magnitudes[i/c.rows], y, want)
			}
		}
	})
}

func TestMatMulNBitsCorners(t *testing.T) {
	c, dev := nBitsCase{rows: 2, depth: 32, bits: 8, blockLen: 32}, testenv.CPU(t)
	product := func(codes array) *onnx.Model {
		return load(t, dev, model(21, inputs("x"), outputs("y"), weight("b", codes), weight("scales", floats(0.5, 0)), weight("bias", floats(1, 2)),
			c.node("y = com.microsoft.MatMulNBits x b scales _ _ bias")))
	}
	m, x := product(vector(dtype.U8, make([]float64, 64)...)), floats(slices.Repeat([]float64{-1}, 32)...)
	wantOutputs(t, dev, m, arrays{"x": x}, arrays{"y": floats(1+32*64, 2)}) // the code −128, which llama.cpp never writes
	wantOutputs(t, dev, m, arrays{"x": floats(make([]float64, 32)...)}, arrays{"y": floats(1, 2)})
	wantOutputs(t, dev, m, arrays{"x": floats().in(0, 32)}, arrays{"y": floats().in(0, 2)})
	wantOutputs(t, dev, m, arrays{"x": array{dtype.F16, x.shape, x.values}}, arrays{"y": vector(dtype.F16, 2048, 2)})
	wantOutputs(t, dev, product(vector(dtype.U8).in(0, 1, 32)), arrays{"x": x}, arrays{"y": floats(1, 2)})
	_, err := run(t, dev, m, arrays{"x": floats(1, 2)})
	wantError(t, err, "MatMulNBits", "shape [2], and K is 32")

	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	given := arrays{"x": x}.upload(s)
	_, grads := s.Grad([]*tensor.Tensor{given["x"]}, func(s *ops.Scope) *tensor.Tensor {
		outputs, _ := m.Run(s, given) // a missing output fails the sum
		return s.Sum(outputs["y"])
	})
	if slopes, err := tensor.Read[float32](t.Context(), grads[0]); err != nil || slices.Min(slopes) != -64 || slices.Max(slopes) != -64 {
		t.Errorf("got the gradient %v and the error %v", slopes, err)
	}
}

func TestMatMulNBitsRefusals(t *testing.T) {
	dev, good := testenv.CPU(t), nBitsCase{rows: 2, depth: 32, bits: 4, blockLen: 32}
	weights, _ := good.weights()
	const plain = "y = com.microsoft.MatMulNBits x b scales"
	for want, n := range map[string]part{
		"bits 3 of MatMulNBits":                  nBitsCase{rows: 2, depth: 32, bits: 3, blockLen: 32}.node(plain),
		"block_size 24 is not a power of two":    nBitsCase{rows: 2, depth: 32, bits: 4, blockLen: 24}.node(plain),
		fmt.Sprint("need ", 1<<30, " rows of "):  nBitsCase{rows: 1 << 30, depth: 1 << 30, bits: 4, blockLen: 32}.node(plain),
		"the scales have shape [2 1], and need":  nBitsCase{rows: 2, depth: 32, bits: 4, blockLen: 16}.node(plain),
		"the zero points have shape [2 1 16]":    good.node(plain + " b"),
		"the weights are of f32":                 good.node("y = com.microsoft.MatMulNBits x scales scales"),
		"g_idx has the value 1, and there are 1": good.node(plain + " _ groups"),
		"it lacks the attribute K":               node(plain),
		"weight_prepacked 1 of MatMulNBits":      node(plain, attribute("K", 32), attribute("N", 2), attribute("block_size", 32), attribute("weight_prepacked", 1)),
	} {
		file := model(21, inputs("x"), outputs("y"), weight("b", weights["b"]), weight("scales", weights["scales"]), weight("groups", longs(0, 1)), n)
		_, err := onnx.Load(t.Context(), dev, bytes.NewReader(file), onnx.Options{})
		wantError(t, err, want)
	}
	if live := dev.Memory().Live; live != 0 {
		t.Errorf("the failed loads hold %d bytes", live)
	}
}
