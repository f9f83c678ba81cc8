package weft_test

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

func open(t *testing.T, choice string) tensor.DeviceInfo {
	t.Helper()
	t.Setenv("WEFT_DEVICE", choice)
	dev, err := weft.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	return dev.Info()
}

func TestOpenPassesOverSoftwareAdapters(t *testing.T) {
	if info := open(t, ""); info.Class == "software adapter" {
		t.Errorf("opened %+v", info)
	}
}

func TestOpenFollowsTheEnvironment(t *testing.T) {
	if info := open(t, "CPU"); info.Class != "cpu" {
		t.Errorf("opened %+v", info)
	}
	testenv.WebGPU(t)
	if info := open(t, "webgpu"); info.Class == "cpu" {
		t.Errorf("opened %+v", info)
	}
}

func TestOpenWithGivesADeviceThatComputesInF64(t *testing.T) {
	for _, choice := range []string{"", "cpu", "webgpu"} {
		t.Run(cmp.Or(choice, "default"), func(t *testing.T) {
			t.Setenv("WEFT_DEVICE", choice)
			if choice == "webgpu" {
				shared := testenv.WebGPUWith(t.Context(), t, wgpu.Options{Driver: "shared"})
				if !slices.Contains(shared.Info().Features, "f64") {
					t.Skip("the adapter has no f64")
				}
				t.Setenv("WEFT_WGPU_LIB", testenv.SharedLibrary(t))
			}
			dev, err := weft.OpenWith(t.Context(), weft.Options{Features: []string{"f64"}})
			if err != nil {
				t.Fatal(err)
			}
			defer dev.Close()
			s := ops.NewScope(t.Context(), dev)
			x := ops.FromSlice(s, []float64{1 + 0x1p-40})
			if got, err := tensor.Read[float64](t.Context(), s.Add(x, x)); err != nil || got[0] != 2+0x1p-39 {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
}

func TestOpenWithRefuses(t *testing.T) {
	refuses := func(choice, feature string, cause error, text string) {
		t.Helper()
		t.Setenv("WEFT_DEVICE", choice)
		_, err := weft.OpenWith(t.Context(), weft.Options{Features: []string{feature}})
		if !errors.Is(err, cause) || !strings.Contains(err.Error(), text) {
			t.Errorf("asking %q for %s gave %v, want %q", choice, feature, err, text)
		}
	}
	refuses("", "float64", tensor.ErrArgument, `"float64" is none of ["f16" "f64"`)
	refuses("cpu", "subgroups", tensor.ErrUnsupported, "subgroups")
	if _, err := weft.OpenWith(nil, weft.Options{}); !errors.Is(err, tensor.ErrArgument) { //nolint:staticcheck // the nil context is the input under test
		t.Errorf("a nil context gave %v", err)
	}
	t.Setenv("WEFT_WGPU_LIB", "off")
	testenv.WebGPU(t)
	refuses("webgpu", "i64", tensor.ErrUnsupported, "which wgpu-native 27 adds")
}

func TestSizesAreBelievable(t *testing.T) {
	if !slices.Contains([]string{"linux", "darwin", "windows"}, runtime.GOOS) {
		t.Skip("Weft does not ask this system for its memory")
	}
	for _, dev := range []*tensor.Device{testenv.CPU(t), testenv.WebGPU(t)} {
		t.Logf("%v: %d", dev, dev.Info().MaxBuffer)
		if size := int64(dev.Info().MaxBuffer); size < 128<<20 || size > 32<<40 {
			t.Errorf("%v takes tensors of %d bytes", dev, size)
		}
	}
}

func TestOpenRefusesAnUnknownDevice(t *testing.T) {
	t.Setenv("WEFT_DEVICE", "cuda")
	if _, err := weft.Open(t.Context()); !errors.Is(err, tensor.ErrArgument) || !strings.Contains(err.Error(), `"cuda"`) {
		t.Errorf("got %v", err)
	}
}
