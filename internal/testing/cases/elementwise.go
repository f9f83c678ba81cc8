package cases

import (
	"math"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

var unaryOps = []struct {
	name   string
	op     func(*ops.Scope, *tensor.Tensor) *tensor.Tensor
	ref    func(*reference.Array) *reference.Array
	dtypes []dtype.DType
}{
	{"Neg", (*ops.Scope).Neg, reference.Neg.Of, numbers},
	{"Abs", (*ops.Scope).Abs, reference.Abs.Of, numbers},
	{"Sign", (*ops.Scope).Sign, reference.Sign.Of, numbers},
	{"Floor", (*ops.Scope).Floor, reference.Floor.Of, numbers},
	{"Ceil", (*ops.Scope).Ceil, reference.Ceil.Of, numbers},
	{"Round", (*ops.Scope).Round, reference.RoundEven.Of, numbers},
	{"Trunc", (*ops.Scope).Trunc, reference.Trunc.Of, numbers},
	{"Sqrt", (*ops.Scope).Sqrt, reference.Sqrt.Of, floats},
	{"Rsqrt", (*ops.Scope).Rsqrt, reference.Rsqrt.Of, floats},
	{"Exp", (*ops.Scope).Exp, reference.Exp.Of, floats},
	{"Expm1", (*ops.Scope).Expm1, reference.Expm1.Of, floats},
	{"Log", (*ops.Scope).Log, reference.Log.Of, floats},
	{"Log1p", (*ops.Scope).Log1p, reference.Log1p.Of, floats},
	{"Sin", (*ops.Scope).Sin, reference.Sin.Of, floats},
	{"Cos", (*ops.Scope).Cos, reference.Cos.Of, floats},
	{"Tan", (*ops.Scope).Tan, reference.Tan.Of, floats},
	{"Asin", (*ops.Scope).Asin, reference.Asin.Of, floats},
	{"Acos", (*ops.Scope).Acos, reference.Acos.Of, floats},
	{"Atan", (*ops.Scope).Atan, reference.Atan.Of, floats},
	{"Sinh", (*ops.Scope).Sinh, reference.Sinh.Of, floats},
	{"Cosh", (*ops.Scope).Cosh, reference.Cosh.Of, floats},
	{"Tanh", (*ops.Scope).Tanh, reference.Tanh.Of, floats},
	{"Erf", (*ops.Scope).Erf, reference.Erf.Of, floats},
	{"IsNaN", (*ops.Scope).IsNaN, reference.IsNaN.Of, floats},
	{"IsInf", (*ops.Scope).IsInf, reference.IsInf.Of, floats},
	{"Not", (*ops.Scope).Not, reference.Not, bits},
	{"ReLU", (*ops.Scope).ReLU, reference.ReLU.Of, numbers},
	{"GELU", (*ops.Scope).GELU, reference.GELU.Of, floats},
	{"GELUTanh", (*ops.Scope).GELUTanh, reference.GELUTanh.Of, floats},
	{"SiLU", (*ops.Scope).SiLU, reference.SiLU.Of, floats},
	{"Sigmoid", (*ops.Scope).Sigmoid, reference.Sigmoid.Of, floats},
	{"LeakyReLU", func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return s.LeakyReLU(x, 0.125) }, reference.LeakyReLU(0.125).Of, floats},
	{"ELU", func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return s.ELU(x, 1.5) }, reference.ELU(1.5).Of, floats},
	{"CELU", func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return s.CELU(x, 2) }, reference.CELU(2).Of, floats},
	{"SELU", (*ops.Scope).SELU, reference.SELU.Of, floats},
	{"Softplus", (*ops.Scope).Softplus, reference.Softplus.Of, floats},
	{"Softsign", (*ops.Scope).Softsign, reference.Softsign.Of, floats},
	{"Mish", (*ops.Scope).Mish, reference.Mish.Of, floats},
	{"HardSigmoid", (*ops.Scope).HardSigmoid, reference.HardSigmoid.Of, floats},
	{"HardSwish", (*ops.Scope).HardSwish, reference.HardSwish.Of, floats},
	{"LogSigmoid", (*ops.Scope).LogSigmoid, reference.LogSigmoid.Of, floats},
	{"Asinh", (*ops.Scope).Asinh, reference.Asinh.Of, floats},
	{"Acosh", (*ops.Scope).Acosh, reference.Acosh.Of, floats},
	{"Atanh", (*ops.Scope).Atanh, reference.Atanh.Of, floats},
}

