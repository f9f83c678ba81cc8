//go:build js

package wasm

import (
	"context"
	"errors"
	"reflect"
	"syscall/js"
	"time"

	"github.com/weftgpu/weft/tensor"
)

const (
	// The Cache API is the storage that both pages and Workers have, and it replaces
	// an entry atomically. Its keys must be URLs; this one is never fetched.
	cacheName = "weft"
	tuningKey = "https://weft.invalid/tuning"

	// storageTimeout keeps storage that does not answer from holding up an op for good.
	storageTimeout = 10 * time.Second
)

// TuningCache returns a cache in the browser's storage for this origin, to put in
// a device's options. It outlives the page, and is shared with Workers. Where
// storage is forbidden or full, tuning results last until the device closes.
func TuningCache() tensor.TuningCache { return browserCache{} }

type browserCache struct{}

func (browserCache) Load() (data []byte, err error) {
	response, err := callCache("match", tuningKey)
	if err != nil || response.IsUndefined() {
		return nil, err
	}
	buffer, err := callAndWait(response, "arrayBuffer")
	if err != nil {
		return nil, err
	}
	err = decode(reflect.ValueOf(&data).Elem(), buffer, 0)
	return data, err
}

func (browserCache) Save(data []byte) error {
	body, err := encode(reflect.ValueOf(data), 0)
	if err == nil {
		_, err = callCache("put", tuningKey, js.Global().Get("Response").New(body))
	}
	return err
}

func callCache(method string, args ...any) (result js.Value, err error) {
	defer recoverAs(&err) // a sandboxed frame throws at the mere mention of caches
	caches := property(js.Global(), "caches")
	if isNothing(caches) {
		return result, errors.New("the browser offers storage only over HTTPS and on localhost")
	}
	cache, err := callAndWait(caches, "open", cacheName)
	if err != nil {
		return result, err
	}
	return callAndWait(cache, method, args...)
}

func callAndWait(v js.Value, method string, args ...any) (js.Value, error) {
	ctx, cancel := context.WithTimeout(context.Background(), storageTimeout)
	defer cancel()
	return Await(ctx, v.Call(method, args...))
}
