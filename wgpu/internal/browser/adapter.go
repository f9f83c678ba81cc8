//go:build js

package browser

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall/js"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// Adapters returns one or two adapters, or says why there is none.
func Adapters(ctx context.Context) ([]driver.Adapter, error) {
	if err := checkSupport(); err != nil {
		return nil, err
	}
	list, err := script()
	if err != nil {
		return nil, err
	}
	found, err := await(ctx, list.Invoke())
	if err != nil {
		return nil, err
	}
	if found.Length() == 0 {
		return nil, errors.New("the browser has WebGPU but offers no adapter: turn on hardware acceleration, " +
			"or start Chromium with --enable-unsafe-webgpu")
	}
	fastest := newAdapter(found.Index(0))
	if found.Length() == 1 {
		return []driver.Adapter{fastest}, nil
	}
	frugal := newAdapter(found.Index(1))
	if frugal.info.Name == fastest.info.Name {
		return []driver.Adapter{fastest}, nil
	}
	if fastest.info.Class != backend.Software && frugal.info.Class != backend.Software {
		fastest.info.Class, frugal.info.Class = backend.Discrete, backend.Integrated
	}
	return []driver.Adapter{fastest, frugal}, nil
}

func checkSupport() error {
	navigator := js.Global().Get("navigator")
	switch {
	case navigator.Truthy() && navigator.Get("gpu").Truthy():
		return nil
	case js.Global().Get("isSecureContext").Equal(js.ValueOf(false)):
		return errors.New("browsers offer WebGPU only to pages served over HTTPS or from localhost")
	default:
		return errors.New("this JavaScript host has no navigator.gpu: use a current Chrome, Edge, Firefox or Safari")
	}
}

type adapter struct {
	value js.Value
	info  driver.Info
}

func newAdapter(v js.Value) *adapter {
	limit := func(name string) int {
		if l := v.Get("limits").Get(name); l.Truthy() {
			return l.Int()
		}
		return 0
	}
	a := &adapter{v, driver.Info{
		Name:     v.Get("name").String(),
		Class:    classOf(v),
		API:      "browser",
		Driver:   "browser",
		Version:  v.Get("browser").String(),
		Features: strings.Fields(v.Get("features").String()),
		Limits: driver.Limits{
			Buffer:         limit("maxBufferSize"),
			Binding:        limit("maxStorageBufferBindingSize"),
			Bindings:       limit("maxStorageBuffersPerShaderStage"),
			StorageAlign:   limit("minStorageBufferOffsetAlignment"),
			UniformAlign:   limit("minUniformBufferOffsetAlignment"),
			Workgroups:     limit("maxComputeWorkgroupsPerDimension"),
			Invocations:    min(limit("maxComputeInvocationsPerWorkgroup"), limit("maxComputeWorkgroupSizeX")),
			WorkgroupBytes: limit("maxComputeWorkgroupStorageSize"),
			Immediate:      limit("maxImmediateSize"),
		},
	}}
	a.info.FXC = usesFXC(a.info)
	return a
}

// usesFXC guesses, since a browser does not name its compiler. Chromium on
// Windows offers f16 and subgroups only through DXC, and is the one browser with
// userAgentData. Its software adapter does not go through Direct3D.
func usesFXC(info driver.Info) bool {
	agent := js.Global().Get("navigator").Get("userAgentData")
	return agent.Truthy() && agent.Get("platform").String() == "Windows" && info.Class != backend.Software &&
		!slices.Contains(info.Features, driver.F16) && !slices.Contains(info.Features, driver.Subgroups)
}

// classOf guesses, since a browser does not tell discrete from integrated.
func classOf(v js.Value) backend.Class {
	switch {
	case v.Get("software").Bool():
		return backend.Software
	case v.Get("vendor").String() == "nvidia":
		return backend.Discrete
	default:
		return backend.Integrated
	}
}

func (a *adapter) Info() driver.Info { return a.info }

func (a *adapter) Open(ctx context.Context) (driver.Device, error) {
	connection, err := await(ctx, a.value.Call("open"))
	if err != nil {
		return nil, err
	}
	return newDevice(connection), nil
}

func (a *adapter) Release() {}
