package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

// A formula is an ir.Expr with what it takes to write it as WGSL functions.
type formula struct {
	name   string
	expr   ir.Expr
	coords []coord
	leaves []string // by node: the operand that an Input reads, or a Const's WGSL
}

// fuse gives the shader name(coords), which is e of the inputs at those
// coordinates, and name4(coords), which is the same for four neighbours. If e
// has an Acc, both take that first. The result is in the wide type of e's
// dtype, for put to round. An output must be declared before InPlace inputs.
func (k *kernel) fuse(name string, e ir.Expr, inputs []view, lanes int, coords ...coord) {
	f := formula{name: name, expr: e, coords: coords, leaves: make([]string, len(e))}
	for i, n := range e {
		switch n.Func {
		case ir.Input:
			operand := name + "_in" + strconv.Itoa(int(n.Args[0]))
			if v := inputs[n.Args[0]]; v.InPlace {
				operand = k.result
			} else if !slices.Contains(f.leaves, operand) {
				k.input(operand, v, lanes, coords...)
			}
			f.leaves[i] = operand
		case ir.Const, ir.Param:
			f.leaves[i] = k.constantNode(name+"_const"+strconv.Itoa(i), n)
		case ir.Acc, ir.Cast, ir.Where, ir.Index, ir.HighWord:
		default:
			k.needArithmetic(e[n.Args[0]].DType)
			if left, right := f.opaqueArguments(n); left || right {
				k.param("zero", 0)
			}
		}
	}
	k.source.formulas = append(k.source.formulas, f)
}

// opaqueArguments reports which arguments of a node the shader compiler must
// know nothing about. It treats floats as real numbers, so it would reassociate
// or contract across nodes, and cancel a value against itself. Two different
// leaves give it nothing to go on, so a single op on them pays nothing.
func (f *formula) opaqueArguments(n ir.Node) (left, right bool) {
	a, b := n.Args[0], n.Args[1]
	if !f.expr[a].DType.IsFloat() {
		return false, false
	}
	isLoaded := func(i uint8) bool { return f.leaves[i] != "" }
	return !isLoaded(a), n.Func.Row().Arity == 2 && (!isLoaded(b) || f.leaves[a] == f.leaves[b])
}

// vectorizes reports whether name4 exists for e: WGSL has no vectors of vectors.
func (c *Caps) vectorizes(e ir.Expr) bool {
	return !slices.ContainsFunc(e, func(n ir.Node) bool { return !c.computes(n.DType) })
}

// loopsOf bounds the loop iterations in one evaluation of e: those of a long
// division over the whole range of exponents, or of a power by squaring.
func loopsOf(e ir.Expr) int {
	loops := 0
	for _, n := range e {
		divides := n.DType.IsFloat() && (n.Func == ir.Rem || n.Func == ir.Mod || n.Func == ir.FloorDiv)
		switch {
		case divides && n.DType == dtype.F64:
			loops += 260
		case divides:
			loops += 34
		case n.Func == ir.Pow:
			loops += 8*n.DType.Size() + 25
		}
	}
	return loops
}

// appendKey adds to a shader's key everything that the formula's text depends on.
func (f *formula) appendKey(key []byte, caps *Caps) []byte {
	key = append(append(key, f.name...), coordList(f.coords, "")...)
	for i, n := range f.expr {
		key = append(key, byte(n.Func), byte(n.DType), n.Args[0], n.Args[1], n.Args[2])
		key = append(append(key, caps.typeOf(n.DType)...), f.leaves[i]...)
	}
	return append(key, '\n')
}

// write emits the expression once, on scalars, and two functions that feed it.
// Every GPU of today, and both software adapters, would split vector arithmetic
// into scalars anyway: only loads and stores gain from vectors.
func (f *formula) write(w *strings.Builder, caps *Caps) {
	result := caps.typeOf(f.expr.DType())
	coords, at := coordList(f.coords, ": u32"), "("+coordList(f.coords, "")+")"
	var parameters, scalars, vectors []string
	var acc, acc4, loads, body string
	for i, n := range f.expr {
		v, t := nodeName(i), caps.typeOf(n.DType)
		switch n.Func {
		case ir.Acc:
			acc, acc4 = "acc: "+t+", ", "acc: vec4<"+t+">, "
			scalars, vectors = append(scalars, "acc"), append(vectors, "acc.C")
		case ir.Input:
			scalars, vectors = append(scalars, "get_"+f.leaves[i]+at), append(vectors, v+".C")
			loads += "  let " + v + " = get4_" + f.leaves[i] + at + ";\n"
		default:
			body += "  let " + v + " = " + f.value(i, caps) + ";\n"
			continue
		}
		parameters = append(parameters, v+": "+t)
	}
	fmt.Fprintf(w, "fn %s_of(%s) -> %s {\n%s  return %s;\n}\n", f.name, strings.Join(parameters, ", "), result, body, nodeName(len(f.expr)-1))
	fmt.Fprintf(w, "fn %s(%s) -> %s {\n  return %[1]s_of(%[4]s);\n}\n", f.name, acc+coords, result, strings.Join(scalars, ", "))
	var calls []string
	for _, component := range "xyzw" {
		calls = append(calls, f.name+"_of("+strings.ReplaceAll(strings.Join(vectors, ", "), "C", string(component))+")")
	}
	fmt.Fprintf(w, "fn %s4(%s) -> vec4<%s> {\n%s  return vec4(%s);\n}\n", f.name, acc4+coords, result, loads, strings.Join(calls, ", "))
}

func nodeName(i int) string { return "v" + strconv.Itoa(i) }

// value returns WGSL for a node that is neither an Input nor Acc.
func (f *formula) value(i int, caps *Caps) string {
	n := f.expr[i]
	if n.Func == ir.Const || n.Func == ir.Param {
		return f.leaves[i]
	}
	from := f.expr[n.Args[0]].DType
	a, b := nodeName(int(n.Args[0])), nodeName(int(n.Args[1]))
	var text string
	switch n.Func {
	case ir.Cast:
		text = caps.cast(a, from, n.DType)
	case ir.HighWord:
		text = caps.cast64(a, from) + ".y"
	case ir.Index:
		text = "index_of(" + caps.cast64(a, from) + ", " + caps.cast64(b, f.expr[n.Args[1]].DType) + ".x)"
	default:
		left, right := f.opaqueArguments(n)
		if left {
			a = "opaque_left_" + caps.typeOf(from) + "(" + a + ", params.zero)"
		}
		if right {
			b = "opaque_right_" + caps.typeOf(from) + "(" + b + ", params.zero)"
		}
		vars := wgsl.Vars{{Name: "A", Value: a}, {Name: "B", Value: b}, {Name: "C", Value: nodeName(int(n.Args[2]))}}
		vars.Set("T", caps.typeOf(from))
		text = vars.Substitute(n.Func.Row().WGSL)
	}
	if n.Func.Row().Result == dtype.Bool {
		return "u32(" + text + ")"
	}
	if n.DType.Size() < 4 && i < len(f.expr)-1 {
		return "round_" + n.DType.String() + "(" + text + ")"
	}
	return text
}
