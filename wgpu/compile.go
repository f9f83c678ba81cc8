package wgpu

import (
	"cmp"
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

// A compilation is one attempt to compile a shader.
type compilation struct {
	done chan struct{} // closed once err is set
	err  error
}

// compilations are those that a kernel has to wait for.
type compilations []*compilation

// wait returns when all have succeeded, one has failed, or the context ends.
func (cs compilations) wait(ctx context.Context) error {
	for _, c := range cs {
		select {
		case <-c.done:
			if c.err != nil {
				return c.err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// startCompiling sees to it that all of k's shaders are compiled or on their way,
// side by side. The caller holds d.mu.
func (d *device) startCompiling(k *kernel) (pending compilations) {
	for i := range k.steps {
		p := k.steps[i].pipeline
		d.pipelines.touch(p)
		if p.object != nil {
			continue
		}
		if p.compilation == nil {
			p.compilation = &compilation{done: make(chan struct{})}
			p.users++
			d.background.Go(func() { d.compileInBackground(p) })
		}
		pending = append(pending, p.compilation)
	}
	return pending
}

// ensureCompiled compiles those of k's shaders that the cache has evicted. The
// caller holds d.mu, which is let go of meanwhile.
func (d *device) ensureCompiled(ctx context.Context, k *kernel) error {
	for pending := d.startCompiling(k); len(pending) > 0; pending = d.startCompiling(k) {
		d.mu.unlock()
		err := pending.wait(ctx)
		d.mu.lock()
		if err := cmp.Or(d.lost, err); err != nil {
			return err
		}
	}
	return nil
}

// compileInBackground outlasts the context of the call that asked for the
// pipeline. A native compiler cannot be interrupted, others may be waiting for
// the same shader, and a caller that tries again will find it in the cache.
func (d *device) compileInBackground(p *pipeline) {
	object, immediate, err := d.compile(p.shader, p.key, p.layout)
	d.mu.lock()
	defer d.mu.unlock()
	defer d.pipelines.release(p)
	c := p.compilation
	defer close(c.done)
	switch {
	case err == nil:
		p.object, p.immediate = object, immediate
		d.pipelines.keep(p)
	case isRejection(err):
		c.err = fmt.Errorf("the device rejected shader %q: %w", p.shader.Name, err)
		d.pipelines.keep(p)
	default: // which may pass, so the next user tries again
		c.err = d.check(fmt.Errorf("compiling shader %q: %w", p.shader.Name, err))
		p.compilation = nil
	}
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
