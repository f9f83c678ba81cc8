package wgpu

import (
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

// A pipeline is a shader that is being compiled, or the outcome of that.
type pipeline struct {
	key    pipelineKey
	layout driver.Object // of its storage buffers
	users  int

	// compiled is closed once the fields below are set.
	compiled  chan struct{}
	object    driver.Object
	immediate bool // whether its parameters travel as immediates
	err       error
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

// release remembers a rejection, but no error that might pass.
func (c *pipelineCache) release(p *pipeline) {
	if p.users--; p.users > 0 {
		return
	}
	delete(c.used, p.key)
	if p.err == nil || isRejection(p.err) {
		c.idle.Add(p.key, p)
	}
}

func (c *pipelineCache) purge() {
	for _, p := range c.used {
		if p.object != nil {
			c.discard(p.object)
		}
	}
	clear(c.used)
	c.idle.Purge()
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
