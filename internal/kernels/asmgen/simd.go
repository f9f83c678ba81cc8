package main

import "math"

func simdTable(e element) string { return pick(e, "kernels32.", "kernels64.") }

// simdMappings writes the element-wise kernels and the reductions of package simd.
func simdMappings(u *unit) {
	for _, e := range []element{f32, f64} {
		for _, k := range mappings(e) {
			k.write(u, simdTable(e)+k.name, e)
		}
	}
}

// simdKernels writes the kernels of package simd.
func simdKernels(u *unit) {
	simdMappings(u)
	for _, e := range []element{f32, f64} {
		table := simdTable(e)
		writeTranspose(u, table+"transpose", e)
		writeThinTransposes(u, table, e)
		writeSearches(u, table, e)
		writeRowSums(u, table, "rowSums", e, false)
		writeRowSums(u, table, "rowSquares", e, true)
		writeEvens(u, table+"evens", e)
	}
	writeCopyRows(u, "copyRows", f32)
	for _, k := range []mapping{
		{name: "from", inputs: "a", from: f16, body: first},
		{name: "from", inputs: "a", from: bf16, body: first},
		{name: "from", inputs: "a", from: e4m3, body: unary(element.fromE4M3)},
		{name: "from", inputs: "a", from: e5m2, body: unary(element.fromE5M2)},
		{name: "from", inputs: "a", from: i8, body: first},
		{name: "from", inputs: "a", from: i8Pairs, body: first},
		{name: "zip", inputs: "a, b", from: i8, body: zipHalves},
		{name: "zip", inputs: "a, b", from: u16, body: zipFields},
		{name: "zip", inputs: "a, b, c, d", from: u8, body: zipFields},
		{name: "to", inputs: "a", to: f16, body: unary(element.plainNaN)},
		{name: "to", inputs: "a", to: bf16, body: unary(element.roundToBF16)},
	} {
		k.write(u, "convert."+k.name+k.from.suffix+k.to.suffix, f32)
	}
}

type body = func(element, ...*value) *value

func first(_ element, v ...*value) *value { return v[0] }

func unary(f func(element, *value) *value) body {
	return func(e element, v ...*value) *value { return f(e, v[0]) }
}

func direct(o op) body   { return func(_ element, v ...*value) *value { return o.of(v...) } }
func reversed(o op) body { return func(_ element, v ...*value) *value { return o.of(v[1], v[0]) } }

// mappings lists the element-wise kernels and the reductions, under their names
// in simd's table.
func mappings(e element) []mapping {
	var list []mapping
	for _, b := range []struct {
		name string
		op   op
	}{{"add", opAdd}, {"sub", opSub}, {"mul", opMul}, {"div", opDiv}, {"min", opMin}, {"max", opMax}} {
		list = append(list, mapping{name: b.name, inputs: "a, b", body: direct(b.op)})
		if b.op != opSub && b.op != opMin && b.op != opMax {
			list = append(list, mapping{name: b.name + "Scalar", inputs: "a", scalars: "s", body: direct(b.op)})
		}
	}
	function := func(name string, f func(element, *value) *value) mapping {
		return mapping{name: name, inputs: "a", body: unary(f)}
	}
	list = append(list,
		mapping{name: "scalarDiv", inputs: "a", scalars: "s", body: reversed(opDiv)},
		mapping{name: "addScaled", inputs: "a, b", scalars: "s", body: addScaled},
		mapping{name: "mulAdd", inputs: "a, b, c", body: direct(opMulAdd)},
		mapping{name: "normalize", inputs: "a", scalars: "s, t", body: normalize},
		mapping{name: "fill", scalars: "s", body: first},
		mapping{name: "sqrt", inputs: "a", body: direct(opSqrt)},
		function("neg", element.neg),
		function("abs", element.abs),
		function("relu", element.relu),
		function("exp", element.exp),
		function("log", element.log),
		function("tanh", element.tanh),
		function("sigmoid", element.sigmoid),
		function("silu", element.silu),
		function("geluTanh", element.geluTanh),
		function("sin", element.sin),
		function("cos", element.cos),
		mapping{name: "sum", inputs: "a", body: first, noDst: true, folds: true},
		mapping{name: "squaredDistance", inputs: "a", scalars: "s", body: squaredDistance, noDst: true, folds: true},
		mapping{name: "expSum", inputs: "a", scalars: "s", body: shiftedExp, folds: true},
		mapping{name: "maxOf", inputs: "a", body: first, noDst: true, folds: true, fold: opMax, identity: math.Inf(-1)},
		mapping{name: "minOf", inputs: "a", body: first, noDst: true, folds: true, fold: opMin, identity: math.Inf(1)},
	)
	return append(list, function("erf", pick(e, element.erf, erf64)), function("gelu", pick(e, element.gelu, gelu64)),
		function("geluSlope", pick(e, element.geluSlope, geluSlope64)))
}

func addScaled(_ element, v ...*value) *value  { return mulAdd(v[1], v[2], v[0]) }
func normalize(_ element, v ...*value) *value  { return mul(sub(v[0], v[1]), v[2]) }
func shiftedExp(e element, v ...*value) *value { return e.exp(sub(v[0], v[1])) }

func zipHalves(_ element, v ...*value) *value {
	return or(and(v[0], pattern(0xffff)), shiftLeft(v[1], 16))
}

// zipFields joins unsigned values that fill a lane between them, the first lowest.
func zipFields(_ element, v ...*value) *value {
	joined := v[0]
	for i := 1; i < len(v); i++ {
		joined = or(joined, shiftLeft(v[i], 32/len(v)*i))
	}
	return joined
}

func squaredDistance(_ element, v ...*value) *value {
	d := sub(v[0], v[1])
	return mul(d, d)
}
