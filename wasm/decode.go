//go:build js

package wasm

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"syscall/js"
)

// decode sets dst, which is zero, from a JavaScript value.
func decode(dst reflect.Value, v js.Value, depth int) error {
	switch kind := dst.Kind(); {
	case depth > maxDepth:
		return errTooDeep
	case dst.Type() == valueType:
		dst.Set(reflect.ValueOf(v))
		return nil
	case kind == reflect.Pointer:
		if isNothing(v) {
			return nil
		}
		dst.Set(reflect.New(dst.Type().Elem()))
		return decode(dst.Elem(), v, depth+1)
	case kind == reflect.Slice:
		return decodeSlice(dst, v, depth)
	case kind == reflect.Struct:
		return decodeStruct(dst, v, depth)
	case kind == reflect.Map && dst.Type().Key().Kind() == reflect.String:
		return decodeMap(dst, v, depth)
	}
	return decodeScalar(dst, v)
}

func decodeScalar(dst reflect.Value, v js.Value) error {
	switch class := classOf(v); {
	case dst.Kind() == reflect.Bool:
		if class != "Boolean" {
			return mismatch("a boolean", v)
		}
		dst.SetBool(v.Bool())
	case dst.Kind() == reflect.String:
		if class != "String" {
			return mismatch("a string", v)
		}
		dst.SetString(v.String())
	case class == "BigInt" && (dst.CanInt() || dst.CanUint()):
		return setInteger(dst, js.Global().Call("String", v).String())
	case dst.CanFloat() || dst.CanInt() || dst.CanUint():
		if class != "Number" {
			return mismatch("a number", v)
		}
		return setNumber(dst, v.Float())
	default:
		return fmt.Errorf("%v has no JavaScript form", dst.Type())
	}
	return nil
}

func setNumber(dst reflect.Value, x float64) error {
	whole := x == math.Trunc(x) && math.Abs(x) <= maxSafeInteger
	switch {
	case dst.CanFloat():
		dst.SetFloat(x)
	case whole && dst.CanInt() && !dst.OverflowInt(int64(x)):
		dst.SetInt(int64(x))
	case whole && dst.CanUint() && x >= 0 && !dst.OverflowUint(uint64(x)):
		dst.SetUint(uint64(x))
	default:
		return fmt.Errorf("%v does not fit %v exactly", x, dst.Type())
	}
	return nil
}

// setInteger takes a BigInt as decimal digits, since syscall/js cannot read one.
func setInteger(dst reflect.Value, digits string) error {
	if dst.CanInt() {
		if x, err := strconv.ParseInt(digits, 10, dst.Type().Bits()); err == nil {
			dst.SetInt(x)
			return nil
		}
	} else if x, err := strconv.ParseUint(digits, 10, dst.Type().Bits()); err == nil {
		dst.SetUint(x)
		return nil
	}
	return fmt.Errorf("%s does not fit %v", digits, dst.Type())
}

func decodeSlice(dst reflect.Value, v js.Value, depth int) error {
	elem := dst.Type().Elem()
	class, typed := classOf(v), typedArrays[elem.Kind()]
	switch {
	case class == "Array":
		return decodeArray(dst, v, depth)
	case typed == "":
		return mismatch("an Array", v)
	case class == typed, class == "Uint8ClampedArray" && elem.Kind() == reflect.Uint8:
		v = jsUint8Array.New(v.Get("buffer"), v.Get("byteOffset"), v.Get("byteLength"))
	case class == "ArrayBuffer" && elem.Kind() == reflect.Uint8:
		v = jsUint8Array.New(v)
	default:
		return mismatch(typed+" or an Array", v)
	}
	n := v.Length() / int(elem.Size())
	dst.Set(reflect.MakeSlice(dst.Type(), n, n))
	js.CopyBytesToGo(memoryOf(dst), v)
	return nil
}

func decodeArray(dst reflect.Value, v js.Value, depth int) error {
	for i := range v.Length() {
		dst.Grow(1) // a sparse array's length can be far beyond what it holds
		dst.SetLen(i + 1)
		if err := decode(dst.Index(i), property(v, i), depth+1); err != nil {
			return fmt.Errorf("[%d]: %w", i, err)
		}
	}
	return nil
}

func decodeStruct(dst reflect.Value, v js.Value, depth int) error {
	fields, err := exportedFields(dst.Type())
	if err != nil {
		return err
	}
	if classOf(v) != "Object" {
		return mismatch("an object", v)
	}
	for _, f := range fields {
		name := propertyName(f.Name)
		p := property(v, name)
		if p.IsUndefined() {
			name, p = propertyInAnyCase(v, name, fields)
		}
		if p.IsUndefined() {
			continue
		}
		if err := decode(dst.FieldByIndex(f.Index), p, depth+1); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// propertyInAnyCase finds a property that differs from name only in case, as ids
// does from iDs. It leaves alone those that are the exact name of one of fields.
func propertyInAnyCase(v js.Value, name string, fields []reflect.StructField) (string, js.Value) {
	keys := jsObject.Call("keys", v)
	for i := range keys.Length() {
		key := keys.Index(i).String()
		owns := func(f reflect.StructField) bool { return propertyName(f.Name) == key }
		if strings.EqualFold(key, name) && !slices.ContainsFunc(fields, owns) {
			return key, property(v, key)
		}
	}
	return name, js.Undefined()
}

func decodeMap(dst reflect.Value, v js.Value, depth int) error {
	if classOf(v) != "Object" {
		return mismatch("an object", v)
	}
	t, keys := dst.Type(), jsObject.Call("keys", v)
	dst.Set(reflect.MakeMap(t))
	for i := range keys.Length() {
		key, elem := keys.Index(i).String(), reflect.New(t.Elem()).Elem()
		if err := decode(elem, property(v, key), depth+1); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		dst.SetMapIndex(reflect.ValueOf(key).Convert(t.Key()), elem)
	}
	return nil
}
