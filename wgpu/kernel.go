package wgpu

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/wgpu/internal/driver"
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
	name       string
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
	k.device.lock()
	defer k.device.unlock()
	k.release()
}

func (k *kernel) release() {
	for _, s := range k.steps {
		k.device.pipelines.release(s.pipeline)
	}
	k.owner, k.steps = nil, nil
}

func (d *device) Algorithms(op *ir.Op) []backend.Algorithm { return plan.Algorithms(op, d.caps) }

// Prepare falls back to the naive kernel if the device rejects a cleverer one.
// Shader compilers differ, and a slow result serves better than none.
func (d *device) Prepare(ctx context.Context, op *ir.Op) (backend.Kernel, error) {
	if custom, ok := op.Kind.(ir.Custom); ok {
		return d.prepareCustom(ctx, op, custom)
	}
	k, err := d.prepare(ctx, op)
	if _, rejected := errors.AsType[*driver.Rejection](err); !rejected || !hasNaive(op) {
		return k, err
	}
	naive := *op
	naive.Algorithm = ir.Naive
	k, again := d.prepare(ctx, &naive)
	if again != nil {
		return nil, errors.Join(err, again)
	}
	d.notices.add(fmt.Sprintf("Using the naive %s kernel because %s", op.Kind.Name(), headline(err.Error())))
	return k, nil
}

// headline drops the source that a compiler quotes under its complaint.
func headline(log string) string {
	log, _, _ = strings.Cut(log, "┌─") // wgpu-native
	if complaint := strings.Index(log, " error: "); complaint >= 0 {
		line, _, _ := strings.Cut(log[complaint:], "\n")
		log = log[:complaint] + line
	}
	return strings.Join(strings.Fields(log), " ")
}

func hasNaive(op *ir.Op) bool {
	switch op.Kind.(type) {
	case ir.Gemm, ir.Conv, ir.MatVecs:
		return op.Algorithm != ir.Naive
	default:
		return false
	}
}

func (d *device) prepare(ctx context.Context, op *ir.Op) (backend.Kernel, error) {
	p, err := plan.Lower(op, d.caps)
	if err != nil {
		return nil, err
	}
	return d.build(ctx, p)
}

// build makes a kernel of a plan.
func (d *device) build(ctx context.Context, p *plan.Plan) (backend.Kernel, error) {
	if err := d.enter(ctx); err != nil {
		return nil, err
	}
	defer d.unlock()
	k := &kernel{device: d, owner: d, scratch: p.Scratch, steps: make([]step, 0, len(p.Dispatches))}
	for i := range p.Dispatches {
		if err := k.add(ctx, &p.Dispatches[i]); err != nil {
			k.release()
			return nil, err
		}
	}
	return k, nil
}

func (k *kernel) add(ctx context.Context, dispatch *plan.Dispatch) error {
	if slices.Contains(dispatch.Groups[:], 0) {
		return nil
	}
	if err := checkLimits(dispatch, &k.device.caps); err != nil {
		return fmt.Errorf("shader %q is %w: %w", dispatch.Shader.Name, backend.ErrUnsupported, err)
	}
	params := packParams(dispatch.Params)
	pipeline, err := k.device.pipeline(ctx, dispatch.Shader, signatureOf(dispatch.Bindings), len(params))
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
		work:       dispatch.Work,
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
