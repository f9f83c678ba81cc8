package nn

import (
	"reflect"
	"slices"

	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

var tensorType = reflect.TypeFor[*tensor.Tensor]()

// mayHoldTensors reports whether a value of some type can have a model's tensors in it. The
// types on the way to it are in seen.
//
// If the value is exported, any interface can. If it is not, only an interface for layers
// counts. That keeps a walk out of the private state of loggers, contexts and the like,
// which other goroutines may be changing.
func mayHoldTensors(t reflect.Type, exported bool, seen []reflect.Type) bool {
	isOpaque := t == reflect.TypeFor[Random]() || t.PkgPath() == reflect.TypeFor[ops.Scope]().PkgPath() || t.PkgPath() == tensorType.Elem().PkgPath()
	if t == tensorType || isOpaque || slices.Contains(seen, t) {
		return t == tensorType
	}
	seen = append(seen, t)
	switch t.Kind() {
	case reflect.Interface:
		return exported || isForLayers(t)
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return mayHoldTensors(t.Elem(), exported, seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("nn") != "-" && mayHoldTensors(field.Type, exported && isReachable(field), seen) {
				return true
			}
		}
	}
	return false
}

// isForLayers reports whether an interface has a method that takes a scope or a tensor.
func isForLayers(t reflect.Type) bool {
	for method := range t.Methods() {
		for in := range method.Type.Ins() {
			if in == tensorType || in == reflect.TypeFor[*ops.Scope]() {
				return true
			}
		}
	}
	return false
}

// isReachable reports whether a field is exported, or is an embedded struct, whose own
// exported fields are promoted.
func isReachable(field reflect.StructField) bool {
	t := field.Type
	if t.Kind() == reflect.Pointer && t != tensorType {
		t = t.Elem()
	}
	return field.IsExported() || field.Anonymous && t.Kind() == reflect.Struct
}
