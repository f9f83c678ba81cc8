package wgpu_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

func open(t testing.TB, opts wgpu.Options) *tensor.Device {
	t.Helper()
	dev, err := wgpu.Open(context.Background(), opts)
	check(t, err)
	t.Cleanup(func() { check(t, dev.Close()) })
	return dev
}

func TestOpenTakesTheFirstAdapter(t *testing.T) {
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		adapters, err := wgpu.Adapters(t.Context(), opts)
		check(t, err)
		opts.Adapter, opts.API = strings.ToUpper(adapters[0].Name), adapters[0].API
		info := open(t, opts).Info()
		t.Logf("%+v", info)
		if !reflect.DeepEqual(info, adapters[0]) {
			t.Errorf("opened %+v, but the first adapter is %+v", info, adapters[0])
		}
		if info.Name == "" || strings.HasPrefix(info.Name, "0x") || info.Driver != opts.Driver || !slices.IsSorted(info.Features) ||
			info.MaxBuffer < 256<<20 || int64(info.MaxBuffer) >= 1<<40 || info.Limits["maxComputeWorkgroupsPerDimension"] < 65535 {
			t.Errorf("the device describes itself as %+v", info)
		}

		opts.Params = wgpu.ParamsImmediate
		if slices.Contains(info.Features, "immediates") {
			open(t, opts)
		} else {
			_, err := wgpu.Open(t.Context(), opts)
			wantError(t, err, tensor.ErrUnsupported)
		}
	})
}

func TestDeviceHasTheLimitsThatItStates(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		const defaultLimit = 256 << 20
		if r.Info().MaxBuffer <= defaultLimit {
			t.Skip("the adapter offers no more than WebGPU's default")
		}
		b, err := r.Alloc(defaultLimit + 16)
		check(t, err)
		r.Free(b)
		check(t, r.Wait(t.Context()))
	})
}

func TestDowngrade(t *testing.T) {
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		to := backend.Downgrade{MaxBuffer: 4096, MaxWorkgroups: 3, MaxBindings: 1000, Class: backend.Discrete, Without: []string{"subgroups"}}
		dev, err := wgpu.Open(backend.WithDowngrade(t.Context(), to), opts)
		check(t, err)
		defer dev.Close()
		if i := dev.Info(); i.MaxBuffer != 4096 || i.Limits["maxComputeWorkgroupsPerDimension"] != 3 ||
			i.Limits["maxStorageBuffersPerShaderStage"] == 1000 || i.Class != "discrete GPU" || slices.Contains(i.Features, "subgroups") {
			t.Errorf("the device describes itself as %+v", i)
		}
	})
}

func TestBadOptions(t *testing.T) {
	for _, opts := range []wgpu.Options{
		{API: "cuda"}, {Driver: "dawn"}, {Params: 3}, {MemoryBudget: -1}, {Driver: "embedded", Library: "libwgpu_native.so"},
	} {
		_, err := wgpu.Open(t.Context(), opts)
		wantError(t, err, tensor.ErrArgument)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := wgpu.Open(ctx, wgpu.Options{})
	wantError(t, err, context.Canceled)
	_, err = wgpu.Open(nil, wgpu.Options{}) //nolint:staticcheck // the nil context is the input under test
	wantError(t, err, tensor.ErrArgument)
}

type listed struct {
	driver.Adapter
	info     driver.Info
	released bool
}

func (a *listed) Info() driver.Info { return a.info }
func (a *listed) Release()          { a.released = true }

func TestChoiceOfAdapter(t *testing.T) {
	for _, c := range []struct {
		opts wgpu.Options
		want []int
		err  error
	}{
		{opts: wgpu.Options{}, want: []int{2, 3, 1, 0}},
		{opts: wgpu.Options{LowPower: true}, want: []int{1, 2, 3, 0}},
		{opts: wgpu.Options{HardwareOnly: true}, want: []int{2, 3, 1}},
		{opts: wgpu.Options{Adapter: "rtx", API: "d3d12"}, want: []int{3}},
		{opts: wgpu.Options{Adapter: "llvm", HardwareOnly: true}, err: wgpu.ErrNoAdapter},
		{opts: wgpu.Options{Adapter: "Radeon"}, err: tensor.ErrArgument},
		{opts: wgpu.Options{API: "metal"}, err: tensor.ErrArgument},
	} {
		all := []driver.Adapter{
			&listed{info: driver.Info{Name: "llvmpipe", Class: backend.Software, API: "vulkan"}},
			&listed{info: driver.Info{Name: "Iris Xe", Class: backend.Integrated, API: "vulkan"}},
			&listed{info: driver.Info{Name: "RTX 4070", Class: backend.Discrete, API: "vulkan"}},
			&listed{info: driver.Info{Name: "RTX 4070", Class: backend.Discrete, API: "d3d12"}},
		}
		chosen, _, err := wgpu.Choose(all, &c.opts)
		var got []int
		for _, a := range chosen {
			got = append(got, slices.Index(all, a))
		}
		if !slices.Equal(got, c.want) || !errors.Is(err, c.err) || err != nil && !strings.Contains(err.Error(), "Iris Xe") {
			t.Errorf("%+v chose %v, %v; want %v, %v", c.opts, got, err, c.want, c.err)
		}
		for i, a := range all {
			if a.(*listed).released == slices.Contains(got, i) {
				t.Errorf("%+v: adapter %d is released just if it is chosen", c.opts, i)
			}
		}
	}
}

func TestRequiredFeatures(t *testing.T) {
	adapter := func(name, from, api string, features ...string) driver.Adapter {
		return &listed{info: driver.Info{Name: name, Class: backend.Discrete, API: api, Driver: from, Features: features}}
	}
	all := []driver.Adapter{
		adapter("RTX", "embedded", "vulkan"), adapter("M4", "embedded", "metal"),
		adapter("Mali", "shared", "vulkan", "f64"), adapter("Radeon", "shared", "vulkan", "f64", "i64"),
	}
	chosen, notices, err := wgpu.Choose(all, &wgpu.Options{}, "f64")
	check(t, err)
	want := []string{
		"Passed over RTX (vulkan): the embedded driver lacks f64, which wgpu-native 27 adds where the adapter has it",
		"Passed over M4 (metal): it lacks f64",
		"Passed over Mali (vulkan): it lacks i64",
	}
	if !slices.Equal(chosen, all[3:]) || !slices.Equal(notices, want) {
		t.Errorf("chose %v, with the notices %q", chosen, notices)
	}
	_, _, err = wgpu.Choose(all, &wgpu.Options{}, "f64", "subgroups")
	wantError(t, err, wgpu.ErrNoAdapter)
	wantError(t, err, tensor.ErrUnsupported)
}

func TestTwoDevices(t *testing.T) {
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		ctx := t.Context()
		check(t, open(t, opts).Close())
		one, other := open(t, opts), open(t, opts)
		s, z := ops.NewScope(ctx, one), ops.NewScope(ctx, other)
		x := ops.FromSlice(s, []float32{1, 2})
		x = s.Add(x, x)
		wantError(t, z.Add(x, x).Err(), tensor.ErrWrongDevice)
		y, err := tensor.To(ctx, x, other)
		check(t, err)
		y = z.Add(y, y)
		check(t, one.Close())
		got, err := tensor.Read[float32](ctx, y)
		check(t, err)
		if !slices.Equal(got, []float32{4, 8}) {
			t.Errorf("got %v", got)
		}
	})
}
