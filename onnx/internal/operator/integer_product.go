package operator

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A factor is 8-bit integers in the signed form that the kernels take, and their zero point.
type factor struct {
	values *Tensor // i8
	zero   *Tensor // i32

	// These are known only of weights that [PrepareWeights] has seen.
	symmetric bool    // whether the zero point is 0
	sums      *Tensor // see columnSums
}

// factor returns an input of either sign with its optional zero point, which is another input.
func (c *call) factor(i, zeroPoint int) factor {
	f := factor{values: c.in(i), zero: c.Zeros(dtype.I32)}
	if c.has(zeroPoint) {
		f.zero = c.as(c.in(zeroPoint), dtype.I32)
	}
	switch dt := f.values.DType(); dt {
	case dtype.I8:
	case dtype.U8:
		f.values, f.zero = c.Cast(c.Xor(f.values, c.Scalar(128)), dtype.I8), c.plus(f.zero, -128)
	default:
		refuse(tensor.ErrUnsupported, "a factor of %v is not supported, only of i8 or u8", dt)
	}
	if f.zero.Len() == 1 {
		f.zero = c.reshape(f.zero)
	}
	return f
}

// columnSums returns the sums of the columns of b − its zero point.
func (c *call) columnSums(b factor) *Tensor {
	if b.sums != nil {
		return b.sums
	}
	return c.Sub(c.Sum(b.values, -2, ops.KeepDims), c.times(b.zero, float64(b.values.Dim(-2))))
}

// WeightInputs says which inputs of a product are its right factor and the zero point of
// that. Sums lies past ONNX's own inputs, and is given only along with [PrepareWeights].
type WeightInputs struct{ Weights, Zero, Sums int }

// IntegerProducts lists the operators whose weights can be prepared.
var IntegerProducts = map[string]WeightInputs{
	"MatMulInteger":      {Weights: 1, Zero: 3, Sums: 4},
	"FusedIntegerMatMul": {Weights: 1, Zero: 3, Sums: 4},
	"QLinearMatMul":      {Weights: 3, Zero: 5, Sums: 8},
}

// PrepareWeights returns the kernel that turns a matrix of weights and its optional zero point
// into the three [WeightInputs]. The weights come out signed, so that a program can pack them
// once. A zero point that is all 0 comes out as an array, so that a product can see that.
func PrepareWeights() *Kernel {
	return &Kernel{Outputs: 3, Traits: Eager | Cheap | NoBroadcast, function: func(c *call) *Tensor {
		b := c.factor(0, 1)
		c.set(2, c.columnSums(b))
		c.set(1, b.zero)
		if zeros, _ := c.download(c.outputs[1]).Ints(); !slices.ContainsFunc(zeros, func(zero int) bool { return zero != 0 }) {
			c.outputs[1] = arrayOf([]int32{0})
		}
		return b.values
	}}
}

// weights returns the right factor of one of the [IntegerProducts].
func (c *call) weights(operator string) factor {
	inputs := IntegerProducts[operator]
	b := c.factor(inputs.Weights, inputs.Zero)
	if b.sums = c.optional(inputs.Sums); b.sums != nil {
		zero, isKnown := c.value(inputs.Zero).Number()
		b.symmetric = isKnown && zero == 0
	}
	return b
}

// multiply returns (a − its zero point)·(b − its zero point) in i32, for matrices whose zero points
// broadcast to them. The zero points enter through the sums of a's rows and of b's columns.
func (c *call) multiply(a, b factor) *Tensor {
	sums := c.Sub(c.MatMul(a.values, b.values), c.Mul(a.zero, c.columnSums(b)))
	if b.symmetric {
		return valid(sums)
	}
	return valid(c.Sub(sums, c.Mul(c.Sum(a.values, -1, ops.KeepDims), b.zero)))
}

// perRow returns a parameter of the left factor, which if it is a vector has an element for each row.
func perRow(parameter *Tensor) *Tensor {
	if parameter.Rank() == 1 {
		return parameter.Unsqueeze(1)
	}
	return parameter
}

// integerMatMul is multiply with NumPy's rules for vectors.
func (c *call) integerMatMul(a, b factor, finish func(sums *Tensor) *Tensor) *Tensor {
	var lacking []int
	if a.zero = perRow(a.zero); a.values.Rank() == 1 {
		a.values, lacking = a.values.Unsqueeze(0), append(lacking, -2)
	}
	if b.values.Rank() == 1 {
		b.values, lacking = b.values.Unsqueeze(1), append(lacking, -1)
	}
	y := finish(c.multiply(a, b))
	if len(lacking) > 0 {
		return y.Squeeze(lacking...)
	}
	return y
}

