package hub

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"time"
)

func (r *repository) download(context.Context, string) (string, error) {
	return "", errorf(errors.ErrUnsupported, "a browser has no file system to download to: use hub.FS")
}

// open downloads a file into memory.
func (r *repository) open(ctx context.Context, name string) (fs.File, error) {
	if err := checkFileName(name); err != nil {
		return nil, err
	}
	if r.opts.Offline {
		return nil, classify(errNotCached, fs.ErrNotExist)
	}
	pin, meta, err := r.pin(ctx, name, nil)
	if err != nil {
		return nil, err
	}
	var contents buffer
	var version string // of the contents
	err = r.fetch(ctx, pin, name, meta, func(t *transfer, meta *metadata) error {
		if meta.missing {
			return errNoFile
		}
		if now := cmp.Or(meta.hash, meta.etag); now != version {
			contents, version = contents[:0], now
		}
		// WebAssembly never returns memory, so growing by steps would cost several times the file.
		const trusted = 1 << 30
		contents = slices.Grow(contents, max(0, int(min(meta.size, trusted))-len(contents)))
		_, err := t.resume(ctx, &contents, int64(len(contents)), meta)
		return err
	})
	if err != nil {
		return nil, err
	}
	return memoryFile{bytes.NewReader(contents), path.Base(name)}, nil
}

// A buffer is a [partialFile] in memory.
type buffer []byte

func (b *buffer) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(*b).ReadAt(p, offset)
}

// WriteAt is only ever called with the offset of the end.
func (b *buffer) WriteAt(p []byte, offset int64) (int, error) {
	*b = append((*b)[:offset], p...)
	return len(p), nil
}

func (b *buffer) Truncate(size int64) error {
	*b = (*b)[:size]
	return nil
}

// A memoryFile is an [fs.File], and its own [fs.FileInfo].
type memoryFile struct {
	*bytes.Reader
	name string
}

func (f memoryFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f memoryFile) Close() error               { return nil }
func (f memoryFile) Name() string               { return f.name }
func (f memoryFile) Mode() fs.FileMode          { return 0o444 }
func (f memoryFile) ModTime() time.Time         { return time.Time{} }
func (f memoryFile) IsDir() bool                { return false }
func (f memoryFile) Sys() any                   { return nil }
