package plan

import (
	"fmt"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

// A kernel collects one dispatch: a template's placeholders, its operands and
// its parameters. It generates the Params struct from those that it is given,
// so the words and their declaration cannot disagree.
type kernel struct {
	*builder
	source   source
	dispatch Dispatch
	result   string // the name of the first output, which InPlace inputs read

	shortEpilogue bool // a copy of the epilogue for each vector of a thread's sums is worth compiling
}

// kernel starts a dispatch of the template shaders/file.wgsl. The name is for
// profiles and errors.
func (b *builder) kernel(name, file string) *kernel {
	return &kernel{builder: b, source: source{caps: b.caps, file: file}, dispatch: Dispatch{Shader: Shader{Name: name}}}
}

// set gives a placeholder of the template an int, bool, string or []string.
// Each distinct value is another shader to compile, so sizes go in params.
func (k *kernel) set(name string, value any) { k.source.vars.Set(name, value) }

// include adds another template to the shader, with its own placeholders.
func (k *kernel) include(file string, vars wgsl.Vars) {
	k.source.includes = append(k.source.includes, include{file, vars})
}

// useSubgroups lets the shader call subgroup functions.
func (k *kernel) useSubgroups() { k.source.subgroups = true }

// param declares params.name, a u32, and returns that expression. A negative
// value wraps, as the arithmetic on positions does.
func (k *kernel) param(name string, value int) string { return k.word(name, "u32", uint32(value)) }

// floatParam declares params.name, an f32, and returns that expression.
func (k *kernel) floatParam(name string, value float64) string {
	return k.word(name, "f32", math.Float32bits(float32(value)))
}

// constant passes a value of any dtype, as ir.Encode returns it, and returns a
// WGSL expression for it.
func (k *kernel) constant(name string, d dtype.DType, bits uint64) string {
	low, high := wordsOf(d, bits)
	if d.Size() == 8 {
		return k.caps.fromWords(d, "vec2("+k.word(name+"_low", "u32", low)+", "+k.word(name+"_high", "u32", high)+")")
	}
	return k.word(name, k.caps.typeOf(d), low)
}

// constantNode is constant for a Const, or for a Param, whose words each launch
// fills in. The shader is the same for both.
func (k *kernel) constantNode(name string, n ir.Node) string {
	first := len(k.dispatch.Params)
	value := k.constant(name, n.DType, n.Bits)
	if n.Func == ir.Param && len(k.dispatch.Params) > first {
		k.dispatch.Patches = append(k.dispatch.Patches, Patch{Param: int(n.Args[0]), DType: n.DType, Word: first})
	}
	return value
}

// word declares a member of Params, unless it has one of that name.
func (k *kernel) word(name, wgslType string, value uint32) string {
	member := wgsl.Var{Name: name, Value: wgslType}
	switch i := slices.Index(k.source.params, member); {
	case i < 0:
		k.source.params = append(k.source.params, member)
		k.dispatch.Params = append(k.dispatch.Params, value)
	case k.dispatch.Params[i] != value:
		k.fail(fmt.Errorf("%s: parameter %s has two values", k.dispatch.Shader.Name, name))
	}
	return "params." + name
}

// run adds the dispatch to the plan. Its workgroups find their number with
// group_index, and those past the last must do nothing.
func (k *kernel) run(groups int, work int64) {
	limit := k.caps.MaxWorkgroups
	z := intmath.CeilDiv(intmath.CeilDiv(groups, limit), limit)
	y := intmath.CeilDiv(groups, z*limit)
	k.runGrid(intmath.CeilDiv(groups, y*z), y, z, work)
}

// runGrid is run for a kernel that gives each axis of the grid its own meaning.
func (k *kernel) runGrid(x, y, z int, work int64) {
	d := &k.dispatch
	if max(x, y, z) > k.caps.MaxWorkgroups || len(d.Bindings) > k.caps.MaxBindings {
		k.fail(fmt.Errorf("%s with %d×%d×%d workgroups and %d bindings is %w",
			d.Shader.Name, x, y, z, len(d.Bindings), backend.ErrUnsupported))
	}
	d.Groups, d.Work = [3]uint32{uint32(x), uint32(y), uint32(z)}, work
	source := k.source // a copy, so that the plan does not keep the builder alive
	d.Shader.Key, d.Shader.Source = source.key(), source.text
	k.plan.Dispatches = append(k.plan.Dispatches, *d)
}
