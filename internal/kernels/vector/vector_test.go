package vector

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/testing/fenced"
)

// A column is elements of one dtype.
type column struct {
	dtype dtype.DType
	bytes []byte
}

func newColumn(d dtype.DType, n int) column { return column{d, make([]byte, n*d.Size())} }

func (c column) len() int                { return len(c.bytes) / c.dtype.Size() }
func (c column) at(i int) []byte         { return c.bytes[i*c.dtype.Size():][:c.dtype.Size()] }
func (c column) float(i int) float64     { return element.Get(c.dtype, c.at(i)) }
func (c column) pointer() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(c.bytes)) }

func (c column) int(i int) int64 {
	if c.dtype == dtype.Bool {
		return int64(min(c.bytes[i], 1))
	}
	return element.Int(c.dtype, c.at(i))
}

func (c column) show(i int) any {
	if c.dtype.IsFloat() {
		return c.float(i)
	}
	return c.int(i)
}

func (c *column) addFloat(v float64) {
	c.bytes = append(c.bytes, make([]byte, c.dtype.Size())...)
	element.Put(c.dtype, c.at(c.len()-1), v)
}

func (c *column) addInt(v int64) {
	for i := range c.dtype.Size() {
		c.bytes = append(c.bytes, byte(v>>(8*i)))
	}
}

// edges returns the values of a dtype at which some function or cast changes its ways.
func edges(d dtype.DType) column {
	c := column{dtype: d}
	if !d.IsFloat() {
		for _, v := range []int64{0, 2, 5, 8, 31, 64, 1 << 7, 1 << 8, 1 << 24, 1 << 31, 1 << 32, 1 << 53, 1<<60 + 1<<36, 1<<60 + 3<<36, math.MinInt64} {
			for _, near := range []int64{v - 1, v, v + 1} {
				c.addInt(near)
				c.addInt(-near)
			}
		}
		return c
	}
	for _, v := range []float64{
		0, 5e-324, 0x1p-1022, 1e-45, 0x1p-134, 0x1p-126, 1e-20, 0x1p-25, 0x1p-17, 0x1p-10, 0.1, 0.3, 0.5, 1, 1 + 0x1p-23, 1 + 0x1p-11 + 0x1p-40,
		1.5, 2, 2.5, 3, 10, 88.8, 89.4, 127, 128.5, 255.5, 256, 464, 465, 709.7, 710.4, 61440, 65520, 1<<24 - 1, 1<<31 - 128, 1<<31 - 0.5,
		1 << 31, 1<<32 - 256, 1 << 32, 1<<53 - 1, 1<<63 - 1024, 1 << 63, math.MaxFloat32, math.MaxFloat64, math.Inf(1), math.NaN(),
	} {
		c.addFloat(v)
		c.addFloat(math.Copysign(v, -1))
	}
	return c
}

// arguments returns every pair of edges, and then random values of all sizes.
func arguments(d dtype.DType, arity int) (a, b column) {
	e, r := edges(d), rand.New(rand.NewPCG(1, 2))
	a, b = column{dtype: d}, column{dtype: d}
	for i := range e.len() {
		for j := range 1 + (arity-1)*(e.len()-1) {
			a.bytes, b.bytes = append(a.bytes, e.at(i)...), append(b.bytes, e.at(j)...)
		}
	}
	for i := range randomArguments {
		for _, c := range []*column{&a, &b} {
			if reach := []float64{0, 0.01, 1, 1, 3, 30, 800, 1e5}[r.IntN(8)]; reach > 0 && d.IsFloat() {
				c.addFloat(reach * (2*r.Float64() - 1))
			} else {
				c.addInt(int64(r.Uint64()) >> (i % 2 * r.IntN(64)))
			}
		}
	}
	return a, b
}

const randomArguments = 4000

// A bound is the error allowed to a function, in ulps, and the reference where
// package math is not accurate enough to be one.
type bound struct {
	ulps float64
	want func(a, b float64) float64
}

var bounds = map[ir.Func]bound{
	ir.Rsqrt: {ulps: 1.5}, ir.Log1p: {ulps: 2.5}, ir.Tan: {ulps: 4}, ir.Atan: {ulps: 2.5}, ir.Atan2: {ulps: 3},
	ir.Expm1: {2.5, func(x, _ float64) float64 { return nearOverflow(x, math.Expm1, 1) }},
	ir.Sinh:  {3, func(x, _ float64) float64 { return math.Copysign(nearOverflow(math.Abs(x), math.Sinh, 0.5), x) }},
	ir.Cosh:  {3, func(x, _ float64) float64 { return nearOverflow(math.Abs(x), math.Cosh, 0.5) }},
	ir.Asin:  {3, func(x, _ float64) float64 { return math.Atan2(x, math.Sqrt((1-x)*(1+x))) }},
	ir.Acos:  {2.5, func(x, _ float64) float64 { return math.Atan2(math.Sqrt((1-x)*(1+x)), x) }},
	ir.Pow:   {1, nil},
}

