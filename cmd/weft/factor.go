package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/tensor"
)

// A factor is an array from a .npy file.
type factor struct {
	path   string
	stored numpyType // which may be narrower than the dtype of the values
	values *tensor.Tensor
}

func (f factor) String() string {
	return fmt.Sprintf("%s (%v %v)", f.path, f.values.DType(), f.values.Shape())
}

// loadFactor reads an array onto the CPU, which holds every dtype.
func loadFactor(ctx context.Context, host *tensor.Device, path string) (factor, error) {
	f, err := openInput(path)
	if err != nil {
		return factor{}, err
	}
	defer closeInput(f)
	var values *tensor.Tensor
	info, array, err := peekArray(ctx, f)
	if err == nil {
		values, err = npy.Load(ctx, host, array)
	}
	if err != nil {
		return factor{}, fmt.Errorf("%s: %w", path, causeOf(err))
	}
	return factor{path: path, stored: numpyTypes[info.Type], values: values}, nil
}

// peekArray describes the next array in f, and returns a reader that still has it.
func peekArray(ctx context.Context, f *os.File) (npy.Info, io.Reader, error) {
	start, err := f.Seek(0, io.SeekCurrent)
	if err != nil { // a pipe can be read only once
		var array bytes.Buffer
		info, err := npy.Stat(ctx, io.TeeReader(f, &array))
		return info, bytes.NewReader(array.Bytes()), err
	}
	info, err := npy.Stat(ctx, f)
	if err == nil {
		_, err = f.Seek(start, io.SeekStart)
	}
	return info, f, err
}
