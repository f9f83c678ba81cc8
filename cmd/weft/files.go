package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/internal/files/atomicfile"
)

// standardStream stands for standard input or output in place of a path.
const standardStream = "-"

func openInput(path string) (*os.File, error) {
	if path == standardStream {
		return os.Stdin, nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder, not a file", path)
	}
	return os.Open(path)
}

// isRegularFile reports whether what path holds can be read twice, as that of a pipe cannot.
func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return path != standardStream && err == nil && info.Mode().IsRegular()
}

// isSameFile reports whether two paths lead to one file, which exists.
func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// closeInput leaves standard input open, for the next array in it.
func closeInput(f *os.File) {
	if f != os.Stdin {
		_ = f.Close() // it was only read
	}
}

// randomAccess returns all of r. A pipe has to be read into memory for that.
func randomAccess(r io.Reader) (*io.SectionReader, error) {
	if f, ok := r.(*os.File); ok {
		if size, err := f.Seek(0, io.SeekEnd); err == nil {
			return io.NewSectionReader(f, 0, size), nil
		}
	}
	data, err := io.ReadAll(r)
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), err
}

// outputFlag defines -o and its long form.
func outputFlag(flags *cli.Flags, usage string) *string {
	path := flags.String("o", "", usage)
	flags.StringVar(path, "output", "", "the same as -o `file`")
	return path
}

// writeOutput replaces the file at path only if fill succeeds.
func writeOutput(path string, stdout io.Writer, fill func(io.Writer) error) error {
	if path == standardStream {
		return explainWrite("standard output", fill(stdout))
	}
	return explainWrite(path, atomicfile.Write(path, fill))
}

// checkOutput finds out before long work whether its result could be written.
func checkOutput(path string) error {
	if info, err := os.Stat(path); path == standardStream || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil // closing a pipe would end it for its reader
	}
	errTrial := errors.New("only a trial")
	if err := atomicfile.Write(path, func(io.Writer) error { return errTrial }); !errors.Is(err, errTrial) {
		return explainWrite(path, err)
	}
	return nil
}

// explainWrite reduces an error, if any, to the place and the system's reason.
func explainWrite(place string, err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot write %s: %w", place, causeOf(err))
}

// isStandardOutput reports whether writing to path would mix with what is printed.
func isStandardOutput(path string) bool {
	file, fileErr := os.Stat(path)
	out, outErr := os.Stdout.Stat()
	return path == standardStream || fileErr == nil && outErr == nil && os.SameFile(file, out)
}
