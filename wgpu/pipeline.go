package wgpu

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weftgpu/weft/wgpu/internal/driver"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// keptPipelines is how many compiled shaders a device keeps, until its work proves
// to need more. One takes about a megabyte of a driver's memory, and up to a second
// to compile again. A large model has some dozens.
const keptPipelines = 256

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

// A pipeline is a shader, and what it has been compiled to.
type pipeline struct {
	key     pipelineKey
	shader  plan.Shader
	layout  driver.Object // of its storage buffers
	users   int           // kernels, and the compiler
	lastUse uint64        // by the cache's clock

	compilation *compilation  // nil if the shader is still to be compiled
	object      driver.Object // nil unless that has succeeded
	immediate   bool          // whether its parameters travel as immediates
	evicted     bool
}

// A pipelineCache keeps the outcomes of the compilations that were used last.
//
// It evicts those of live kernels too, since the engine caches thousands of them.
// Each one that has to be compiled again raises the limit, so a loop over more
// shaders than the limit compiles each of them twice at most.
type pipelineCache struct {
	all     map[pipelineKey]*pipeline // those with users or an outcome
	kept    []*pipeline               // those with an outcome
	limit   int
	clock   uint64
	discard func(driver.Object)
}

func newPipelineCache(discard func(driver.Object)) pipelineCache {
	return pipelineCache{all: map[pipelineKey]*pipeline{}, limit: keptPipelines, discard: discard}
}

// touch marks p as the pipeline that was used last.
func (c *pipelineCache) touch(p *pipeline) {
	c.clock++
	p.lastUse = c.clock
	if p.evicted {
		p.evicted = false
		c.limit++
	}
}

// keep adds a pipeline that has just been compiled or rejected.
func (c *pipelineCache) keep(p *pipeline) {
	c.touch(p)
	c.kept = append(c.kept, p)
	if len(c.kept) > c.limit {
		c.evict(slices.MinFunc(c.kept, func(a, b *pipeline) int { return cmp.Compare(a.lastUse, b.lastUse) }))
	}
}

func (c *pipelineCache) evict(p *pipeline) {
	c.kept = slices.DeleteFunc(c.kept, func(other *pipeline) bool { return other == p })
	if p.object != nil {
		c.discard(p.object)
	}
	p.compilation, p.object, p.evicted = nil, nil, true
	c.forgetIfUnused(p)
}

func (c *pipelineCache) release(p *pipeline) {
	p.users--
	c.forgetIfUnused(p)
}

func (c *pipelineCache) forgetIfUnused(p *pipeline) {
	if p.users == 0 && p.compilation == nil {
		delete(c.all, p.key)
	}
}

func (c *pipelineCache) purge() {
	for len(c.kept) > 0 {
		c.evict(c.kept[0])
	}
}

// acquirePipeline returns the pipeline for a dispatch, which may not be compiled.
func (d *device) acquirePipeline(shader plan.Shader, sig signature, params int) (*pipeline, error) {
	key := pipelineKey{shader.Key, sig, params}
	p := d.pipelines.all[key]
	if p == nil {
		layout, err := d.layout(sig)
		if err != nil {
			return nil, d.check(fmt.Errorf("compiling shader %q: %w", shader.Name, err))
		}
		p = &pipeline{key: key, shader: shader, layout: layout}
		d.pipelines.all[key] = p
	}
	p.users++
	return p, nil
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
