package wgpu

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/weftgpu/weft/wgpu/internal/driver"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// idlePipelines is how many pipelines outlive the last kernel to use them. One
// takes up to a megabyte to keep, and up to a second to compile again.
const idlePipelines = 128

// A signature is the layout of a shader's storage buffers.
type signature struct {
	count    uint8
	writable uint32 // bit i is for binding i
}

func signatureOf(bindings []plan.Binding) signature {
	sig := signature{count: uint8(len(bindings))}
	for i, b := range bindings {
		if b.Writable {
			sig.writable |= 1 << i
		}
	}
	return sig
}

type pipelineKey struct {
	shader    any
	signature signature
	params    int // bytes
}

// A pipeline is a compiled shader, or the record that it was rejected.
type pipeline struct {
	key       pipelineKey
	object    driver.Object
	layout    driver.Object // of its storage buffers
	immediate bool
	rejection error
	users     int
}

// A pipelineCache holds the pipelines of live kernels, which the engine bounds,
// and the idle ones that were used last.
type pipelineCache struct {
	used    map[pipelineKey]*pipeline
	idle    *simplelru.LRU[pipelineKey, *pipeline]
	discard func(driver.Object)
}

func newPipelineCache(discard func(driver.Object)) pipelineCache {
	idle, _ := simplelru.NewLRU(idlePipelines, func(_ pipelineKey, p *pipeline) { // fails only on a bad size
		if p.users == 0 && p.object != nil {
			discard(p.object)
		}
	})
	return pipelineCache{used: map[pipelineKey]*pipeline{}, idle: idle, discard: discard}
}

func (c *pipelineCache) find(key pipelineKey) *pipeline {
	if p := c.used[key]; p != nil {
		return p
	}
	p, _ := c.idle.Get(key)
	return p
}

func (c *pipelineCache) acquire(p *pipeline) {
	if p.users++; p.users == 1 {
		c.idle.Remove(p.key)
		c.used[p.key] = p
	}
}

func (c *pipelineCache) release(p *pipeline) {
	if p.users--; p.users == 0 {
		delete(c.used, p.key)
		c.idle.Add(p.key, p)
	}
}

func (c *pipelineCache) purge() {
	for _, p := range c.used {
		c.discard(p.object)
	}
	clear(c.used)
	c.idle.Purge()
}

// pipeline returns the pipeline for a dispatch, acquired.
func (d *device) pipeline(ctx context.Context, shader plan.Shader, sig signature, params int) (*pipeline, error) {
	key := pipelineKey{shader.Key, sig, params}
	p := d.pipelines.find(key)
	if p == nil {
		p = &pipeline{key: key}
		err := d.compile(ctx, shader, p)
		if _, rejected := errors.AsType[*driver.Rejection](err); rejected {
			p.rejection = fmt.Errorf("the device rejected shader %q: %w", shader.Name, err)
			d.pipelines.idle.Add(key, p)
		} else if err != nil {
			return nil, d.check(fmt.Errorf("compiling shader %q: %w", shader.Name, err))
		}
	}
	if p.rejection != nil {
		return nil, p.rejection
	}
	d.pipelines.acquire(p)
	return p, nil
}

func (d *device) compile(ctx context.Context, shader plan.Shader, p *pipeline) error {
	source, err := shader.Source()
	if err != nil {
		return err
	}
	if p.layout, err = d.layout(p.key.signature); err != nil {
		return err
	}
	program := driver.Program{Source: source, Entry: "main", Layouts: []driver.Object{p.layout}}
	if custom, ok := shader.Key.(customKey); ok {
		program.Entry = custom.entry
	} else {
		program.Source, p.immediate = d.declareParams(source, p.key.params)
	}
	if p.immediate {
		program.Immediate = p.key.params
	} else if p.key.params > 0 {
		program.Layouts = append(program.Layouts, d.uniforms.layout)
	}
	p.object, err = d.gpu.NewPipeline(ctx, &program)
	return err
}

// layout returns the one layout for a signature, so that pipelines share bind
// groups. Signatures are few, and their layouts are kept until Close.
func (d *device) layout(sig signature) (driver.Object, error) {
	if layout, ok := d.layouts[sig]; ok {
		return layout, nil
	}
	access := make([]driver.Access, sig.count)
	for i := range access {
		if sig.writable>>i&1 != 0 {
			access[i] = driver.Writable
		}
	}
	layout, err := d.gpu.NewLayout(access)
	if err == nil {
		d.layouts[sig] = layout
	}
	return layout, err
}
