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
	"github.com/weftgpu/weft/internal/apps/cli"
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
	output := flags.String("o", "", "write the product to this `file`")
	flags.StringVar(output, "output", "", "the same as -o `file`")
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
	a, b, err := loadFactors(ctx, host, paths[0], paths[1])
	if err != nil {
		return err
	}
	dev, err := openDevice(ctx, *device)
	if err != nil {
		return err
	}
	defer dev.Close()

	c, err := multiply(ctx, dev, a, b)
	if *device == "" && dev.Info().API != "cpu" && (errors.Is(err, tensor.ErrUnsupported) || errors.Is(err, tensor.ErrOutOfMemory)) {
		c, err = multiply(ctx, host, a, b)
	}
	if err != nil {
		return explain(err, dev.Info(), paths, a, b)
	}
	if err := writeOutput(*output, stdout, func(w io.Writer) error { return npy.Save(ctx, w, c) }); err != nil {
		return err
	}
	if !isStandardOutput(*output) {
		fmt.Fprintf(stdout, "%s: %v %v, computed on %v\n", *output, c.DType(), c.Shape(), c.Device())
	}
	return nil
}

// loadFactors reads both files onto the CPU, which holds every dtype.
func loadFactors(ctx context.Context, host *tensor.Device, pathA, pathB string) (a, b *tensor.Tensor, err error) {
	if a, err = loadArray(ctx, host, pathA); err == nil {
		b, err = loadArray(ctx, host, pathB)
	}
	return a, b, err
}

func loadArray(ctx context.Context, dev *tensor.Device, path string) (*tensor.Tensor, error) {
	f, err := openInput(path)
	if err != nil {
		return nil, err
	}
	defer closeInput(f)
	t, err := npy.Load(ctx, dev, f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// multiply returns a @ b on dev.
func multiply(ctx context.Context, dev *tensor.Device, a, b *tensor.Tensor) (*tensor.Tensor, error) {
	result := promote(a.DType(), b.DType())
	work := result
	if result == dtype.Bool {
		work = dtype.U8 // counts the true products
	}
	a, err := convert(ctx, a, work, dev)
	if err != nil {
		return nil, err
	}
	if b, err = convert(ctx, b, work, dev); err != nil {
		return nil, err
	}
	s := ops.NewScope(ctx, dev)
	defer s.Close()
	c := s.MatMul(a, b)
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

// promote returns the narrowest dtype that holds both, as NumPy chooses it.
func promote(a, b dtype.DType) dtype.DType {
	if a.Size() < b.Size() || a == dtype.Bool {
		a, b = b, a
	}
	unsigned := func(dt dtype.DType) bool { return dt == dtype.U8 || dt == dtype.U32 }
	switch {
	case a == b, b == dtype.Bool:
		return a
	case a.IsFloat() && (b.IsFloat() || b.Size() < a.Size()):
		return a
	case a.IsFloat() || b.IsFloat():
		return dtype.F64
	case a.Size() > b.Size() && (unsigned(b) || !unsigned(a)):
		return a
	case a.Size() == 1:
		return dtype.I32 // NumPy's int16, widened
	}
	return dtype.I64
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
func explain(err error, info tensor.DeviceInfo, paths []string, a, b *tensor.Tensor) error {
	cause := causeOf(err).Error()
	if errors.Is(err, tensor.ErrUnsupported) {
		dt := promote(a.DType(), b.DType()).String()
		cause = fmt.Sprintf("this device has no %s arithmetic: use --device cpu", dt)
		if slices.Contains(backend.LibraryAdds(info.Driver, info.API), dt) {
			cause += ", or install wgpu-native 27, which adds it where the adapter has it"
		}
	}
	return fmt.Errorf("cannot multiply %s (%v %v) by %s (%v %v): %s",
		paths[0], a.DType(), a.Shape(), paths[1], b.DType(), b.Shape(), cause)
}