// nearOverflow returns f(x), which for a large x is scale·eˣ. Package math overflows early.
func nearOverflow(x float64, f func(float64) float64, scale float64) float64 {
	if x > 700 {
		return math.Exp(x-2) * (scale * math.E * math.E)
	}
	return f(x)
}

// ulpsApart returns 0 for equal values and for NaNs, and infinity for unlike signs.
func ulpsApart(d dtype.DType, got, want float64) float64 {
	precision, leastNormal, rounded := 53, 0x1p-1022, want
	if d == dtype.F32 {
		precision, leastNormal, rounded = 24, 0x1p-126, float64(float32(want))
	}
	switch {
	case math.Float64bits(got) == math.Float64bits(rounded), math.IsNaN(got) && math.IsNaN(want):
		return 0
	case math.Signbit(got) != math.Signbit(want), math.IsNaN(got - want):
		return math.Inf(1)
	}
	_, exponent := math.Frexp(max(math.Abs(want), leastNormal))
	return math.Abs(got-want) / math.Ldexp(1, exponent-precision)
}

func resultType(f function) dtype.DType {
	if f.Row().Result != 0 {
		return f.Row().Result
	}
	return f.dtype
}

func TestFunctionsAgreeWithTheTable(t *testing.T) {
	for f := range functions {
		if f.Func == ir.Random { // package cpu has its twin
			continue
		}
		a, b := arguments(f.dtype, f.Row().Arity)
		got := newColumn(resultType(f), a.len())
		Function(f.Func, f.dtype)(got.pointer(), a.pointer(), b.pointer(), nil, a.len())
		for i := range a.len() {
			if want, ok := check(f, a, b, got, i); !ok {
				t.Errorf("%v(%v, %v) of %v = %v, want %v", f.Func, a.show(i), b.show(i), f.dtype, got.show(i), want)
				break
			}
		}
	}
}

func check(f function, a, b, got column, i int) (want any, ok bool) {
	if !f.dtype.IsFloat() {
		if f.Func == ir.Index && (b.int(i) < 0 || b.int(i) > math.MaxInt32) { // no axis has such a size
			return nil, true
		}
		n, expected := f.Row().Int(a.int(i), b.int(i)), column{dtype: got.dtype}
		if got.dtype == dtype.Bool {
			n &= 1
		}
		expected.addInt(n)
		return n, bytes.Equal(got.at(i), expected.bytes)
	}
	x, y, bound := a.float(i), b.float(i), bounds[f.Func]
	exact := f.Row().Float(x, y)
	switch {
	case got.dtype == dtype.Bool:
		return exact, float64(got.bytes[i]) == exact
	case got.dtype.Size() == 2: // it is computed in float32
		rounded := column{dtype: got.dtype}
		rounded.addFloat(float64(float32(exact)))
		return rounded.float(0), ulpsApart(dtype.F64, got.float(i), rounded.float(0)) == 0
	case bound.want != nil:
		exact = bound.want(x, y)
	case f == function{ir.Pow, dtype.F64} && x != 0 && x != 1 && math.Abs(math.Log(math.Abs(exact))) < 750:
		bound.ulps += min(math.Abs(y), 1e12) + 750 // math.Pow's error grows so; TestPowerIsAccurate is strict
	}
	if f.dtype == dtype.F64 && bound.ulps > 0 {
		bound.ulps += 2 // the reference is no better than the kernel
	}
	return exact, ulpsApart(f.dtype, got.float(i), exact) <= bound.ulps
}

