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
	"github.com/weftgpu/weft/internal/apps/cli"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

const devicesHelp = `
Usage: weft devices [flags]

Lists the CPU and each WebGPU adapter. The default is a hardware GPU if there is
one, else the CPU; WEFT_DEVICE=cpu or WEFT_DEVICE=webgpu overrides that.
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

	var entries []string
	for _, info := range append([]tensor.DeviceInfo{host}, adapters...) {
		entries = append(entries, describeDevice(info, info.Name == chosen.Name && info.API == chosen.API, *limits))
	}
	if errors.Is(missing, wgpu.ErrNoAdapter) {
		entries, missing = append(entries, fmt.Sprintf("webgpu: none\n  %v\n", missing)), nil
	}
	_, err = fmt.Fprint(stdout, strings.Join(entries, "\n"))
	return cmp.Or(err, missing, defaultErr)
}

func infoOf(dev *tensor.Device, err error) (tensor.DeviceInfo, error) {
	if err != nil {
		return tensor.DeviceInfo{}, err
	}
	return dev.Info(), dev.Close()
}

func describeDevice(info tensor.DeviceInfo, isDefault, withLimits bool) string {
	title := "webgpu: " + info.Name
	fields := [][2]string{{"class", info.Class}, {"API", info.API}, {"driver", info.Driver}, {"version", info.Version}}
	if info.API == "cpu" {
		title, fields = "cpu: "+info.Name, [][2]string{{"kernels", info.Driver}}
	}
	if isDefault {
		title += " (default)"
	}
	fields = append(fields,
		[2]string{"features", strings.Join(info.Features, " ")},
		[2]string{"largest tensor", byteSize(int64(info.MaxBuffer))})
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
	return title + "\n" + table(lines.String())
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
	if errors.Is(err, tensor.ErrArgument) || errors.Is(err, wgpu.ErrNoAdapter) {
		return nil, fmt.Errorf(`unknown device %q: use cpu, webgpu, or part of a name that "weft devices" lists`, name)
	}
	return dev, err
}
