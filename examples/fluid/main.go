// Fluid simulates a two-dimensional flow by Fourier transforms, and writes an animated GIF
// of its vorticity.
//
//	go run ./examples/fluid -o fluid.gif
//
// The method is in solver.go.
package main

import (
	"context"
	"errors"
	"fmt"
	"image/gif"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/weftgpu/weft"
	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const help = `
Usage: fluid [flags]

Solves the Navier-Stokes equations on a periodic square of side 2π, and writes an
animated GIF of the vorticity. Speeds are about 1, and frames are 0.1 apart in time.
Set WEFT_DEVICE to cpu or webgpu to choose the device.
`

const (
	frameTime  = 0.1
	frameDelay = 4 // in hundredths of a second

	// courant is the time step times the grid's size. The Runge-Kutta method is stable up to
	// 2.8 / (n/3 · speed), so this allows for |u| + |v| of about 4.
	courant = 2

	maxPixels = 1 << 30 // of all the frames, which a GIF's encoder wants at once
)

// A simulation is what the command line asks for.
type simulation struct {
	flow         string
	size, frames int
	viscosity    float64
}

func main() { cli.Main("fluid", run) }

func run(ctx context.Context, args []string, stdout io.Writer) error {
	var sim simulation
	flags := cli.NewFlags("fluid", help)
	flags.StringVar(&sim.flow, "flow", "shear", "start from this `flow`: shear or turbulence")
	flags.IntVar(&sim.size, "size", 256, "use a grid of `n`×n points")
	flags.IntVar(&sim.frames, "frames", 120, "write `n` frames")
	flags.Float64Var(&sim.viscosity, "viscosity", 5e-4, "the kinematic `viscosity`; a smaller one needs a larger grid")
	path := flags.String("o", "fluid.gif", "write this `file`")
	operands, err := flags.Parse(args, stdout)
	switch {
	case err != nil:
		return err
	case len(operands) > 0:
		return flags.Misuse("it takes only flags, and not %q", operands[0])
	case flows[sim.flow] == nil:
		return flags.Misuse("--flow must be shear or turbulence")
	case sim.size < 16 || sim.size > 4096 || sim.size%2 != 0:
		return flags.Misuse("--size must be even, and from 16 to 4096")
	case sim.frames < 1 || sim.frames > maxPixels/(sim.size*sim.size):
		return flags.Misuse("--frames must be from 1 to %d at this size", maxPixels/(sim.size*sim.size))
	case !(sim.viscosity >= 0 && sim.viscosity <= 1e6):
		return flags.Misuse("--viscosity must be from 0 to 1e6")
	}

	if info, err := os.Stat(filepath.Clean(*path)); err == nil && !info.Mode().IsRegular() {
		return flags.Misuse("-o must name a file, and not %q", *path)
	}

	// Opening the file first finds a bad path before the work, and renaming it leaves no half of one.
	file, err := os.Create(filepath.Clean(*path) + ".partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	animation, err := sim.animate(ctx, stdout)
	if err == nil {
		err = gif.EncodeAll(file, animation)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), *path); err != nil {
		return err
	}
	fmt.Fprintln(stdout, "Wrote", *path)
	return nil
}

func (sim simulation) animate(ctx context.Context, stdout io.Writer) (*gif.GIF, error) {
	dev, err := weft.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	steps := int(math.Ceil(frameTime * float64(sim.size) / courant))
	v := newSolver(s, sim.size, sim.viscosity, frameTime/float64(steps))
	defer v.close()
	state := v.spectrum(s, flows[sim.flow](s, sim.size))
	fmt.Fprintf(stdout, "%d steps of %d×%[2]d points on %v\n", steps*(sim.frames-1), sim.size, dev)

	animation, progress := new(gif.GIF), cli.NewProgress("simulating", sim.frames)
	defer progress.Close()
	for frame := range sim.frames {
		if frame > 0 {
			if err := v.advance(s, state, steps); err != nil {
				return nil, err
			}
		}
		if err := addFrame(ctx, s, animation, state); err != nil {
			return nil, err
		}
		progress.Add(1)
	}
	return animation, nil
}

func addFrame(ctx context.Context, parent *ops.Scope, animation *gif.GIF, state *tensor.Tensor) error {
	s := parent.Child()
	defer s.Close()
	grid := vorticity(s, state)
	if diverged, err := tensor.Item[bool](ctx, s.Any(s.IsNaN(grid))); err != nil {
		return err
	} else if diverged {
		return fmt.Errorf("the flow became too fast for the time step at frame %d: raise --viscosity", len(animation.Image))
	}
	frame, err := picture(ctx, s, grid)
	animation.Image, animation.Delay = append(animation.Image, frame), append(animation.Delay, frameDelay)
	return err
}