// TestPowerIsAccurate takes powers that are multiples of ½, which package big can
// work out. Those that a float64 holds must be exact.
func TestPowerIsAccurate(t *testing.T) {
	pow := Function(ir.Pow, dtype.F64)
	if pow == nil {
		t.Skip("no vector kernels")
	}
	r := rand.New(rand.NewPCG(3, 4))
	for i := range randomArguments {
		base := []float64{float64(2 + r.IntN(100)), 0.5 + r.Float64(), math.Exp(20 * r.NormFloat64())}[i%3]
		halves := int(min(1400/math.Abs(math.Log(base)), 1e5) * r.Float64())
		if i%6 == 0 {
			halves = r.IntN(20)
		}
		exact, square := big.NewFloat(1).SetPrec(200), big.NewFloat(base).SetPrec(200)
		for n := halves; n > 0; n /= 2 {
			if n%2 == 1 {
				exact.Mul(exact, square)
			}
			square.Mul(square, square)
		}
		want, accuracy := exact.Sqrt(exact).Float64()
		got, power := 0.0, float64(halves)/2
		pow(unsafe.Pointer(&got), unsafe.Pointer(&base), unsafe.Pointer(&power), nil, 1)
		if apart := ulpsApart(dtype.F64, got, want); apart > 1 || apart > 0 && accuracy == big.Exact {
			t.Fatalf("pow(%v, %v) = %v, want %v", base, power, got, want)
		}
	}
}

func TestCasts(t *testing.T) {
	for c := range casts {
		a, _ := arguments(c.from, 1)
		got := newColumn(c.to, a.len())
		Cast(c.from, c.to)(got.pointer(), a.pointer(), nil, nil, a.len())
		for i := range a.len() {
			want := castOne(a, i, c.to)
			if !bytes.Equal(got.at(i), want.bytes) && (c.to.Size() < 4 || !math.IsNaN(got.float(i)) || !math.IsNaN(want.float(0))) {
				t.Errorf("%v %v became %v %v, want %v", c.from, a.show(i), c.to, got.show(i), want.show(0))
				break
			}
		}
	}
}

func castOne(a column, i int, to dtype.DType) column {
	want := column{dtype: to}
	switch {
	case to == dtype.Bool:
		want.addInt(int64(ir.NotEqual.Row().Float(a.float(i), 0)))
	case a.dtype.IsFloat() && to.IsInteger():
		want.addInt(saturate(a.float(i), to))
	case a.dtype.IsFloat():
		want.addFloat(a.float(i))
	case to == dtype.F32:
		rounded, _ := new(big.Float).SetInt64(a.int(i)).Float32()
		want.addFloat(float64(rounded))
	case to == dtype.F64:
		want.addFloat(float64(a.int(i)))
	default:
		want.addInt(a.int(i))
	}
	return want
}

func saturate(v float64, to dtype.DType) int64 {
	limits := map[dtype.DType][2]int64{
		dtype.I8: {math.MinInt8, math.MaxInt8}, dtype.I32: {math.MinInt32, math.MaxInt32}, dtype.I64: {math.MinInt64, math.MaxInt64},
		dtype.U8: {0, math.MaxUint8}, dtype.U32: {0, math.MaxUint32},
	}[to]
	if math.IsNaN(v) {
		return 0
	}
	whole, _ := big.NewFloat(v).Int64()
	return min(max(whole, limits[0]), limits[1])
}

func TestWhere(t *testing.T) {
	const n = 200
	condition, _ := arguments(dtype.Bool, 1)
	for _, d := range []dtype.DType{dtype.I8, dtype.F16, dtype.F32, dtype.I64} {
		where := Where(d.Size())
		if where == nil {
			t.Skip("no vector kernels")
		}
		a, b := arguments(d, 1)
		got := newColumn(d, n)
		where(got.pointer(), condition.pointer(), a.pointer(), b.pointer(), n)
		for i := range n {
			if want := []column{b, a}[condition.int(i)]; !bytes.Equal(got.at(i), want.at(i)) {
				t.Fatalf("element %d of %v is %v, want %v", i, d, got.show(i), want.show(i))
			}
		}
	}
}

func TestClamp(t *testing.T) {
	for d := range clamps {
		x, lo := arguments(d, 2)
		n := x.len() - 7
		hi := column{d, x.bytes[7*d.Size():]}
		got := newColumn(d, n)
		Clamp(d)(got.pointer(), x.pointer(), lo.pointer(), hi.pointer(), n)
		for i := range n {
			ok := ulpsApart(dtype.F64, got.float(i), min(max(x.float(i), lo.float(i)), hi.float(i))) == 0
			if d.IsInteger() {
				ok = got.int(i) == min(max(x.int(i), lo.int(i)), hi.int(i))
			}
			if !ok {
				t.Fatalf("%v of %v between %v and %v became %v", x.show(i), d, lo.show(i), hi.show(i), got.show(i))
			}
		}
	}
}

