//go:build js

package browser

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall/js"
)

//go:embed driver.js
var source string

// script returns the function that driver.js exports.
var script = sync.OnceValues(func() (exported js.Value, err error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			err = fmt.Errorf("add 'unsafe-eval' to the page's Content-Security-Policy, which blocked the driver (%v)", thrown)
		}
	}()
	body := `"use strict";` + strings.Replace(source, "export default", "return", 1)
	return js.Global().Get("Function").New(body).Invoke(), nil
})

// await blocks until a promise settles or the context ends. Like any wait for
// the browser, it must not run inside a js.FuncOf callback.
func await(ctx context.Context, promise js.Value) (js.Value, error) {
	var value js.Value
	var err error
	settled := make(chan struct{})
	var fulfil, reject js.Func
	settle := func() {
		fulfil.Release()
		reject.Release()
		close(settled)
	}
	fulfil = js.FuncOf(func(_ js.Value, args []js.Value) any {
		value = args[0]
		settle()
		return nil
	})
	reject = js.FuncOf(func(_ js.Value, args []js.Value) any {
		err = errors.New(js.Global().Call("String", args[0]).String())
		settle()
		return nil
	})
	promise.Call("then", fulfil, reject)
	select {
	case <-settled:
		return value, err
	case <-ctx.Done():
		return js.Undefined(), ctx.Err()
	}
}
