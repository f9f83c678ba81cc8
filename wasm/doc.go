// Package wasm makes a Go program's functions callable from JavaScript, as
// functions that return promises. It has content only under GOOS=js.
//
// A Go callback that waits for the GPU would deadlock, since the answer arrives
// through the event loop that the callback is holding up. [Serve] therefore runs
// each call on a goroutine of its own, where it may block as it likes:
//
//	err := wasm.Serve(map[string]any{
//		"softmax": func(ctx context.Context, xs []float32) ([]float32, error) {
//			s := ops.NewScope(ctx, dev)
//			defer s.Close()
//			return tensor.Read[float32](ctx, s.Softmax(ops.FromSlice(s, xs), -1))
//		},
//	})
//
// The file weft.js, in this package's folder, starts such a program on a page
// or in a Worker:
//
//	import { load } from "./weft.js";
//	const go = await load("main.wasm", { worker: true });
//	const ys = await go.softmax(new Float32Array([1, 2, 3]));
//
// # Values
//
// Arguments are copied before the call returns to JavaScript, and results are
// copied too. An argument that does not fit its parameter rejects the promise
// with a TypeError that names it.
//
//	Go                            JavaScript
//	bool, string                  boolean, string
//	floats                        number
//	integers                      number, whole, in range and within ±2⁵³
//	[]float32, []int8, []uint64…  Float32Array, Int8Array, BigUint64Array…
//	other slices, []int too       Array
//	map[string]T                  object
//	struct                        object; the field MaxID is the property maxID
//	*T                            as T, or null
//	js.Value                      anything, untouched
//
// An argument may also be an Array in place of a typed array, a BigInt in place
// of an integer, and an ArrayBuffer or Uint8ClampedArray as a []byte. A field
// whose property is missing takes one that differs only in case, so ids fills IDs
// and maxId fills MaxID. Without either, the field stays zero.
//
// # Progress and cancelling
//
// After a function's own arguments, JavaScript may pass {signal, onProgress}.
// The AbortSignal cancels the function's context, and the promise rejects with
// its reason once the function has returned. [Progress] calls onProgress.
package wasm
