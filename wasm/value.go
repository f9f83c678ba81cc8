//go:build js

package wasm

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"syscall/js"
	"unicode"
	"unsafe"
)

var (
	jsArray      = js.Global().Get("Array")
	jsError      = js.Global().Get("Error")
	jsObject     = js.Global().Get("Object")
	jsPromise    = js.Global().Get("Promise")
	jsReflect    = js.Global().Get("Reflect")
	jsUint8Array = js.Global().Get("Uint8Array")
	jsToString   = jsObject.Get("prototype").Get("toString")

	valueType = reflect.TypeFor[js.Value]()
)

const (
	maxSafeInteger = 1<<53 - 1
	maxDepth       = 32 // of nested values; what goes deeper is taken for a cycle
)

var errTooDeep = errors.New("nested too deeply, or contains itself")

// typedArrays names the class that holds a slice of each kind of number.
var typedArrays = map[reflect.Kind]string{
	reflect.Float32: "Float32Array", reflect.Float64: "Float64Array",
	reflect.Int8: "Int8Array", reflect.Uint8: "Uint8Array",
	reflect.Int16: "Int16Array", reflect.Uint16: "Uint16Array",
	reflect.Int32: "Int32Array", reflect.Uint32: "Uint32Array",
	reflect.Int64: "BigInt64Array", reflect.Uint64: "BigUint64Array",
}

// classOf returns "Number", "Null", "Float32Array" and so on. It works where
// Value.Type panics (a BigInt) and where instanceof fails (another frame's array).
func classOf(v js.Value) string {
	tag := jsToString.Call("call", v).String()
	return tag[len("[object ") : len(tag)-1]
}

func isNothing(v js.Value) bool { return v.IsUndefined() || v.IsNull() }

func isFunction(v js.Value) bool { return strings.HasSuffix(classOf(v), "Function") }

// property is v.Get(key), except that a getter's exception becomes a Go panic
// and does not tear through the Go runtime.
func property(v js.Value, key any) js.Value { return jsReflect.Call("get", v, key) }

func mismatch(want string, got js.Value) error {
	return fmt.Errorf("got %s, want %s", classOf(got), want)
}

// propertyName lowers the first word of a field's name: ID, URLPath and MaxID
// become id, urlPath and maxID.
func propertyName(field string) string {
	name := []rune(field)
	for i, r := range name {
		startsWord := i > 0 && i+1 < len(name) && unicode.IsLower(name[i+1])
		if !unicode.IsUpper(r) || startsWord {
			break
		}
		name[i] = unicode.ToLower(r)
	}
	return string(name)
}

// exportedFields returns the fields of a struct that JavaScript sees. A struct
// that hides all it has, such as a tensor, would silently become {}.
func exportedFields(t reflect.Type) ([]reflect.StructField, error) {
	var fields []reflect.StructField
	for f := range t.Fields() {
		if f.IsExported() {
			fields = append(fields, f)
		}
	}
	if len(fields) == 0 && t.NumField() > 0 {
		return nil, fmt.Errorf("%v has no exported fields", t)
	}
	return fields, nil
}

// memoryOf returns the bytes of a slice of numbers. WebAssembly and typed arrays
// are both little-endian.
func memoryOf(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}
