package wgpu

import (
	"context"
	"fmt"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// A kernel is a plan whose shaders are compiled and whose limits are checked.
type kernel struct {
	device  *device
	owner   *device // nil once released
	steps   []step
	scratch []int
	buffers int // how many a command must bring
}

// A step is a dispatch that lacks only its buffers.
type step struct {
	name       string // empty if profiles leave it out
	pipeline   *pipeline
	bindings   []plan.Binding
	ranges     []byte // rangesKey(bindings)
	params     []byte
	patches    []plan.Patch
	workgroups [3]uint32
	work       int64
}

func (k *kernel) Scratch() []int { return k.scratch }

func (k *kernel) Release() {
	k.device.mu.lock()
	defer k.device.mu.unlock()
	k.release()
}

func (k *kernel) release() {
	for _, s := range k.steps {
		k.device.pipelines.release(s.pipeline)
	}
	k.owner, k.steps = nil, nil
}

// build makes a kernel of a plan.
func (d *device) build(ctx context.Context, p *plan.Plan) (backend.Kernel, error) {
	k, pending, err := d.startKernel(ctx, p, 1)
	if err != nil {
		return nil, err
	}
	if err := pending.wait(ctx); err != nil {
		d.cleanUp(k.release)
		return nil, err
	}
	return k, nil
}

// buildUnlisted is build for the backend's own work, which profiles leave out.
func (d *device) buildUnlisted(ctx context.Context, p *plan.Plan) (*kernel, error) {
	built, err := d.build(ctx, p)
	if err != nil {
		return nil, err
	}
	k := built.(*kernel)
	for i := range k.steps {
		k.steps[i].name = ""
	}
	return k, nil
}

// startKernel returns a kernel, and the compilations that it waits for. Its work
// counts weight times towards a batch's.
func (d *device) startKernel(ctx context.Context, p *plan.Plan, weight int64) (*kernel, compilations, error) {
	if err := d.lockLive(ctx); err != nil {
		return nil, nil, err
	}
	defer d.mu.unlock()
	k := &kernel{device: d, owner: d, scratch: p.Scratch, steps: make([]step, 0, len(p.Dispatches))}
	for i := range p.Dispatches {
		if err := k.add(&p.Dispatches[i], weight); err != nil {
			k.release()
			return nil, nil, err
		}
	}
	return k, d.startCompiling(k), nil
}

func (k *kernel) add(dispatch *plan.Dispatch, weight int64) error {
	if slices.Contains(dispatch.Groups[:], 0) {
		return nil
	}
	if err := checkLimits(dispatch, &k.device.caps); err != nil {
		return fmt.Errorf("shader %q is %w: %w", dispatch.Shader.Name, backend.ErrUnsupported, err)
	}
	params := packParams(dispatch.Params)
	pipeline, err := k.device.acquirePipeline(dispatch.Shader, signatureOf(dispatch.Bindings), len(params))
	if err != nil {
		return err
	}
	for _, b := range dispatch.Bindings {
		k.buffers = max(k.buffers, b.Buffer+1)
	}
	k.steps = append(k.steps, step{
		name:       dispatch.Shader.Name,
		pipeline:   pipeline,
		bindings:   dispatch.Bindings,
		ranges:     rangesKey(dispatch.Bindings),
		params:     params,
		patches:    dispatch.Patches,
		workgroups: dispatch.Groups,
		work:       dispatch.Work * weight,
	})
	return nil
}

// checkLimits refuses a dispatch that would fail, and take its batch with it.
func checkLimits(d *plan.Dispatch, caps *plan.Caps) error {
	switch {
	case int(slices.Max(d.Groups[:])) > caps.MaxWorkgroups:
		return fmt.Errorf("it runs %v workgroups, and the limit is %d an axis", d.Groups, caps.MaxWorkgroups)
	case len(d.Bindings) > caps.MaxBindings:
		return fmt.Errorf("it binds %d buffers, and the limit is %d", len(d.Bindings), caps.MaxBindings)
	case 4*len(d.Params) > maxParams:
		return fmt.Errorf("it takes %d bytes of parameters, and the limit is %d", 4*len(d.Params), maxParams)
	}
	for i, b := range d.Bindings {
		switch {
		case b.Size > caps.MaxBinding:
			return fmt.Errorf("binding %d has %d bytes, and the limit is %d", i, b.Size, caps.MaxBinding)
		case b.Buffer < 0 || b.Size <= 0 || b.Size%4 != 0 || b.Offset%caps.BindingAlign != 0:
			return fmt.Errorf("binding %d is empty or misaligned: %+v", i, b)
		}
	}
	return nil
}
