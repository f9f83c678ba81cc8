package engine

import "reflect"

// NotNil returns an error that names an argument of interface type if it is
// nil, or holds a nil pointer or function.
func NotNil(name string, argument any) error {
	v := reflect.ValueOf(argument)
	if argument == nil || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil() {
		return Errorf(ErrArgument, "the %s is nil", name)
	}
	return nil
}