var binaryOps = []struct {
	name   string
	op     func(s *ops.Scope, a, b *tensor.Tensor) *tensor.Tensor
	ref    reference.Binary
	dtypes []dtype.DType
}{
	{"Add", (*ops.Scope).Add, reference.Add, numbers},
	{"Sub", (*ops.Scope).Sub, reference.Sub, numbers},
	{"Mul", (*ops.Scope).Mul, reference.Mul, numbers},
	{"Div", (*ops.Scope).Div, reference.Div, numbers},
	{"Rem", (*ops.Scope).Rem, reference.Rem, numbers},
	{"FloorDiv", (*ops.Scope).FloorDiv, reference.FloorDiv, numbers},
	{"Mod", (*ops.Scope).Mod, reference.Mod, numbers},
	{"Pow", (*ops.Scope).Pow, reference.Pow, numbers},
	{"Atan2", (*ops.Scope).Atan2, reference.Atan2, floats},
	{"Minimum", (*ops.Scope).Minimum, reference.Minimum, allDTypes},
	{"Maximum", (*ops.Scope).Maximum, reference.Maximum, allDTypes},
	{"Equal", (*ops.Scope).Equal, reference.Equal, allDTypes},
	{"NotEqual", (*ops.Scope).NotEqual, reference.NotEqual, allDTypes},
	{"Less", (*ops.Scope).Less, reference.Less, allDTypes},
	{"LessEqual", (*ops.Scope).LessEqual, reference.LessEqual, allDTypes},
	{"Greater", (*ops.Scope).Greater, reference.Greater, allDTypes},
	{"GreaterEqual", (*ops.Scope).GreaterEqual, reference.GreaterEqual, allDTypes},
	{"And", (*ops.Scope).And, reference.And, bits},
	{"Or", (*ops.Scope).Or, reference.Or, bits},
	{"Xor", (*ops.Scope).Xor, reference.Xor, bits},
	{"ShiftLeft", (*ops.Scope).ShiftLeft, reference.ShiftLeft, integers},
	{"ShiftRight", (*ops.Scope).ShiftRight, reference.ShiftRight, integers},
}

// usualLayout sends the 4-byte and 8-byte floats down the vector kernels, which
// are written one for each function. The other types share their loads and
// stores between functions, so a mix of layouts covers more.
func usualLayout(dt dtype.DType) layout {
	if dt == dtype.F32 || dt == dtype.F64 {
		return dense
	}
	return anyhow
}

func unaryCases(t *table) {
	for _, u := range unaryOps {
		for _, dt := range u.dtypes {
			t.add(name(u.name, dt), func(c *check) {
				x := c.edgy(usualLayout(dt), dt, 23, 47)
				c.want(u.ref(x.ref)).from(u.op(c.s, x.dev))
			})
		}
	}
	for _, l := range layouts {
		t.add(name("Exp", l), func(c *check) {
			x := c.random(l, dtype.F32, 3, 61, 132)
			c.want(reference.Exp.Of(x.ref)).from(c.s.Exp(x.dev))
		})
	}
}

// binaryCases pairs each edge of a dtype with each other.
func binaryCases(t *table) {
	for _, b := range binaryOps {
		for _, dt := range b.dtypes {
			t.add(name(b.name, dt), func(c *check) {
				e := reference.Vector(dt, edges(dt)...)
				n := len(e.Data)
				x := c.input(usualLayout(dt), c.varied(dt, reference.RepeatInterleave(e, 0, n).Data, 29, 39))
				y := c.input(usualLayout(dt), c.varied(dt, reference.Repeat(e, n).Data, 29, 39))
				c.want(b.ref.Of(x.ref, y.ref)).from(b.op(c.s, x.dev, y.dev))
			})
		}
	}
}

func broadcastCases(t *table) {
	for _, shapes := range [][2][]int{
		{{}, {}},
		{{1}, {1, 1}},
		{{131}, {}},
		{{37, 64}, {64}},
		{{37, 64}, {37, 1}},
		{{67, 1}, {1, 259}},
		{{2, 5, 7, 12}, {5, 1, 1}},
		{{2, 1, 3, 1, 2, 1, 3, 1}, {1, 2, 1, 3, 1, 2, 1, 3}},
		{{3, 0, 2}, {1, 2}},
	} {
		t.add(name("Sub", "broadcast", shapes[0], shapes[1]), func(c *check) {
			a, b := c.random(dense, dtype.F32, shapes[0]...), c.random(dense, dtype.F32, shapes[1]...)
			c.want(reference.Sub.Of(a.ref, b.ref)).from(c.s.Sub(a.dev, b.dev))
			c.want(reference.Sub.Of(b.ref, a.ref)).from(c.s.Sub(b.dev, a.dev))
		})
	}
	for _, dt := range []dtype.DType{dtype.F32, dtype.F16, dtype.I8} {
		t.add(name("Add", dt, "every short length"), func(c *check) {
			for n := range 35 {
				a, b := c.random(dense, dt, n), c.random(dense, dt, n)
				c.want(reference.Add.Of(a.ref, b.ref)).from(c.s.Add(a.dev, b.dev))
			}
		})
		t.add(name("Scalar", dt), func(c *check) {
			x, three := c.edgy(dense, dt, 5, 13), reference.New(dt, nil, -3)
			c.want(reference.Div.Of(x.ref, three)).from(c.s.Div(x.dev, c.s.Scalar(-3)))
			c.want(reference.Sub.Of(three, x.ref)).from(c.s.Sub(c.s.Scalar(-3), x.dev))
			c.want(reference.Mul.Of(x.ref, three)).from(c.s.Mul(x.dev, c.s.Neg(c.s.Add(c.s.Scalar(2.5), c.s.Scalar(0.5)))))
		})
	}
	t.add("Pow/constant powers", func(c *check) {
		x := c.edgy(dense, dtype.F32, 9, 13)
		for _, p := range []float64{0, 1, 2, 3, -1, 0.5} {
			c.want(reference.Pow.Of(x.ref, reference.New(dtype.F32, nil, p))).from(c.s.Pow(x.dev, c.s.Scalar(p)))
		}
	})
}

