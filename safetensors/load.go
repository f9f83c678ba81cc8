package safetensors

import (
	"context"
	"fmt"
	"io"
	"maps"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/files/tensorio"
	"github.com/weftgpu/weft/tensor"
)

// A File holds loaded tensors, by name. Use [tensor.Lookup] to take one, so that
// a mistyped name is an error.
type File struct {
	Tensors  map[string]*tensor.Tensor
	Metadata map[string]string
}

// Release releases every tensor that is still in f.Tensors.
func (f *File) Release() {
	if f != nil {
		tensorio.Release(f.Tensors)
	}
}

// Options configures loading. The zero value loads everything.
type Options struct {
	// Select reports whether to load a tensor. The others take no memory.
	Select func(name string) bool
}

func (o Options) selects(name string) bool { return o.Select == nil || o.Select(name) }

// Load reads one file from r onto dev. The caller releases the result.
func Load(ctx context.Context, dev *tensor.Device, r io.Reader, opts Options) (*File, error) {
	f := newFile()
	return f.finish(f.load(ctx, dev, r, opts))
}

// LoadPath is like [Load] for the model at path, which names a safetensors
// file, the JSON index of a sharded model, or a folder that holds either.
func LoadPath(ctx context.Context, dev *tensor.Device, path string, opts Options) (*File, error) {
	f := newFile()
	return f.finish(eachShard(path, opts, func(r io.Reader, sh *shard) error {
		if err := f.load(ctx, dev, r, Options{Select: sh.provides}); err != nil {
			return err
		}
		return sh.check(func(name string) bool { return f.Tensors[name] != nil })
	}))
}

func newFile() *File {
	return &File{Tensors: map[string]*tensor.Tensor{}, Metadata: map[string]string{}}
}

// finish makes a load succeed whole, or leave nothing behind.
func (f *File) finish(err error) (*File, error) {
	if err != nil {
		f.Release()
		return nil, wrap(err)
	}
	return f, nil
}

// load adds the selected tensors of r to f.
func (f *File) load(ctx context.Context, dev *tensor.Device, r io.Reader, opts Options) error {
	h, err := scan(ctx, r, func(s *tensorio.Stream, info Info) error {
		if !opts.selects(info.Name) {
			return s.Skip(ctx, info.Bytes, "data")
		}
		t, err := loadTensor(ctx, dev, s, info)
		if err == nil {
			f.Tensors[info.Name] = t
		}
		return tensorio.SuggestSkipping(err, "Options.Select")
	})
	if err == nil {
		maps.Copy(f.Metadata, h.Metadata)
	}
	return err
}

func loadTensor(ctx context.Context, dev *tensor.Device, s *tensorio.Stream, info Info) (*tensor.Tensor, error) {
	encoding, known := encodings[info.Type]
	if !known {
		return nil, engine.Errorf(tensor.ErrDType, "dtype %q is not supported", info.Type)
	}
	return s.Tensor(ctx, dev, encoding, info.Shape)
}

// scan reads a file's header and calls consume at the start of each tensor's data.
func scan(ctx context.Context, r io.Reader, consume func(*tensorio.Stream, Info) error) (*Header, error) {
	s, err := tensorio.NewStream(ctx, r)
	if err != nil {
		return nil, err
	}
	h, err := readHeader(s)
	if err != nil {
		return nil, err
	}
	for _, info := range h.Tensors {
		if err := consume(s, info); err != nil {
			return nil, fmt.Errorf("tensor %q: %w", info.Name, err)
		}
	}
	return h, nil
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("safetensors: %w", err)
}
