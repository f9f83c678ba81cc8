//go:build js

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"syscall/js"
	"time"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/gguf"
	"github.com/weftgpu/weft/models/llm"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wasm"
	"github.com/weftgpu/weft/wgpu"
)

// pickedFile is the name under which the page passes a GGUF file.
const pickedFile = "model.gguf"

// checkFile finds a download that was cut short or swapped for an error page, before it is kept.
func checkFile(ctx context.Context, name string, data js.Value) (damage string) {
	r := (&blob{ctx: ctx, value: data}).open()
	var err error
	if strings.HasSuffix(name, ".json") {
		var text []byte
		if text, err = io.ReadAll(r); err == nil {
			err = json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), new(struct{}))
		}
	} else {
		_, err = safetensors.Stat(ctx, r)
	}
	if err != nil {
		return name + ": " + err.Error()
	}
	return ""
}

type loadOptions struct {
	WebGPU   bool
	Patience float64 // the milliseconds that the browser has to offer a GPU
}

// load replaces the model, and reports the fraction done. If the files are to blame for a failure, it says why.
func (c *chat) load(ctx context.Context, blobs map[string]js.Value, opts loadOptions) (damage string, err error) {
	c.unload()
	if c.dev, err = openDevice(ctx, opts); err != nil {
		return "", err
	}
	files := watchedFolder(ctx, blobs)
	if picked := files[pickedFile]; picked != nil {
		c.model, err = loadGGUF(ctx, c.dev, picked.open())
	} else {
		c.model, err = llm.Load(ctx, c.dev, files, llm.Options{Quantize: ops.Q8_0})
	}
	if err == nil {
		c.conversation, err = c.model.NewConversation(llm.ConversationOptions{})
	}
	if err == nil {
		return "", nil
	}
	c.unload()
	if ctx.Err() != nil || errors.Is(err, tensor.ErrOutOfMemory) || errors.Is(err, tensor.ErrDeviceLost) {
		return "", err
	}
	return err.Error(), nil
}

func openDevice(ctx context.Context, opts loadOptions) (*tensor.Device, error) {
	if !opts.WebGPU {
		return cpu.Open(ctx, cpu.Options{})
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(opts.Patience)*time.Millisecond)
	defer cancel()
	return wgpu.Open(ctx, wgpu.Options{})
}

// watchedFolder reports each hundredth of the files that is read.
func watchedFolder(ctx context.Context, blobs map[string]js.Value) folder {
	var done, reported, total float64
	onRead := func(bytes int) {
		if done += float64(bytes); done-reported >= total/100 {
			reported = done
			_ = wasm.Progress(ctx, min(done/total, 1)) // the next read sees that the context has ended
		}
	}
	files := folder{}
	for name, value := range blobs {
		files[name] = &blob{ctx: ctx, value: value, onRead: onRead}
		total += value.Get("size").Float()
	}
	return files
}

func loadGGUF(ctx context.Context, dev *tensor.Device, r *io.SectionReader) (*llm.Model, error) {
	f, err := gguf.NewFile(r, r.Size())
	if err != nil {
		return nil, err
	}
	return llm.LoadGGUF(ctx, dev, f, llm.Options{})
}

func (c *chat) unload() {
	c.conversation.Close()
	c.model.Close()
	if c.dev != nil {
		_ = c.dev.Close() // a lost device fails to close, and is gone all the same
	}
	*c = chat{}
}
