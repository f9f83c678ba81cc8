//go:build js

package main

import (
	"context"
	"io"
	"io/fs"
	"syscall/js"
	"time"

	"github.com/weftgpu/weft/wasm"
)

// windowSize trades the wait for each read from the browser against bytes that are read in vain.
const windowSize = 1 << 20

// A blob reads a JavaScript Blob a window at a time, so that a model's file is never all in Go's memory.
type blob struct {
	ctx    context.Context
	value  js.Value
	onRead func(bytes int) // may be nil

	window []byte
	start  int64 // of the window
}

func (b *blob) open() *io.SectionReader {
	return io.NewSectionReader(b, 0, int64(b.value.Get("size").Float()))
}

func (b *blob) ReadAt(p []byte, at int64) (n int, err error) {
	for n < len(p) {
		if at < b.start || at >= b.start+int64(len(b.window)) {
			if err := b.moveWindow(at); err != nil {
				return n, err
			}
		}
		copied := copy(p[n:], b.window[at-b.start:])
		n, at = n+copied, at+int64(copied)
	}
	if b.onRead != nil {
		b.onRead(n)
	}
	return n, nil
}

func (b *blob) moveWindow(start int64) error {
	buffer, err := wasm.Await(b.ctx, b.value.Call("slice", start, start+windowSize).Call("arrayBuffer"))
	if err != nil {
		return err
	}
	if b.window == nil {
		b.window = make([]byte, windowSize)
	}
	n := js.CopyBytesToGo(b.window[:windowSize], js.Global().Get("Uint8Array").New(buffer))
	if b.window, b.start = b.window[:n], start; n == 0 {
		return io.EOF
	}
	return nil
}

// A folder is a file system of blobs.
type folder map[string]*blob

func (f folder) Open(name string) (fs.File, error) {
	if f[name] == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return file{f[name].open(), name}, nil
}

// A file is an open blob, and its own fs.FileInfo.
type file struct {
	*io.SectionReader
	name string
}

func (f file) Stat() (fs.FileInfo, error) { return f, nil }
func (f file) Name() string               { return f.name }
func (file) Close() error                 { return nil }
func (file) Mode() fs.FileMode            { return 0o444 }
func (file) ModTime() time.Time           { return time.Time{} }
func (file) IsDir() bool                  { return false }
func (file) Sys() any                     { return nil }
