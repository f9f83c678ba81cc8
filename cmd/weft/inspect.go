package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/internal/files/tensorio"
	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/onnx"
	"github.com/weftgpu/weft/safetensors"
)

const inspectHelp = `
Usage: weft inspect FILE...

Lists each tensor's name, type, shape and size, and any metadata, and checks that
the data is all there. A FILE is a .npy, .npz, safetensors or GGUF file, whatever
its name, or the index or folder of a sharded model. Any part of a split GGUF file
stands for all of it. "-" is standard input.

For an ONNX model it lists the inputs, outputs and operators, and any that Weft
does not support.
`

// contents is what a file holds, whatever its format.
type contents struct {
	tensors  []listed
	metadata map[string]string
	model    *onnx.Info // in place of those, for an ONNX file
}

// stored has the fields that npy.Info and safetensors.Info share.
type stored = npy.Info

// A listed tensor loads as its DType, or else as quantised blocks, or not at all.
type listed struct {
	stored
	quantised bool
}

func inspect(ctx context.Context, args []string, stdout io.Writer) error {
	flags := cli.NewFlags("weft inspect", inspectHelp)
	paths, err := flags.Parse(args, stdout)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return flags.Misuse("inspect needs a file")
	}
	var failures []error
	gap := ""
	for _, path := range paths {
		c, err := examine(ctx, path)
		if err == nil {
			_, err = fmt.Fprint(stdout, gap, c.describe(path))
			gap = "\n"
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func examine(ctx context.Context, path string) (contents, error) {
	if info, err := os.Stat(path); err == nil && (info.IsDir() || strings.HasSuffix(path, ".json")) {
		return fromSafetensors(safetensors.StatPath(ctx, path))
	}
	f, err := openInput(path)
	if err != nil {
		return contents{}, err
	}
	defer closeInput(f)
	c, err := examineFile(ctx, f)
	if err != nil && !strings.Contains(err.Error(), path+": ") { // a reader that opens paths names them itself
		err = fmt.Errorf("%s: %w", path, err)
	}
	return c, err
}

func examineFile(ctx context.Context, f *os.File) (contents, error) {
	prefix, err := tensorio.Prefix(f, tensorio.PrefixSize)
	if err != nil {
		return contents{}, err
	}
	var r io.Reader = f
	if _, err := f.Seek(-int64(len(prefix)), io.SeekCurrent); err != nil {
		r = io.MultiReader(bytes.NewReader(prefix), f) // a pipe
	}
	switch format := tensorio.Identify(prefix); format {
	case tensorio.NPY:
		return examineArrays(ctx, r)
	case tensorio.NPZ, tensorio.Zip:
		return examineArchive(ctx, f)
	case tensorio.Safetensors:
		return fromSafetensors(safetensors.Stat(ctx, r))
	case tensorio.GGUF:
		return examineGGUF(f, r)
	case tensorio.ONNX:
		model, err := onnx.Stat(ctx, r)
		if err != nil {
			return contents{}, forUsers(err)
		}
		return contents{model: model}, nil
	default:
		return contents{}, format.InsteadOf("a .npy, .npz, safetensors, GGUF or ONNX file")
	}
}

// examineArrays lists all that numpy.save has appended to one file.
func examineArrays(ctx context.Context, r io.Reader) (c contents, err error) {
	for {
		info, err := npy.Stat(ctx, r)
		switch {
		case errors.Is(err, io.EOF):
			return c, nil
		case err != nil && len(c.tensors) > 0:
			return c, fmt.Errorf("after array %d: %w", len(c.tensors), err)
		case err != nil:
			return c, err
		}
		c.tensors = append(c.tensors, listed{stored: info})
		if info.DType == 0 && info.Bytes == 0 { // its size is unknown, and so is where the next begins
			return c, nil
		}
	}
}

func examineArchive(ctx context.Context, f *os.File) (contents, error) {
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return contents{}, errors.New("a .npz archive cannot be read from a pipe")
	}
	infos, err := npy.StatArchive(ctx, f, size)
	var c contents
	for _, info := range infos {
		c.tensors = append(c.tensors, listed{stored: info})
	}
	return c, err
}

func fromSafetensors(h *safetensors.Header, err error) (contents, error) {
	if err != nil {
		return contents{}, err
	}
	c := contents{metadata: h.Metadata}
	for _, t := range h.Tensors {
		c.tensors = append(c.tensors, listed{stored: stored{Name: t.Name, Type: t.Type, DType: t.DType, Shape: t.Shape, Bytes: t.Bytes}})
	}
	slices.SortFunc(c.tensors, func(a, b listed) int { return strings.Compare(a.Name, b.Name) })
	return c, nil
}

func (c contents) describe(path string) string {
	if c.model != nil {
		return describeModel(path, c.model)
	}
	var rows, b strings.Builder
	var elements, size int64
	for _, t := range c.tensors {
		n := int64(1)
		for _, d := range t.Shape {
			n *= int64(d)
		}
		elements, size = elements+n, size+t.Bytes
		rows.WriteString(row(t))
	}
	fmt.Fprintf(&b, "%s: %s, %s, %s\n", path, plural(int64(len(c.tensors)), "tensor"), plural(elements, "element"), byteSize(size))
	b.WriteString(describeMetadata(c.metadata))
	if len(c.tensors) > 0 {
		b.WriteString("\n" + table("NAME\tSTORED\tLOADS AS\tSHAPE\tSIZE\n"+rows.String()))
	}
	return b.String()
}

func describeMetadata(metadata map[string]string) string {
	var b strings.Builder
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		fmt.Fprintf(&b, "metadata %s: %s\n", cli.Printable(key), cli.Printable(metadata[key]))
	}
	return b.String()
}

func row(t listed) string {
	loadsAs, size := t.DType.String(), byteSize(t.Bytes)
	if t.quantised {
		loadsAs = "quantised"
	} else if t.DType == 0 {
		loadsAs = "unsupported"
		if t.Bytes == 0 {
			size = "-"
		}
	}
	return fmt.Sprintf("%s\t%s\t%s\t%v\t%s\n", cmp.Or(cli.Printable(t.Name), "-"), cli.Printable(t.Type), loadsAs, t.Shape, size)
}
