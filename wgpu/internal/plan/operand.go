package plan

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

// A coord is an index by which a shader addresses operands. It counts through
// some consecutive axes, perhaps none, in row-major order. Operands that share
// a coord's name agree on the sizes of its axes.
type coord struct {
	name string
	axes int
}

// input gives the shader the functions of shaders/operand.wgsl that read v:
// get_name(coords) and so on. With 4 lanes, get4 is one load where v is aligned.
// Reading past the end of an axis is harmless, and gives arbitrary values.
func (k *kernel) input(name string, v view, lanes int, coords ...coord) {
	k.operand(name, v, "read", lanes == 4 && v.aligned(), coords)
}

// output is input with put_name(coords, value) as well, which rounds to v's
// dtype. With 4 lanes the shader must write through put4 alone, so the last
// axis must be a multiple of four long.
func (k *kernel) output(name string, v view, lanes int, coords ...coord) {
	if k.result == "" {
		k.result = name
	}
	k.operand(name, v, "read_write", lanes == 4 && v.aligned(), coords)
}

func (k *kernel) operand(name string, v view, access string, vector bool, coords []coord) {
	vars := make(wgsl.Vars, 0, 16)
	vars.Set("X", name)
	vars.Set("T", k.caps.typeOf(v.valueType()))
	vars.Set("D", v.DType.String())
	if v.raw {
		vars.Set("D", "raw")
	}
	vars.Set("SIZE", v.DType.Size())
	vars.Set("IOTA", v.Iota)
	vars.Set("VECTOR", vector)
	vars.Set("ACCESS", access)
	half := k.caps.F16 && v.valueType() == dtype.F16 && access == "read"
	k.source.halves = k.source.halves || half
	vars.Set("HALF", half)
	vars.Set("CELL", k.cell(&v, access != "read", vector, half))
	vars.Set("BINDING", len(k.dispatch.Bindings))
	if !v.Iota {
		v.Offset -= k.bind(&v, access != "read") / v.DType.Size()
	}
	position, step := k.position(name, &v, coords)
	vars.Set("POSITION", position)
	vars.Set("STEP", step)
	vars.Set("COORDS", coordList(coords, ": u32"))
	vars.Set("ARGS", coordList(coords, ""))
	k.include("operand", vars)
}

// cell returns the element type of the array that v is bound as.
func (k *kernel) cell(v *view, writable, vector, half bool) string {
	size, value := v.DType.Size(), k.caps.typeOf(v.valueType())
	if half {
		value = "f16"
	}
	switch {
	case (size >= 4 || half) && vector:
		return "vec4<" + value + ">"
	case size >= 4 || half:
		return value
	case size == 2 && vector:
		return "vec2<u32>"
	case writable && !vector:
		return "atomic<u32>"
	default:
		return "u32"
	}
}

// bind adds a binding that shows v, and returns where it starts, in bytes.
func (k *kernel) bind(v *view, writable bool) int {
	binding := k.window(v)
	binding.Writable = writable
	if binding.Size > k.caps.MaxBinding {
		k.fail(fmt.Errorf("%s with a binding of %d bytes is %w, whose limit is %d",
			k.dispatch.Shader.Name, binding.Size, backend.ErrUnsupported, k.caps.MaxBinding))
	}
	k.dispatch.Bindings = append(k.dispatch.Bindings, binding)
	return binding.Offset
}

// position returns WGSL for the position of v's element at the coords, and for
// the stride of its last axis. Strides of 0 and 1 are written into the source:
// they are the common ones, and save both arithmetic and room in Params.
func (k *kernel) position(name string, v *view, coords []coord) (position, step string) {
	position, step = k.param(name+"_offset", v.Offset), "0u"
	axis := 0
	for _, c := range coords {
		for i := range c.axes {
			switch stride := v.Strides[axis+i]; stride {
			case 0:
				step = "0u"
			case 1:
				step = "1u"
				position += " + " + k.digit(c, i, v.Dims[axis:])
			default:
				step = k.param(name+"_"+c.name+strconv.Itoa(i), stride)
				position += " + " + k.digit(c, i, v.Dims[axis:]) + " * " + step
			}
		}
		axis += c.axes
	}
	return position, step
}

// digit returns WGSL for the index on the i'th axis of a coord. It divides axis
// by axis, so that a compiler can share the quotients among axes and operands.
func (k *kernel) digit(c coord, i int, dims []int) string {
	size := func(a int) string { return k.param(c.name+"_size"+strconv.Itoa(a), dims[a]) }
	digit := c.name
	for a := c.axes - 1; a > i; a-- {
		digit += " / " + size(a)
	}
	if i > 0 {
		digit += " % " + size(i)
	}
	return digit
}

func coordList(coords []coord, suffix string) string {
	names := make([]string, len(coords))
	for i, c := range coords {
		names[i] = c.name + suffix
	}
	return strings.Join(names, ", ")
}
