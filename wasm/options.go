//go:build js

package wasm

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"syscall/js"
)

// callOptions is what JavaScript may pass after a function's own arguments.
type callOptions struct {
	signal, onProgress js.Value // or undefined
}

var errNilContext = errors.New("wasm: the context is nil")

// progressKey finds a call's onProgress in its context.
type progressKey struct{}

func decodeOptions(v js.Value) (callOptions, error) {
	if isNothing(v) {
		return callOptions{}, nil
	}
	if classOf(v) != "Object" {
		return callOptions{}, mismatch("{signal, onProgress} or nothing", v)
	}
	o := callOptions{signal: property(v, "signal"), onProgress: property(v, "onProgress")}
	if !isNothing(o.signal) && classOf(o.signal) != "AbortSignal" {
		return o, fmt.Errorf("signal: %w", mismatch("an AbortSignal", o.signal))
	}
	if !isNothing(o.onProgress) && !isFunction(o.onProgress) {
		return o, fmt.Errorf("onProgress: %w", mismatch("a function", o.onProgress))
	}
	return o, nil
}

// context returns the context of a call, which only the signal ends before
// release is called.
func (o callOptions) context() (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), progressKey{}, o.onProgress))
	if isNothing(o.signal) {
		return ctx, cancel
	}
	if o.signal.Get("aborted").Bool() {
		cancel()
	}
	onAbort := js.FuncOf(func(js.Value, []js.Value) any {
		cancel()
		return nil
	})
	o.signal.Call("addEventListener", "abort", onAbort)
	return ctx, func() {
		o.signal.Call("removeEventListener", "abort", onAbort)
		onAbort.Release()
		cancel()
	}
}

// Progress passes v to the onProgress callback of the call that ctx belongs to,
// if it has one, and then gives the event loop a turn. Go code holds its thread
// until it blocks, so a long computation on the CPU must call Progress now and
// then for the page to paint and for an abort to arrive.
//
// It returns the context's error, or what the callback threw.
func Progress(ctx context.Context, v any) (err error) {
	if ctx == nil {
		return errNilContext
	}
	defer recoverAs(&err)
	if callback, _ := ctx.Value(progressKey{}).(js.Value); !isNothing(callback) && ctx.Err() == nil {
		report, err := encode(reflect.ValueOf(v), 0)
		if err != nil {
			return fmt.Errorf("wasm: progress: %w", err)
		}
		callback.Invoke(report)
	}
	yield()
	return ctx.Err()
}

// yield blocks until the event loop has had a turn. It posts a message, since
// browsers slow timers down, to one a second in a hidden tab.
func yield() {
	channel := js.Global().Get("MessageChannel").New()
	port := channel.Get("port1")
	defer port.Call("close")
	p := newPromise()
	port.Set("onmessage", p.resolve)
	channel.Get("port2").Call("postMessage", nil)
	_, _ = Await(context.Background(), p.value) // nothing rejects it
}
