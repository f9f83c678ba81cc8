package weft_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/tensor"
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

func TestOpenRefusesAnUnknownDevice(t *testing.T) {
	t.Setenv("WEFT_DEVICE", "cuda")
	if _, err := weft.Open(t.Context()); !errors.Is(err, tensor.ErrArgument) || !strings.Contains(err.Error(), `"cuda"`) {
		t.Errorf("got %v", err)
	}
}
