package kernel

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	naga "github.com/gogpu/naga/ir"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/tensor"
)

// maxUniform is the most that a backend takes as parameters.
const maxUniform = 4 << 10

// A packer lays Go values out as WGSL does, padding included.
type packer struct {
	types []naga.Type
	data  []byte
}

func (k *Kernel) packUniform(value any) (string, error) {
	size := int(naga.TypeSize(&naga.Module{Types: k.types}, k.uniform.Type))
	if size > maxUniform {
		return "", engine.Errorf(tensor.ErrArgument, "the uniform %s has %d bytes, and the limit is %d", k.uniform.Name, size, maxUniform)
	}
	p := packer{k.types, make([]byte, intmath.RoundUp(size, 16))}
	err := p.pack(k.uniform.Name, 0, k.types[k.uniform.Type].Inner, reflect.ValueOf(value))
	return string(p.data), err
}

// pack writes v as a t at an offset. The path names it in errors.
func (p *packer) pack(path string, offset int, t naga.TypeInner, v reflect.Value) error {
	for range 2 { // an interface, and a pointer in it
		if v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer {
			v = v.Elem()
		}
	}
	if l, ok := listOf(p.types, t); ok {
		return l.eachElement(path, offset, v, p.pack)
	}
	switch t := t.(type) {
	case naga.ScalarType:
		return p.scalar(path, offset, dtypes[t], v)
	case naga.StructType:
		return eachMember(p.types, path, offset, t, v, p.pack)
	}
	return engine.Errorf(tensor.ErrArgument, "%s has a type that a uniform cannot hold", path)
}

func mismatch(path, want string, v reflect.Value) error {
	if !v.IsValid() {
		return engine.Errorf(tensor.ErrArgument, "%s takes %s, but was given nothing", path, want)
	}
	given := v.Type().String()
	switch {
	case v.Kind() == reflect.Slice:
		given += " of length " + strconv.Itoa(v.Len())
	case v.CanInt() || v.CanUint() || v.CanFloat():
		given += fmt.Sprintf(" %v", v)
	}
	return engine.Errorf(tensor.ErrArgument, "%s takes %s, but was given the %s", path, want, given)
}

// A visitor is given a part of a uniform, and the Go value that stands for it.
type visitor func(path string, offset int, t naga.TypeInner, v reflect.Value) error

// A list is the layout of a vector, of a matrix's columns, or of an array.
type list struct {
	element        naga.TypeInner
	length, stride int
}

func listOf(types []naga.Type, t naga.TypeInner) (list, bool) {
	switch t := t.(type) {
	case naga.VectorType:
		return list{t.Scalar, int(t.Size), int(t.Scalar.Width)}, true
	case naga.MatrixType:
		column := naga.VectorType{Size: t.Rows, Scalar: t.Scalar}
		return list{column, int(t.Columns), intmath.RoundUp(int(t.Rows), 2) * int(t.Scalar.Width)}, true
	case naga.ArrayType:
		if t.Size.Constant != nil {
			return list{types[t.Base].Inner, int(*t.Size.Constant), int(t.Stride)}, true
		}
	}
	return list{}, false
}

func (l list) eachElement(path string, offset int, v reflect.Value, visit visitor) error {
	if v.Kind() != reflect.Array && v.Kind() != reflect.Slice || v.Len() != l.length {
		return mismatch(path, "an array or slice of length "+strconv.Itoa(l.length), v)
	}
	for i := range l.length {
		if err := visit(path+"["+strconv.Itoa(i)+"]", offset+i*l.stride, l.element, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func eachMember(types []naga.Type, path string, offset int, t naga.StructType, v reflect.Value, visit visitor) error {
	fields, ok := fieldsOf(v)
	if !ok {
		return mismatch(path, "a struct or an Args", v)
	}
	for _, member := range t.Members {
		field, given := fields[fold(member.Name)]
		if !given && strings.HasPrefix(member.Name, "_") { // padding
			continue
		}
		delete(fields, fold(member.Name))
		if err := visit(path+"."+member.Name, offset+int(member.Offset), types[member.Type].Inner, field.value); err != nil {
			return err
		}
	}
	for _, extra := range fields {
		return engine.Errorf(tensor.ErrArgument, "%s has no member %s", path, extra.name)
	}
	return nil
}

type field struct {
	name  string
	value reflect.Value
}

// fold makes Go's RowCount meet WGSL's row_count.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// fieldsOf returns the parts of a struct or a map, by their folded names.
func fieldsOf(v reflect.Value) (map[string]field, bool) {
	fields := map[string]field{}
	switch {
	case v.Kind() == reflect.Struct:
		for f, value := range v.Fields() {
			if f.Name != "_" {
				fields[fold(f.Name)] = field{f.Name, value}
			}
		}
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		for key, value := range v.Seq2() {
			fields[fold(key.String())] = field{key.String(), value}
		}
	default:
		return nil, false
	}
	return fields, true
}

// scalar takes any Go number for a float, and for an integer any Go integer
// that fits.
func (p *packer) scalar(path string, offset int, dt dtype.DType, v reflect.Value) error {
	bits, ok := scalarBits(dt, v)
	if !ok {
		return mismatch(path, "a number that fits "+dt.String(), v)
	}
	copy(p.data[offset:], binary.LittleEndian.AppendUint64(nil, bits)[:dt.Size()])
	return nil
}

func scalarBits(dt dtype.DType, v reflect.Value) (bits uint64, ok bool) {
	var x float64
	switch {
	case v.CanInt():
		x, bits = float64(v.Int()), uint64(v.Int())
	case isUnsigned(v):
		x, bits = float64(v.Uint()), v.Uint()
	case v.CanFloat():
		x = v.Float()
	default:
		return 0, false
	}
	switch dt {
	case dtype.F16:
		return uint64(dtype.NewFloat16(x)), true
	case dtype.F32:
		return uint64(math.Float32bits(float32(x))), true
	case dtype.F64:
		return math.Float64bits(x), true
	case dtype.I32:
		return bits, !v.CanFloat() && x >= math.MinInt32 && x <= math.MaxInt32
	case dtype.U32:
		return bits, !v.CanFloat() && x >= 0 && x <= math.MaxUint32
	default:
		return bits, !v.CanFloat() && dt == dtype.I64
	}
}

// isUnsigned reports whether v is an unsigned integer. The narrow floats of package
// dtype are not, though their bits are kept in one.
func isUnsigned(v reflect.Value) bool {
	return v.CanUint() && v.Type().PkgPath() != reflect.TypeFor[dtype.Float16]().PkgPath()
}
