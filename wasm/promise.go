//go:build js

package wasm

import (
	"context"
	"syscall/js"
)

// A promise is a JavaScript promise with the functions that settle it.
type promise struct {
	value, resolve, reject js.Value
}

func newPromise() promise {
	var p promise
	executor := js.FuncOf(func(_ js.Value, args []js.Value) any {
		p.resolve, p.reject = args[0], args[1]
		return nil
	})
	defer executor.Release()
	p.value = jsPromise.New(executor)
	return p
}

// Await blocks until a JavaScript promise settles or ctx ends. As with the await
// operator, any other value is its own result. A rejection is a [js.Error].
//
// Call it from main or from a function given to [Serve], never directly from a
// [js.FuncOf] callback.
func Await(ctx context.Context, v js.Value) (js.Value, error) {
	if ctx == nil {
		return js.Undefined(), errNilContext
	}
	settled := make(chan js.Value, 1)
	var onSettled js.Func
	onSettled = js.FuncOf(func(_ js.Value, args []js.Value) any {
		onSettled.Release() // not sooner, since the promise may outlive ctx
		settled <- args[0].Index(0)
		return nil
	})
	jsPromise.Call("allSettled", []any{v}).Call("then", onSettled)
	select {
	case <-ctx.Done():
		return js.Undefined(), ctx.Err()
	case outcome := <-settled:
		if outcome.Get("status").String() == "rejected" {
			return js.Undefined(), errorFromJS(outcome.Get("reason"))
		}
		return outcome.Get("value"), nil
	}
}

// errorFromJS wraps a thrown value. JavaScript can throw anything, but a
// js.Error panics on printing unless it holds an object.
func errorFromJS(thrown js.Value) error {
	if !thrown.InstanceOf(jsError) {
		thrown = jsError.New(js.Global().Call("String", thrown), map[string]any{"cause": thrown})
	}
	return js.Error{Value: thrown}
}

// errorToJS returns the exception that err is, or a new one with its message.
func errorToJS(err error) js.Value {
	if e, ok := err.(js.Error); ok { //nolint:errorlint // a wrapped one would lose the words around it
		return e.Value
	}
	return jsError.New(err.Error())
}
