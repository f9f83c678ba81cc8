package wgpu

import (
	"context"
	"fmt"
	"runtime"

	"github.com/weftgpu/weft/wgpu/internal/driver"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// maxCompiles bounds the shaders that one device compiles at a time. It has a
// floor so that a slow one or two leave room for others, and because a browser,
// which compiles on threads of its own, reports one processor.
var maxCompiles = max(runtime.NumCPU(), 8)

// acquirePipeline returns the pipeline for a dispatch, and starts to compile it
// if it is new. The caller holds d.mu.
func (d *device) acquirePipeline(shader plan.Shader, sig signature, params int) (*pipeline, error) {
	key := pipelineKey{shader.Key, sig, params}
	p := d.pipelines.find(key)
	if p == nil {
		layout, err := d.layout(sig)
		if err != nil {
			return nil, d.check(fmt.Errorf("compiling shader %q: %w", shader.Name, err))
		}
		p = &pipeline{key: key, layout: layout, compiled: make(chan struct{})}
		d.pipelines.acquire(p) // for the compiler
		d.background.Go(func() { d.compileInBackground(shader, p) })
	}
	d.pipelines.acquire(p)
	return p, nil
}

// wait returns when p is compiled, or when the context ends.
func (p *pipeline) wait(ctx context.Context) error {
	select {
	case <-p.compiled:
		return p.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// compileInBackground outlasts the context of the call that asked for the
// pipeline. A native compiler cannot be interrupted, others may be waiting for
// the same shader, and a caller that tries again will find it in the cache.
func (d *device) compileInBackground(shader plan.Shader, p *pipeline) {
	object, immediate, err := d.compile(shader, p.key, p.layout)
	if isRejection(err) {
		err = fmt.Errorf("the device rejected shader %q: %w", shader.Name, err)
	} else if err != nil {
		err = fmt.Errorf("compiling shader %q: %w", shader.Name, err)
	}
	d.mu.lock()
	defer d.mu.unlock()
	p.object, p.immediate, p.err = object, immediate, d.check(err)
	close(p.compiled)
	d.pipelines.release(p)
}

// compile runs without d.mu, and reads only what never changes.
func (d *device) compile(shader plan.Shader, key pipelineKey, layout driver.Object) (_ driver.Object, immediate bool, _ error) {
	d.compilers <- struct{}{}
	defer func() { <-d.compilers }()
	if err := d.lifetime.Err(); err != nil {
		return nil, false, err
	}
	source, err := shader.Source()
	if err != nil {
		return nil, false, err
	}
	program := driver.Program{Source: source, Entry: "main", Layouts: []driver.Object{layout}}
	if custom, ok := shader.Key.(customKey); ok {
		program.Entry = custom.entry
	} else {
		program.Source, immediate = d.declareParams(source, key.params)
	}
	if immediate {
		program.Immediate = key.params
	} else if key.params > 0 {
		program.Layouts = append(program.Layouts, d.uniforms.layout)
	}
	object, err := d.gpu.NewPipeline(d.lifetime, &program)
	return object, immediate, err
}
