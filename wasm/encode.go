//go:build js

package wasm

import (
	"fmt"
	"reflect"
	"syscall/js"
)

// encode returns a JavaScript copy of v.
func encode(v reflect.Value, depth int) (js.Value, error) {
	switch kind := v.Kind(); {
	case depth > maxDepth:
		return js.Value{}, errTooDeep
	case !v.IsValid(): // what a nil pointer or interface holds
		return js.Null(), nil
	case v.Type() == valueType:
		return v.Interface().(js.Value), nil
	case kind == reflect.Pointer || kind == reflect.Interface:
		return encode(v.Elem(), depth+1)
	case kind == reflect.Slice:
		return encodeSlice(v, depth)
	case kind == reflect.Struct:
		return encodeStruct(v, depth)
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return encodeMap(v, depth)
	}
	return encodeScalar(v)
}

func encodeScalar(v reflect.Value) (js.Value, error) {
	switch {
	case v.Kind() == reflect.Bool:
		return js.ValueOf(v.Bool()), nil
	case v.Kind() == reflect.String:
		return js.ValueOf(v.String()), nil
	case v.CanFloat():
		return js.ValueOf(v.Float()), nil
	case v.CanInt() && -maxSafeInteger <= v.Int() && v.Int() <= maxSafeInteger:
		return js.ValueOf(v.Int()), nil
	case v.CanUint() && v.Uint() <= maxSafeInteger:
		return js.ValueOf(v.Uint()), nil
	case v.CanInt() || v.CanUint():
		return js.Value{}, fmt.Errorf("%d does not fit a JavaScript number exactly", v.Interface())
	}
	return js.Value{}, fmt.Errorf("%v has no JavaScript form", v.Type())
}

func encodeSlice(v reflect.Value, depth int) (js.Value, error) {
	if class, ok := typedArrays[v.Type().Elem().Kind()]; ok {
		array := js.Global().Get(class).New(v.Len())
		js.CopyBytesToJS(jsUint8Array.New(array.Get("buffer")), memoryOf(v))
		return array, nil
	}
	array := jsArray.New()
	for i := range v.Len() {
		elem, err := encode(v.Index(i), depth+1)
		if err != nil {
			return js.Value{}, fmt.Errorf("[%d]: %w", i, err)
		}
		array.SetIndex(i, elem)
	}
	return array, nil
}

func encodeStruct(v reflect.Value, depth int) (js.Value, error) {
	fields, err := exportedFields(v.Type())
	if err != nil {
		return js.Value{}, err
	}
	object := jsObject.New()
	for _, f := range fields {
		p, err := encode(v.FieldByIndex(f.Index), depth+1)
		if err != nil {
			return js.Value{}, fmt.Errorf("%s: %w", f.Name, err)
		}
		object.Set(propertyName(f.Name), p)
	}
	return object, nil
}

// encodeMap goes through Object.fromEntries, for which "__proto__" is a key like
// any other.
func encodeMap(v reflect.Value, depth int) (js.Value, error) {
	var entries []any
	for it := v.MapRange(); it.Next(); {
		key := it.Key().String()
		elem, err := encode(it.Value(), depth+1)
		if err != nil {
			return js.Value{}, fmt.Errorf("%s: %w", key, err)
		}
		entries = append(entries, []any{key, elem})
	}
	return jsObject.Call("fromEntries", entries), nil
}