func selectionCases(t *table) {
	for _, dt := range allDTypes {
		t.add(name("Where", dt), func(c *check) {
			condition, a, b := c.random(anyhow, dtype.Bool, 3, 11, 13), c.edgy(anyhow, dt, 11, 13), c.edgy(anyhow, dt, 3, 1, 13)
			c.want(reference.Where(condition.ref, a.ref, b.ref)).from(c.s.Where(condition.dev, a.dev, b.dev))
		})
	}
	for _, dt := range numbers {
		t.add(name("Clamp", dt), func(c *check) {
			x, lo, hi := c.edgy(anyhow, dt, 11, 13), c.random(anyhow, dt, 13), c.random(anyhow, dt, 11, 1)
			c.want(reference.Minimum.Of(reference.Maximum.Of(x.ref, lo.ref), hi.ref)).from(c.s.Clamp(x.dev, lo.dev, hi.dev))
		})
	}
}

var updateOps = []struct {
	name string
	op   func(s *ops.Scope, dst, src *tensor.Tensor) error
	ref  reference.Binary
}{
	{"AddAssign", (*ops.Scope).AddAssign, reference.Add},
	{"SubAssign", (*ops.Scope).SubAssign, reference.Sub},
	{"MulAssign", (*ops.Scope).MulAssign, reference.Mul},
	{"DivAssign", (*ops.Scope).DivAssign, reference.Div},
}

func assignCases(t *table) {
	// One dtype of each size, since a copy only moves bits.
	for _, dt := range []dtype.DType{dtype.F32, dtype.F16, dtype.I8, dtype.I64} {
		for _, l := range writableLayouts {
			t.add(name("Assign", dt, "to "+l), func(c *check) {
				c.everywhere = true
				dst, src := c.output(l, dt, 3, 19, 45), c.edgy(anyhow, dt, 19, 45)
				c.ok(c.s.Assign(dst.dev, src.dev))
				dst.becomes(src.ref.BroadcastTo(3, 19, 45))
			})
		}
	}
	for _, u := range updateOps {
		for _, dt := range []dtype.DType{dtype.F32, dtype.F64, dtype.BF16, dtype.I32, dtype.U8} {
			t.add(name(u.name, dt), func(c *check) {
				dst, src := c.destination(anyhow, c.ordinary(dt, 3, 19, 45)), c.random(anyhow, dt, 3, 1, 45)
				c.ok(u.op(c.s, dst.dev, src.dev))
				dst.becomes(u.ref.Of(dst.ref, src.ref))
			})
		}
	}
	overlapCases(t)
}

// overlapCases write one view of a buffer from another, which should act as if
// the source were read first.
func overlapCases(t *table) {
	const n, end = 3001, math.MaxInt
	for _, o := range []struct {
		name     string
		dst, src [3]int // start, stop and step
	}{
		{"forward", [3]int{1, end, 1}, [3]int{0, -1, 1}},
		{"backward", [3]int{0, -1, 1}, [3]int{1, end, 1}},
		{"mirrored", [3]int{0, end, 1}, [3]int{end, math.MinInt, -1}},
		{"interleaved", [3]int{1, end, 2}, [3]int{0, -1, 2}},
		{"apart", [3]int{0, n / 2, 1}, [3]int{n/2 + 1, end, 1}},
	} {
		for _, dt := range []dtype.DType{dtype.F32, dtype.I8} {
			t.add(name("SubAssign", dt, "overlap "+o.name), func(c *check) {
				x := c.destination(dense, c.ordinary(dt, n))
				dst, src := x.slice(0, o.dst[0], o.dst[1], o.dst[2]), x.slice(0, o.src[0], o.src[1], o.src[2])
				c.ok(c.s.SubAssign(dst.dev, src.dev))
				dst.becomes(reference.Sub.Of(dst.ref, src.ref))
			})
		}
	}
	t.add("Assign/own transpose", func(c *check) {
		x := c.destination(dense, c.ordinary(dtype.F32, 67, 67))
		c.ok(c.s.Assign(x.dev, x.dev.T()))
		x.becomes(x.ref.T())
	})
}