func matMulInteger(c *call) *Tensor {
	return c.integerMatMul(c.factor(0, 2), c.weights("MatMulInteger"), func(sums *Tensor) *Tensor { return sums })
}

// DequantizedMatMul returns the kernel of a MatMulInteger whose sums are then scaled. The
// scales of its two factors follow its other inputs.
func DequantizedMatMul() *Kernel {
	return &Kernel{Outputs: 1, function: func(c *call) *Tensor {
		scale := c.Mul(c.reshape(c.in(5)), c.in(6))
		return c.integerMatMul(c.factor(0, 2), c.weights("FusedIntegerMatMul"), func(sums *Tensor) *Tensor {
			return c.Mul(c.Cast(sums, dtype.F32), scale)
		})
	}}
}

// requantize gives the result of a QLinear operator, from its sums and the product of its factors' scales.
func (c *call) requantize(sums, scale *Tensor) *Tensor {
	const outputScale, outputZero = 6, 7
	multiplier := c.Div(scale, c.reshape(c.wide(c.in(outputScale))))
	return c.quantize(c.Mul(c.Cast(sums, dtype.F32), multiplier), c.reshape(c.in(outputZero)), c.dtype(outputZero), true)
}

func qLinearMatMul(c *call) *Tensor {
	scale := c.Mul(perRow(c.wide(c.in(1))), c.wide(c.in(4)))
	return c.integerMatMul(c.factor(0, 2), c.weights("QLinearMatMul"), func(sums *Tensor) *Tensor { return c.requantize(sums, scale) })
}

// convolveIntegers copies the windows of x into columns, and multiplies each group's filters by those.
func (c *call) convolveIntegers(x, filters factor, attributes *windowAttributes, groups int) *Tensor {
	need(filters.values.Rank() > 2, "filters of shape %v have no window", filters.values.Shape())
	w := attributes.over(x.values, filters.values.Shape()[2:])
	images, channels, outputs := x.values.Dim(0), x.values.Dim(1), filters.values.Dim(0)
	need(channels == groups*filters.values.Dim(1) && outputs%groups == 0 && x.zero.Len() == 1,
		"images of shape %v, with one zero point, do not fit filters of shape %v in %d groups", x.values.Shape(), filters.values.Shape(), groups)
	// The padding stands for 0, and so holds the zero point.
	isPixel := c.unfold(c.Ones(dtype.Bool, slices.Concat([]int{1, 1}, x.values.Shape()[2:])...), w, 0, nil)
	windows := valid(c.Where(isPixel, c.unfold(x.values, w, 0, nil), c.Cast(x.zero, dtype.I8)))
	steps, depth := windows.Shape()[2:2+len(w)], intmath.Product(filters.values.Shape()[1:])
	tapsFirst := slices.Concat([]int{0, 1}, span(2+len(w), 2+2*len(w)), span(2, 2+len(w)))
	x.values = c.reshape(windows.Permute(tapsFirst...), images, groups, depth, intmath.Product(steps))
	if filters.values = c.reshape(filters.values, groups, outputs/groups, depth); filters.zero.Rank() > 0 {
		filters.zero = c.reshape(filters.zero, groups, outputs/groups, 1)
	}
	return c.reshape(c.multiply(filters, x), slices.Concat([]int{images, outputs}, steps)...)
}

func convInteger(n *node) function {
	attributes, groups := n.window(), n.positive("group", 1)
	return func(c *call) *Tensor { return c.convolveIntegers(c.factor(0, 2), c.factor(1, 3), &attributes, groups) }
}

func qLinearConv(n *node) function {
	attributes, groups := n.window(), n.positive("group", 1)
	return func(c *call) *Tensor {
		sums := c.convolveIntegers(c.factor(0, 2), c.factor(3, 5), &attributes, groups)
		perChannel := granularity{axis: 1}
		if c.has(8) {
			sums = c.Add(sums, perChannel.spread(c, c.in(8), sums))
		}
		return c.requantize(sums, c.Mul(c.reshape(c.wide(c.in(1))), perChannel.spread(c, c.wide(c.in(4)), sums)))
	}
}
