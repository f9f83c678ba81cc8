package gguf

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/tensor"
)

// A File is an open GGUF file, or all the parts of a split one. Its tensors may
// be loaded from several goroutines at once.
type File struct {
	Metadata Metadata
	Tensors  []TensorInfo // in their listed order

	byName map[string]placed
	opened []*os.File
}

// Open reads the header of the file at path, and checks that the data is all
// there. The caller closes the result.
//
// The path may name any part of a split file, such as model-00001-of-00003.gguf.
// The result then has the tensors of all the parts, and the metadata of the first
// without the keys that number them.
func Open(path string) (*File, error) {
	f := &File{}
	if err := f.open(path); err != nil {
		_ = f.Close() // it was only read
		return nil, wrap(err)
	}
	return f, nil
}

// NewFile is like [Open] for the size bytes of r, which must stay readable while
// tensors are loaded. It refuses one part of a split file.
func NewFile(r io.ReaderAt, size int64) (*File, error) {
	if err := engine.NotNil("reader", r); err != nil {
		return nil, wrap(err)
	}
	h, err := readHeader(r, max(size, 0))
	if err != nil {
		return nil, wrap(err)
	}
	if p := h.part(); p.count > 1 {
		return nil, wrap(fmt.Errorf("this is %v of a split file, and the others can be found only by its path", p))
	}
	f := &File{Metadata: h.metadata}
	if err := f.add(h); err != nil {
		return nil, wrap(err)
	}
	return f, nil
}

func (f *File) open(path string) error {
	h, err := f.openPart(path)
	if err != nil {
		return err
	}
	if h.part().count > 1 {
		err = f.join(path, h)
	} else {
		f.Metadata, err = h.metadata, f.add(h)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// openPart reads the header of one file, which stays open until f is closed.
func (f *File) openPart(path string) (*header, error) {
	info, err := os.Stat(path) // before opening, which would wait on a named pipe
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder, not a file", path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file, and GGUF cannot be read from a pipe", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f.opened = append(f.opened, file)
	h, err := readHeader(file, info.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return h, nil
}

func (f *File) add(h *header) error {
	if f.byName == nil {
		f.byName = make(map[string]placed, len(h.tensors))
	}
	for _, t := range h.tensors {
		if _, seen := f.byName[t.Name]; seen {
			return fmt.Errorf("the header is invalid: tensor %.100q appears twice", t.Name)
		}
		f.byName[t.Name] = t
		t.Shape = slices.Clone(t.Shape) // the caller may change the list
		f.Tensors = append(f.Tensors, t.TensorInfo)
	}
	return nil
}

// Close closes the files that [Open] opened. The metadata, and tensors that are already loaded, stay good.
func (f *File) Close() error {
	if f == nil {
		return nil
	}
	var errs []error
	for _, file := range f.opened {
		errs = append(errs, file.Close())
	}
	f.opened = nil
	return wrap(errors.Join(errs...))
}

// Info describes the tensor of a name, if the file has it.
func (f *File) Info(name string) (TensorInfo, bool) {
	t, err := f.find(name)
	t.Shape = slices.Clone(t.Shape)
	return t.TensorInfo, err == nil
}

// Data returns a reader of a tensor's stored bytes, also for a type that Weft can name but not load.
func (f *File) Data(name string) (*io.SectionReader, error) {
	t, err := f.find(name)
	if err != nil {
		return nil, wrap(err)
	}
	if !t.Type.known() {
		return nil, t.blame(t.unsupported())
	}
	return t.data(), nil
}

func (f *File) find(name string) (placed, error) {
	if f == nil {
		return placed{}, engine.Errorf(tensor.ErrArgument, "the file is nil")
	}
	t, found := f.byName[name]
	if !found {
		return t, engine.Errorf(ErrNotFound, "the file has no tensor %q", name)
	}
	return t, nil
}

func (t placed) data() *io.SectionReader { return io.NewSectionReader(t.file, t.offset, t.Bytes) }

func (t placed) unsupported() error {
	return engine.Errorf(tensor.ErrDType, "%v is not supported: of the quantised types, Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q4_K, Q5_K and Q6_K are", t.Type)
}

func (t placed) blame(err error) error {
	if err == nil {
		return nil
	}
	return wrap(fmt.Errorf("tensor %q: %w", t.Name, err))
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("gguf: %w", err)
}
