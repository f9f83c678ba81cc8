package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

const devicesHelp = `
Usage: weft devices [flags]

Lists the CPU and each WebGPU adapter. The default is a hardware GPU if there is
one that opens, else the CPU; WEFT_DEVICE=cpu or WEFT_DEVICE=webgpu overrides that.
`

func devices(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("weft devices", devicesHelp)
	limits := flags.Bool("limits", false, "also list each device's limits")
	operands, err := flags.Parse(args, stdout)
	if err != nil {
		return err
	}
	if len(operands) > 0 {
		return flags.Misuse("devices takes no arguments")
	}
	host, err := infoOf(cpu.Open(ctx, cpu.Options{}))
	if err != nil {
		return err
	}
	adapters, missing := wgpu.Adapters(ctx, wgpu.Options{})
	// A default that cannot be opened is worth reporting, after what can.
	chosen, defaultErr := infoOf(weft.Open(ctx))

	var entries, notices []string
	for _, info := range append([]tensor.DeviceInfo{host}, adapters...) {
		opens, more := tryOpening(ctx, info)
		for _, notice := range more {
			if !slices.Contains(notices, notice) {
				notices = append(notices, notice)
			}
		}
		var remark string
		if !opens {
			remark = " (does not open)"
		} else if info.Name == chosen.Name && info.API == chosen.API {
			remark = " (default)"
		}
		entries = append(entries, describeDevice(info, remark, *limits))
	}
	if errors.Is(missing, wgpu.ErrNoAdapter) {
		entries, missing = append(entries, fmt.Sprintf("webgpu: none\n  %v\n", missing)), nil
	}
	if len(notices) > 0 {
		entries = append(entries, describeNotices(notices))
	}
	_, err = fmt.Fprint(stdout, strings.Join(entries, "\n"))
	return cmp.Or(err, ctx.Err(), missing, defaultErr)
}

// tryOpening reports whether a listed device opens, and what was passed over on the way.
func tryOpening(ctx context.Context, info tensor.DeviceInfo) (opens bool, notices []string) {
	if info.API == "cpu" {
		return true, nil
	}
	dev, err := wgpu.Open(ctx, wgpu.Options{Adapter: info.Name, API: info.API})
	if err != nil {
		return false, passedOver(err)
	}
	defer dev.Close()
	return dev.Info().Name == info.Name, dev.Notices()
}

// passedOver returns the notices in an error from wgpu.Open.
func passedOver(err error) []string {
	if search, ok := errors.AsType[*backend.NotOpened](err); ok {
		return search.Notices
	}
	return nil
}

func infoOf(dev *tensor.Device, err error) (tensor.DeviceInfo, error) {
	if err != nil {
		return tensor.DeviceInfo{}, err
	}
	return dev.Info(), dev.Close()
}

func describeDevice(info tensor.DeviceInfo, remark string, withLimits bool) string {
	title := "webgpu: " + info.Name
	fields := [][2]string{{"class", info.Class}, {"API", info.API}, {"driver", info.Driver}, {"version", info.Version}}
	if info.API == "cpu" {
		title, fields = "cpu: "+info.Name, [][2]string{{"kernels", info.Driver}}
	}
	fields = append(fields,
		[2]string{"features", strings.Join(info.Features, " ")},
		[2]string{"largest tensor", byteSize(int64(info.MaxBuffer))},
		[2]string{"could have", libraryGain(info)})
	if withLimits {
		for _, name := range slices.Sorted(maps.Keys(info.Limits)) {
			fields = append(fields, [2]string{name, fmt.Sprint(info.Limits[name])})
		}
	}
	var lines strings.Builder
	for _, field := range fields {
		if field[1] != "" {
			fmt.Fprintf(&lines, "  %s\t%s\n", field[0], field[1])
		}
	}
	return title + remark + "\n" + table(lines.String())
}

func describeNotices(notices []string) string {
	return "notices:\n  " + strings.Join(notices, "\n  ") + "\n"
}

// libraryGain says what wgpu-native 27 would add to a device, if anything.
func libraryGain(info tensor.DeviceInfo) string {
	features := backend.LibraryAdds(info.Driver, info.API)
	if len(features) == 0 {
		return ""
	}
	return strings.Join(features, " ") + ": install wgpu-native 27 for those that the adapter has"
}

// deviceFlag defines --device, whose value is for openDevice.
func deviceFlag(flags *cli.Flags) *string {
	return flags.String("device", "", "run on `name`: cpu, webgpu, or part of an adapter's name")
}

// openDevice opens the device that --device names, or the default.
func openDevice(ctx context.Context, name string) (*tensor.Device, error) {
	switch strings.ToLower(name) {
	case "":
		return weft.Open(ctx)
	case "cpu":
		return cpu.Open(ctx, cpu.Options{})
	case "webgpu":
		return wgpu.Open(ctx, wgpu.Options{})
	}
	dev, err := wgpu.Open(ctx, wgpu.Options{Adapter: name})
	if errors.Is(err, tensor.ErrArgument) || errors.Is(err, wgpu.ErrNoAdapter) && len(passedOver(err)) == 0 {
		return nil, fmt.Errorf(`unknown device %q: use cpu, webgpu, or part of a name that "weft devices" lists`, name)
	}
	return dev, err
}

// needsCPU reports whether work that failed on dev with err might succeed on the CPU.
func needsCPU(dev *tensor.Device, err error) bool {
	return dev.Info().API != "cpu" && (errors.Is(err, tensor.ErrUnsupported) || errors.Is(err, tensor.ErrOutOfMemory))
}

// openDevices opens each named device once, or else the CPU and each adapter. The
// caller closes what it returns, also with an error.
func openDevices(ctx context.Context, names []string) (devices []*tensor.Device, err error) {
	if len(names) == 0 {
		adapters, err := wgpu.Adapters(ctx, wgpu.Options{})
		if err != nil && !errors.Is(err, wgpu.ErrNoAdapter) {
			return nil, err
		}
		names = []string{"cpu"}
		for _, adapter := range adapters {
			names = append(names, adapter.Name)
		}
	}
	for _, name := range names {
		dev, err := openDevice(ctx, name)
		if err != nil {
			return devices, err
		}
		// Two names may lead to one device, as when a GPU has two APIs.
		if !slices.ContainsFunc(devices, func(other *tensor.Device) bool { return other.String() == dev.String() }) {
			devices = append(devices, dev)
		} else if err := dev.Close(); err != nil {
			return devices, err
		}
	}
	return devices, nil
}
