package onnx_test

import (
	"math"
	"slices"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/testenv"
)

const f64 = 11 // ONNX's number for the element type

// counting returns the floats from 0 up to but not including n.
func counting(n int) array { return pixels(n, func(i int) int { return i }) }

// pixels returns what a nearest resize makes of counting, given the pixel that each result takes.
func pixels(n int, pixel func(i int) int) array {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(pixel(i))
	}
	return floats(values...)
}

func TestNearestResizesTakeTheRightPixel(t *testing.T) {
	resize := func(line string, factors array, attributes ...part) []part {
		attributes = append(attributes, attribute("coordinate_transformation_mode", "asymmetric"), attribute("nearest_mode", "floor"))
		return []part{weight("s", factors), node(line, attributes...)}
	}
	runExamples(t, []example{
		{"opset 10 rounds up where it shrinks", 10, []part{weight("s", floats(1.5, .6)), node("y = Resize x s")},
			arrays{"x": counting(8).in(2, 4)}, floats(0, 2, 0, 2, 4, 6).in(3, 2)},
		{"sizes", 13, resize("y = Resize x _ _ s", longs(33)), arrays{"x": counting(30)}, pixels(33, func(i int) int { return i * 30 / 33 })},
		{"a scale that f32 rounds up", 13, resize("y = Resize x _ s", floats(.2)), arrays{"x": counting(15)}, floats(0, 5, 10)},
		{"a scale that f64 rounds up too", 13, resize("y = Resize x _ s", floats(1.1)), arrays{"x": counting(40)},
			pixels(44, func(i int) int { return i * 10 / 11 })},
		{"to nothing", 13, resize("y = Resize x _ _ s", longs(0)), arrays{"x": counting(3)}, floats()},
		{"antialias", 18, resize("y = Resize x _ s", floats(.5), attribute("antialias", 1)), arrays{"x": counting(4)}, floats(0, 2)},
	})
}

// TestRareFormsOfOperators covers forms that the standard allows and that its node tests lack.
func TestRareFormsOfOperators(t *testing.T) {
	scatter := func(reduction string) []part {
		return []part{weight("i", longs(0, 0, 1)), weight("u", bools(1, 0, 0)), node("y = ScatterElements x i u", attribute("reduction", reduction))}
	}
	runExamples(t, []example{
		{"a loop's counter and condition as vectors", 15, []part{weight("n", longs(2)), node("y = Loop n _", body(
			input("i", i64, 1), input("go", boolean, 1), node("j = CastLike go i"), node("k = Concat i j", attribute("axis", 0)), outputs("go k"))),
		}, nil, longs(0, 1, 1, 1).in(2, 2)},
		{"Pad with a value from data", 13, []part{weight("p", longs(1, -1)), nodes("v = ReduceMax x", "y = Pad x p v")},
			arrays{"x": floats(1, 2, 3)}, floats(3, 1, 2)},
		{"Pad with the greatest int64", 13, []part{weight("p", longs(1, 0)), stored("v", i64, nil, number(7, math.MaxInt64)), node("y = Pad x p v")},
			arrays{"x": longs(1)}, longs(math.MaxInt64, 1)},
		{"a mask that broadcasts over the keys", 23, []part{weight("m", bools(1).in(1, 1)), weight("q", floats(0).in(1, 1, 1, 1)), node("y = Attention q x x m")},
			arrays{"x": floats(1, 3).in(1, 1, 2, 1)}, floats(2).in(1, 1, 1, 1)},
		{"AffineGrid of one row", 20, []part{weight("s", longs(1, 1, 1, 2)), node("y = AffineGrid x s", attribute("align_corners", 1))},
			arrays{"x": floats(1, 0, 0, 0, 1, 0).in(1, 2, 3)}, floats(-1, 0, 1, 0).in(1, 1, 2, 2)},
		{"Col2Im of int64", 18, []part{weight("image", longs(3)), weight("block", longs(2)), node("y = Col2Im x image block")},
			arrays{"x": longs(1, 2, 4, 8).in(1, 2, 2)}, longs(1, 6, 8).in(1, 1, 3)},
		{"IsInf as PyTorch exports it", 13, []part{node("wide = Cast x", attribute("to", f64)), node("y = IsInf wide")},
			arrays{"x": floats(math.Inf(-1), math.NaN(), math.MaxFloat32, math.Inf(1))}, bools(1, 0, 0, 1)},
		{"Erf of integers", 9, []part{node("y = Erf x")}, arrays{"x": longs(-9, 0, 1)}, longs(-1, 0, 0)},
		{"a sum of bools", 16, scatter("add"), arrays{"x": bools(0, 0, 1)}, bools(1, 0, 1)},
		{"a product of bools", 16, scatter("mul"), arrays{"x": bools(1, 1, 1)}, bools(0, 0, 1)},
	})
}

func TestNormsMixPrecisions(t *testing.T) {
	inDouble := []part{attribute("stash_type", f64), attribute("epsilon", 0.)}
	weights := slices.Concat(weight("w", floats(2, 3)), weight("b", floats(1, 1)))
	runExamples(t, []example{
		{"LayerNormalization", 17, []part{weights, node("y = LayerNormalization x w b", inDouble...)}, arrays{"x": floats(1, 3)}, floats(-1, 4)},
		{"RMSNormalization", 23, []part{weights, node("y = RMSNormalization x w", inDouble...)}, arrays{"x": floats(-5, 5)}, floats(-2, 3)},
		{"GroupNormalization", 21, []part{weights, node("y = GroupNormalization x w b", append(inDouble, attribute("num_groups", 1))...)},
			arrays{"x": floats(1, 3).in(1, 2)}, floats(-1, 4).in(1, 2)},
	})

	dev := testenv.CPU(t)
	mixed := example{opset: 15, parts: []part{weights, node("y = BatchNormalization x w b b b", attribute("epsilon", 0.))},
		given: arrays{"x": vector(dtype.F64, 2, 3).in(1, 2)}}
	wantOutputs(t, dev, load(t, dev, mixed.model()), mixed.given, arrays{"y": vector(dtype.F64, 3, 7).in(1, 2)})
}

func TestLargeOddExponentKeepsTheSign(t *testing.T) {
	const odd = 1<<24 + 1
	runExamples(t, []example{
		{"as an input", 15, []part{node("y = Pow x e")}, arrays{"x": floats(-1, -1, 1), "e": longs(odd, odd+1, odd)}, floats(-1, 1, 1)},
		{"as a constant", 15, []part{weight("e", longs(odd)), node("y = Pow x e")}, arrays{"x": floats(-1)}, floats(-1)},
	})
}
