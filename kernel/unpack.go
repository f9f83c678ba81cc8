package kernel

import (
	"reflect"

	naga "github.com/gogpu/naga/ir"

	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/tensor"
)

// An unpacker reads what a packer has laid out back into Go values.
type unpacker struct {
	types []naga.Type
	data  []byte
}

func (k *Kernel) unpackUniform(data string, dst reflect.Value) error {
	u := unpacker{k.types, []byte(data)}
	return u.unpack(k.uniform.Name, 0, k.types[k.uniform.Type].Inner, dst)
}

// unpack sets v to the t at an offset. The path names it in errors.
func (u *unpacker) unpack(path string, offset int, t naga.TypeInner, v reflect.Value) error {
	if !v.IsValid() {
		return engine.Errorf(tensor.ErrArgument, "the Go struct has no field for %s", path)
	}
	// A packer reads unexported fields, which reflect will set only by their address.
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	if l, ok := listOf(u.types, t); ok {
		if v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), l.length, l.length))
		}
		return l.eachElement(path, offset, v, u.unpack)
	}
	if members, ok := t.(naga.StructType); ok {
		if v.Kind() != reflect.Struct {
			return mismatch(path, "a struct", v)
		}
		return eachMember(u.types, path, offset, members, v, u.unpack)
	}
	scalar, _ := t.(naga.ScalarType) // a packer has refused any other type
	if number := numberAt(u.data[offset:], scalar); !setNumber(v, number) {
		return engine.Errorf(tensor.ErrArgument, "%s is %v, which does not fit the type %v", path, number, v.Type())
	}
	return nil
}

// numberAt returns the scalar that data starts with, as a float64, int64 or uint64.
func numberAt(data []byte, t naga.ScalarType) reflect.Value {
	switch t.Kind {
	case naga.ScalarFloat:
		return reflect.ValueOf(element.Get(dtypes[t], data))
	case naga.ScalarUint:
		return reflect.ValueOf(uint64(element.Int(dtypes[t], data)))
	default:
		return reflect.ValueOf(element.Int(dtypes[t], data))
	}
}

// setNumber reports whether v could be set to a number. A Go float takes any, and a
// Go integer any whole number that fits.
func setNumber(v, number reflect.Value) bool {
	if !v.CanFloat() && !v.CanInt() && !isUnsigned(v) {
		return false
	}
	v.Set(number.Convert(v.Type()))
	return v.CanFloat() || v.Convert(number.Type()).Equal(number) && isNegative(v) == isNegative(number)
}

func isNegative(v reflect.Value) bool {
	return v.CanInt() && v.Int() < 0 || v.CanFloat() && v.Float() < 0
}
