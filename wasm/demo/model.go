//go:build js

package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/weftgpu/weft/internal/apps/models/minilm"
	"github.com/weftgpu/weft/tensor"
)

// A memoryFile is a checkpoint.Download. It can seek, which lets the model's
// reader skip a copy.
type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

// Discard has nothing to do, since the page's script decides what is kept.
func (memoryFile) Discard(damage error) error { return damage }

func (p *page) openFile(name string) (io.ReadCloser, error) {
	return memoryFile{bytes.NewReader(p.files[name])}, nil
}

// missingFiles lists, in order, what must be added before loadModel.
func (p *page) missingFiles() []string {
	return slices.DeleteFunc(slices.Clone(minilm.Files), func(name string) bool {
		return p.model != nil || p.files[name] != nil
	})
}

// addFile holds one of the model's files for loadModel, or says what is wrong with it.
func (p *page) addFile(ctx context.Context, name string, data []byte) (damage string) {
	p.files[name] = data
	if err := minilm.CheckFile(ctx, p.openFile, name); err != nil {
		delete(p.files, name)
		return err.Error()
	}
	return ""
}

// loadModel puts the model on the device, if it is not there, or says why its
// files do not make one. After an error they are still held, for another try.
func (p *page) loadModel(ctx context.Context) (damage string, err error) {
	if p.model != nil {
		return "", nil
	}
	p.model, err = minilm.Load(ctx, p.devices.Main(), p.openFile)
	if err != nil && (ctx.Err() != nil || errors.Is(err, tensor.ErrOutOfMemory) || p.lost(ctx)) {
		return "", err
	}
	clear(p.files)
	if err != nil {
		damage = err.Error()
	}
	return damage, nil
}

func (p *page) closeModel() {
	if p.model != nil {
		p.model.Close()
	}
	p.model, p.embeddings = nil, nil
}
