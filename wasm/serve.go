//go:build js

package wasm

import (
	"fmt"
	"syscall"
	"syscall/js"
)

// loaderVariable is the environment variable in which weft.js names the global
// callback that is waiting for the program's functions.
const loaderVariable = "WEFT_WASM_LOADER"

// Serve hands funcs to JavaScript and answers calls for as long as the page or
// Worker lives. They become the object that weft.js's load resolves to or, if
// the program was started some other way, properties of globalThis.
//
// A function may take a [context.Context] first, and may return a value, an
// error, or both. An error or a panic rejects the call's promise. Calls can
// overlap wherever one of them blocks.
//
// Serve returns only if one of funcs is not such a function.
func Serve(funcs map[string]any) error {
	exports, err := export(funcs)
	if err != nil {
		return err
	}
	if loader, ok := syscall.Getenv(loaderVariable); ok {
		js.Global().Call(loader, exports)
	} else {
		jsObject.Call("assign", js.Global(), exports)
	}
	select {}
}

// export returns an object with a JavaScript function for each of funcs.
func export(funcs map[string]any) (js.Value, error) {
	exports := jsObject.New()
	for name, fn := range funcs {
		f, err := newFunction(name, fn)
		if err != nil {
			return js.Value{}, fmt.Errorf("wasm: %s: %w", name, err)
		}
		v := js.FuncOf(func(_ js.Value, args []js.Value) any { return f.start(args) }).Value
		// From the length, weft.js knows which argument holds the call's options.
		jsObject.Call("defineProperty", v, "length", map[string]any{"value": len(f.params)})
		exports.Set(name, v)
	}
	return exports, nil
}
