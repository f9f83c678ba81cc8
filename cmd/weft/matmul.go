package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const matmulHelp = `
Usage: weft matmul A.npy B.npy -o C.npy [--device name]

Writes A @ B, by NumPy's rules for vectors, batches and mixed dtypes. Integers of
8 or 16 bits give 32-bit results, where NumPy's would wrap around. With no
--device, what the default device cannot do, such as float64, runs on the CPU.
"-" is standard input or output. A failure leaves an existing C.npy as it was.
`

func matmul(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("weft matmul", matmulHelp)
	output := outputFlag(flags, "write the product to this `file`")
	device := deviceFlag(flags)
	paths, err := flags.Parse(args, stdout)
	switch {
	case err != nil:
		return err
	case len(paths) != 2:
		return flags.Misuse("matmul needs two .npy files, and got %d", len(paths))
	case *output == "":
		return flags.Misuse("matmul needs an output file, such as -o C.npy")
	}

	// Closing a device frees its tensors, so none is released here.
	host, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		return err
	}
	defer host.Close()
	a, err := loadFactor(ctx, host, paths[0])
	if err != nil {
		return err
	}
	b, err := loadFactor(ctx, host, paths[1])
	if err != nil {
		return err
	}
	dev, err := openDevice(ctx, *device)
	if err != nil {
		return err
	}
	defer dev.Close()

	c, err := multiply(ctx, dev, a, b)
	if *device == "" && needsCPU(dev, err) {
		c, err = multiply(ctx, host, a, b)
	}
	if err != nil {
		return explain(err, dev.Info(), a, b)
	}
	if err := writeOutput(*output, stdout, func(w io.Writer) error { return npy.Save(ctx, w, c) }); err != nil {
		return err
	}
	if !isStandardOutput(*output) {
		fmt.Fprintf(stdout, "%s: %v %v, computed on %v\n", *output, c.DType(), c.Shape(), c.Device())
	}
	return nil
}

// multiply returns a @ b on dev.
func multiply(ctx context.Context, dev *tensor.Device, a, b factor) (*tensor.Tensor, error) {
	result := promote(a.stored, b.stored)
	work := result
	if result == dtype.Bool {
		work = dtype.U8 // counts the true products
	}
	left, err := convert(ctx, a.values, work, dev)
	if err != nil {
		return nil, err
	}
	right, err := convert(ctx, b.values, work, dev)
	if err != nil {
		return nil, err
	}
	s := ops.NewScope(ctx, dev)
	defer s.Close()
	c := s.MatMul(left, right)
	if result == dtype.Bool {
		c = s.NotEqual(c, s.Scalar(0))
	}
	c = s.Keep(c)
	return c, cmp.Or(dev.Sync(ctx), c.Err())
}

// convert casts t where it is, and copies the result to dev.
func convert(ctx context.Context, t *tensor.Tensor, dt dtype.DType, dev *tensor.Device) (*tensor.Tensor, error) {
	s := ops.NewScope(ctx, t.Device())
	defer s.Close()
	return tensor.To(ctx, s.Cast(t, dt), dev)
}

// causeOf returns err without what an op adds for programmers: its name, its
// operands, and a line of this program.
func causeOf(err error) error {
	if failure, ok := errors.AsType[*tensor.OpError](err); ok {
		return failure.Err
	}
	return err
}

// explain puts a failed product into the user's terms.
func explain(err error, info tensor.DeviceInfo, a, b factor) error {
	cause := causeOf(err).Error()
	if errors.Is(err, tensor.ErrUnsupported) {
		dt := promote(a.stored, b.stored).String()
		cause = fmt.Sprintf("this device has no %s arithmetic: use --device cpu", dt)
		if slices.Contains(backend.LibraryAdds(info.Driver, info.API), dt) {
			cause += ", or install wgpu-native 27, which adds it where the adapter has it"
		}
	}
	return fmt.Errorf("cannot multiply %v by %v: %s", a, b, cause)
}
