package npy

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/files/tensorio"
	"github.com/weftgpu/weft/tensor"
)

const suffix = ".npy"

// LoadArchive reads every array of a .npz archive of the given size, plain or
// compressed, onto dev. The caller releases the tensors. [tensor.Lookup] takes
// one by name, and fails on a mistyped one.
func LoadArchive(ctx context.Context, dev *tensor.Device, r io.ReaderAt, size int64) (map[string]*tensor.Tensor, error) {
	return LoadArchiveWith(ctx, dev, r, size, LoadOptions{})
}

// LoadOptions configures [LoadArchiveWith]. The zero value loads everything.
type LoadOptions struct {
	// Select reports whether to load an array, whose name comes without ".npy".
	// The others are not read, so they may be of any type.
	Select func(name string) bool
}

// LoadArchiveWith is [LoadArchive] with options. It can load the numbers from an
// archive that also holds text or objects.
func LoadArchiveWith(ctx context.Context, dev *tensor.Device, r io.ReaderAt, size int64, opts LoadOptions) (map[string]*tensor.Tensor, error) {
	tensors := map[string]*tensor.Tensor{}
	err := eachMember(ctx, r, size, func(name string, s *tensorio.Stream) error {
		if opts.Select != nil && !opts.Select(name) {
			return nil
		}
		t, err := load(ctx, dev, s)
		if err != nil {
			return tensorio.SuggestSkipping(err, "LoadArchiveWith")
		}
		tensors[name] = t
		return checkEnd(s)
	})
	if err != nil {
		tensorio.Release(tensors)
		return nil, wrap(err)
	}
	return tensors, nil
}

// StatArchive describes the arrays of a .npz archive, in their stored order.
func StatArchive(ctx context.Context, r io.ReaderAt, size int64) ([]Info, error) {
	var infos []Info
	err := eachMember(ctx, r, size, func(name string, s *tensorio.Stream) error {
		info, err := stat(ctx, s)
		info.Name = name
		infos = append(infos, info)
		if err != nil || info.DType == 0 {
			return err
		}
		return checkEnd(s)
	})
	if err != nil {
		return nil, wrap(err)
	}
	return infos, nil
}

// checkEnd reads a member's end, which is when package zip compares checksums.
func checkEnd(s *tensorio.Stream) error {
	n, err := io.CopyN(io.Discard, s, 1)
	switch {
	case n > 0:
		return errors.New("it holds more data than its shape accounts for")
	case errors.Is(err, io.EOF):
		return nil
	}
	return fmt.Errorf("its data is corrupt: %w", err)
}

func eachMember(ctx context.Context, r io.ReaderAt, size int64, visit func(name string, s *tensorio.Stream) error) error {
	if err := tensorio.CheckArguments(ctx, "reader", r); err != nil {
		return err
	}
	members, err := openArchive(r, size)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, f := range members {
		name := strings.TrimSuffix(f.Name, suffix)
		if seen[name] {
			return fmt.Errorf("array %q appears twice", name)
		}
		seen[name] = true
		if err := visitMember(f, func(s *tensorio.Stream) error { return visit(name, s) }); err != nil {
			return fmt.Errorf("array %q: %w", name, err)
		}
	}
	return nil
}

func visitMember(f *zip.File, visit func(*tensorio.Stream) error) error {
	r, err := f.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	size := int64(-1) // what a compressed member claims to hold proves nothing
	if f.Method == zip.Store {
		size = int64(f.CompressedSize64)
	}
	return visit(tensorio.SizedStream(r, size))
}

// openArchive returns the members that hold arrays.
func openArchive(r io.ReaderAt, size int64) ([]*zip.File, error) {
	prefix, err := tensorio.Prefix(io.NewSectionReader(r, 0, size), tensorio.PrefixSize)
	switch format := tensorio.Identify(prefix); {
	case errors.Is(err, tensorio.ErrEmpty):
		return nil, cutShort(err, err.Error())
	case err != nil:
		return nil, err
	case format != tensorio.NPZ && format != tensorio.Zip && !strings.HasPrefix(tensorio.ZipMagic, string(prefix)):
		return nil, format.InsteadOf(tensorio.NPZ)
	}
	archive, err := zip.NewReader(r, size)
	switch {
	case errors.Is(err, zip.ErrFormat), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		// The list comes last, so a cut at any point takes away some of it.
		return nil, cutShort(err, "the archive is truncated or corrupt: it does not end with a list of its members")
	case err != nil && !errors.Is(err, zip.ErrInsecurePath): // names never become paths here
		return nil, fmt.Errorf("the archive cannot be read: %w", err)
	}
	return arrayMembers(archive.File, uint64(size))
}

// cutShort returns an error that matches both its cause and [io.ErrUnexpectedEOF].
func cutShort(cause error, text string) error {
	return engine.Errorf(errors.Join(cause, io.ErrUnexpectedEOF), "%s", text)
}

func arrayMembers(files []*zip.File, room uint64) ([]*zip.File, error) {
	var arrays []*zip.File
	for _, f := range files {
		// Members that overlap would multiply a small file's data.
		if f.CompressedSize64 > room {
			return nil, errors.New("the archive is corrupt: its members claim more bytes than it has")
		}
		room -= f.CompressedSize64
		switch {
		case strings.HasSuffix(f.Name, "data.pkl"):
			return nil, tensorio.TorchZip.InsteadOf(tensorio.NPZ)
		case strings.HasSuffix(f.Name, suffix) && !strings.HasPrefix(f.Name, "__MACOSX/"):
			arrays = append(arrays, f)
		}
	}
	if len(arrays) == 0 && len(files) > 0 {
		return nil, errors.New("this zip archive holds no .npy files")
	}
	return arrays, nil
}

// ArchiveOptions configures [SaveArchive].
type ArchiveOptions struct {
	Compress bool // as numpy.savez_compressed does
}

// SaveArchive writes the tensors to w as a .npz archive, in order of name.
func SaveArchive(ctx context.Context, w io.Writer, tensors map[string]*tensor.Tensor, opts ArchiveOptions) error {
	if err := tensorio.CheckArguments(ctx, "writer", w); err != nil {
		return wrap(err)
	}
	method := zip.Store
	if opts.Compress {
		method = zip.Deflate
	}
	// Zip's earliest date makes the same tensors give the same bytes.
	epoch := time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)
	archive := zip.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name + suffix, Method: method, Modified: epoch})
		if err == nil {
			err = save(ctx, member, tensors[name])
		}
		if err != nil {
			return wrap(fmt.Errorf("array %q: %w", name, err))
		}
	}
	return wrap(archive.Close())
}