// longest covers every combination of a kernel's loops and its tail.
const longest = 170

func TestFolds(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	powerOfTwo := func() float64 { return math.Ldexp(float64(1-2*r.IntN(2)), r.IntN(3)-1) }
	testFolds(t, r.Uint32)
	testFolds(t, func() int32 { return int32(r.Uint32()) })
	testFolds(t, func() int64 { return int64(r.Uint64()) })
	testFolds(t, func() int8 { return int8(r.NormFloat64() * 30) }) // whose extremes are seldom tied
	testFolds(t, func() uint8 { return uint8(128 + int(r.NormFloat64()*30)) })
	testFolds(t, powerOfTwo)
	testFolds(t, func() float32 { return float32(powerOfTwo()) })
}

func TestLongProductDoesNotDrift(t *testing.T) {
	fold := Fold[float32](ir.Mul)
	if fold == nil {
		t.Skip("no vector kernels")
	}
	r, a, want := rand.New(rand.NewPCG(9, 10)), make([]float32, 5003), 1.0
	for i := range a {
		a[i] = float32(0.999 + 0.002*r.Float64())
		want *= float64(a[i])
	}
	if got := float64(fold(a)); ulpsApart(dtype.F32, got, want) > 1 {
		t.Errorf("the product is %v, want %v", got, want)
	}
}

func testFolds[T int8 | uint8 | int32 | uint32 | int64 | float32 | float64](t *testing.T, random func() T) {
	memory := fenced.Slice[T](t, longest/2)
	for f, combine := range map[ir.Func]func(a, b T) T{
		ir.Add: func(a, b T) T { return a + b }, ir.Min: func(a, b T) T { return min(a, b) },
		ir.Mul: func(a, b T) T { return a * b }, ir.Max: func(a, b T) T { return max(a, b) },
	} {
		for n, fold := 1, Fold[T](f); n < len(memory) && fold != nil; n++ {
			a, want := fenced.End(memory, n, true), random()
			a[0] = want
			for i := 1; i < n; i++ {
				a[i] = random()
				want = combine(want, a[i])
			}
			if got := fold(a); got != want {
				t.Fatalf("%v of %d of %T = %v, want %v", f, n, got, got, want)
			}
		}
	}
}

// atEnd copies data against the fence that follows memory.
func atEnd(memory, data []byte) unsafe.Pointer {
	end := fenced.End(memory, len(data), true)
	copy(end, data)
	return unsafe.Pointer(&end[0])
}

// TestEveryLength runs each loop on the last few of its arguments, against fences,
// and in place where it can.
func TestEveryLength(t *testing.T) {
	var memory [4][]byte
	for i := range memory {
		memory[i] = fenced.Slice[byte](t, 8*longest)
	}
	data := map[dtype.DType]column{}
	try := func(name string, loop Loop, result dtype.DType, args ...dtype.DType) {
		var want []byte
		for n := longest; n > 0; n-- {
			var p [3]unsafe.Pointer
			for i, d := range args {
				if _, ok := data[d]; !ok {
					data[d], _ = arguments(d, 1)
				}
				p[i] = atEnd(memory[i], data[d].bytes[(longest-n+7*i)*d.Size():][:n*d.Size()])
			}
			dst := atEnd(memory[3], make([]byte, n*result.Size()))
			if last := len(args) - 1; n%2 == 1 && args[last].Size() == result.Size() {
				dst = p[last]
			}
			loop(dst, p[0], p[1], p[2], n)
			if got := bytesAt(dst, 0, n*result.Size()); want == nil {
				want = bytes.Clone(got)
			} else if !bytes.HasSuffix(want, got) {
				t.Fatalf("%s differs on the last %d elements", name, n)
			}
		}
	}
	for f := range functions {
		try(fmt.Sprint(f.Func, " of ", f.dtype), Function(f.Func, f.dtype), resultType(f), []dtype.DType{f.dtype, f.dtype, f.dtype}[:f.Row().Arity]...)
	}
	for c := range casts {
		try(fmt.Sprint(c.from, " to ", c.to), Cast(c.from, c.to), c.to, c.from)
	}
	for d := range clamps {
		try(fmt.Sprint("clamp of ", d), Clamp(d), d, d, d, d)
	}
	for size := range selects {
		d := map[int]dtype.DType{1: dtype.I8, 2: dtype.F16, 4: dtype.I32, 8: dtype.I64}[size]
		try(fmt.Sprint("where of ", d), Where(size), d, dtype.Bool, d, d)
	}
}
