//go:build js

package wasm

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"syscall/js"
)

// A function is a Go function whose signature JavaScript can call.
type function struct {
	name         string
	value        reflect.Value
	params       []reflect.Type // those that JavaScript supplies
	takesContext bool
	returnsValue bool
	returnsError bool
}

func newFunction(name string, fn any) (*function, error) {
	v := reflect.ValueOf(fn)
	switch {
	case name == "then":
		return nil, errors.New("this name would make JavaScript take the program for a promise")
	case v.Kind() != reflect.Func || v.IsNil():
		return nil, fmt.Errorf("want a function, got %#v", fn)
	case v.Type().IsVariadic():
		return nil, errors.New("a variadic function has no place for the call's options: take a slice")
	}
	f := &function{name: name, value: v, params: slices.Collect(v.Type().Ins())}
	if len(f.params) > 0 && f.params[0] == reflect.TypeFor[context.Context]() {
		f.takesContext, f.params = true, f.params[1:]
	}
	results := slices.Collect(v.Type().Outs())
	if n := len(results); n > 0 && results[n-1] == reflect.TypeFor[error]() {
		f.returnsError, results = true, results[:n-1]
	}
	if len(results) > 1 {
		return nil, errors.New("a promise holds one value: return a struct")
	}
	f.returnsValue = len(results) == 1
	return f, nil
}

// start begins a call and returns its promise. It must not block.
func (f *function) start(args []js.Value) js.Value {
	p := newPromise()
	in, opts, err := f.decodeArguments(args)
	if err != nil {
		p.reject.Invoke(js.Global().Get("TypeError").New(f.name + ": " + err.Error()))
		return p.value
	}
	ctx, release := opts.context()
	go func() {
		defer release()
		result, err := f.call(ctx, in)
		switch {
		case ctx.Err() != nil:
			p.reject.Invoke(opts.signal.Get("reason"))
		case err != nil:
			p.reject.Invoke(errorToJS(err))
		default:
			p.resolve.Invoke(result)
		}
	}()
	return p.value
}

func (f *function) decodeArguments(args []js.Value) (in []reflect.Value, opts callOptions, err error) {
	defer recoverAs(&err) // a getter may throw
	n := len(f.params)
	if len(args) < n || len(args) > n+1 {
		return nil, opts, fmt.Errorf("got %d arguments, want %d", len(args), n)
	}
	for i, t := range f.params {
		v := reflect.New(t).Elem()
		if err := decode(v, args[i], 0); err != nil {
			return nil, opts, fmt.Errorf("argument %d: %w", i+1, err)
		}
		in = append(in, v)
	}
	if len(args) > n {
		if opts, err = decodeOptions(args[n]); err != nil {
			return nil, opts, fmt.Errorf("argument %d: %w", n+1, err)
		}
	}
	return in, opts, nil
}

func (f *function) call(ctx context.Context, in []reflect.Value) (result js.Value, err error) {
	defer recoverAs(&err)
	if err := ctx.Err(); err != nil {
		return result, err
	}
	if f.takesContext {
		in = slices.Insert(in, 0, reflect.ValueOf(ctx))
	}
	out := f.value.Call(in)
	if f.returnsError {
		if err, failed := reflect.TypeAssert[error](out[len(out)-1]); failed {
			return result, err
		}
	}
	if f.returnsValue {
		if result, err = encode(out[0], 0); err != nil {
			return result, fmt.Errorf("%s: result: %w", f.name, err)
		}
	}
	return result, nil
}

// recoverAs, when deferred, turns a panic into an error. A JavaScript exception,
// which syscall/js raises as a panic, stays what it was.
func recoverAs(err *error) {
	switch r := recover().(type) {
	case nil:
	case js.Error:
		*err = errorFromJS(r.Value)
	default:
		e := jsError.New(fmt.Sprint("panic: ", r))
		e.Set("stack", fmt.Sprintf("panic: %v\n%s", r, debug.Stack()))
		*err = js.Error{Value: e}
	}
}
