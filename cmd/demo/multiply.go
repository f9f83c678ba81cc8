package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/weftgpu/weft/internal/apps/demo/race"
)

const howToGetWebGPU = `To get WebGPU, install your GPU's driver (on Linux, its Vulkan driver), and build
with cgo or install wgpu-native 27. With no GPU, Debian's and Ubuntu's
mesa-vulkan-drivers package gives a software adapter.`

// multiply names the devices, and prints a row for each product as it is measured.
func multiply(ctx context.Context, deadline time.Time, w io.Writer) error {
	devices, err := race.OpenDevices(ctx)
	if err != nil {
		return err
	}
	defer devices.Close()
	describe(w, devices)

	fmt.Fprintf(w, "\nSquare float32 products, checked against gonum before they are timed:\n\n")
	fmt.Fprintf(w, "%5s  %-17s  %-7s  %9s  %7s\n", "size", "device", "kernel", "GFLOP/s", "error")
	var size, count, wrong int
	entrants := devices.Entrants()
	err = race.Run(ctx, entrants, deadline, func(r race.Result) error {
		if size != 0 && size != r.Size {
			fmt.Fprintln(w)
		}
		size, count = r.Size, count+1
		rate := fmt.Sprintf("%.2f", r.GFLOPS)
		if !r.Correct {
			rate, wrong = "WRONG", wrong+1
		}
		_, err := fmt.Fprintf(w, "%5d  %-17s  %-7s  %9s  %7.0e\n", r.Size, label(devices, r), r.Kernel, rate, r.Error)
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(w)
	for _, notice := range devices.Main().Notices() {
		fmt.Fprintln(w, notice)
	}
	if wrong > 0 {
		return fmt.Errorf("%d of %d products differ from gonum's", wrong, count)
	}
	fmt.Fprintf(w, "All %d products match gonum.", count)
	if count < len(entrants)*len(race.Sizes) {
		fmt.Fprint(w, " Those that would take too long were left out.")
	}
	fmt.Fprintln(w)
	return nil
}

func describe(w io.Writer, d race.Devices) {
	fmt.Fprintf(w, "CPU     %v\n", d.CPU)
	if d.WebGPU == nil {
		fmt.Fprintf(w, "WebGPU  none: %v\n\n%s\n", d.NoWebGPU, howToGetWebGPU)
		return
	}
	fmt.Fprintf(w, "WebGPU  %v\n", d.WebGPU)
	if d.Emulated() {
		fmt.Fprintln(w, "        It emulates a GPU on the CPU: its results are real, its speed is not a GPU's.")
	}
}

// label marks a software adapter in every row, since rows get quoted alone.
func label(d race.Devices, r race.Result) string {
	if r.Device == race.WebGPU && d.Emulated() {
		return r.Device + " (software)"
	}
	return r.Device
}
