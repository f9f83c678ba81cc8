package wgpu

import (
	"context"
	"errors"
	"fmt"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

const (
	// maxHeld is the memory that a batch may keep from being reused: freed
	// buffers, and copies of written data. A write costs at least minWriteCost,
	// since wgpu-native makes a buffer for each.
	maxHeld      = chunk
	minWriteCost = 16 << 10
)

// A batch is the work that has not been submitted yet.
type batch struct {
	serial     uint64
	dispatches []driver.Dispatch
	uniforms   []byte          // what the uniform buffer is to hold
	immediates []byte          // holds those that dispatches do not share with their steps
	discarded  []driver.Object // to release once it is submitted
	names      []string        // of the dispatches, while profiling
	work       int64
	held       int // bytes; see maxHeld
}

func (b *batch) empty() bool { return len(b.dispatches) == 0 && b.held == 0 }

func (b *batch) reset() {
	releaseAll(b.discarded)
	clear(b.discarded)
	clear(b.dispatches)
	*b = batch{serial: b.serial + 1, dispatches: b.dispatches[:0], uniforms: b.uniforms[:0], immediates: b.immediates[:0], discarded: b.discarded[:0]}
}

func (d *device) batchIsFull() bool {
	b, room := &d.batch, driver.MaxDispatches
	if d.receipts != nil {
		room--
	}
	return len(b.dispatches) >= room || len(b.uniforms) > uniformBytes-maxParams || b.work > d.limits.batch || b.held >= maxHeld
}

// discard releases an object as soon as the open batch cannot need it.
func (d *device) discard(object driver.Object) {
	if len(d.batch.dispatches) == 0 {
		object.Release()
		return
	}
	d.batch.discarded = append(d.batch.discarded, object)
}

func (d *device) Launch(ctx context.Context, commands []backend.Command) error {
	if err := d.lockLive(ctx); err != nil {
		return notStarted(ctx, err)
	}
	defer d.mu.unlock()
	started := false
	for _, c := range commands {
		k, ok := c.Kernel.(*kernel)
		if !ok || k.owner != d || len(c.Buffers) < k.buffers {
			return fmt.Errorf("a kernel was released, belongs to another device, or was given too few buffers (%d)", len(c.Buffers))
		}
		err := d.ensureCompiled(ctx, k)
		for i := 0; i < len(k.steps) && err == nil; i++ {
			if err = d.makeRoom(ctx, k.steps[i].work); err == nil {
				started = true
				err = d.launch(ctx, &k.steps[i], &c)
			}
		}
		if err != nil && !started {
			return notStarted(ctx, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// notStarted marks an error that came before any dispatch, if it is the context's.
func notStarted(ctx context.Context, err error) error {
	if errors.Is(err, ctx.Err()) {
		return backend.NotStarted{Err: err}
	}
	return err
}

// makeRoom submits the open batch if it can take no more, or if the next
// dispatch has the work of a whole batch.
func (d *device) makeRoom(ctx context.Context, work int64) error {
	if d.batchIsFull() || d.batch.work > 0 && work > d.limits.batch {
		return d.flush(ctx)
	}
	return nil
}

func (d *device) launch(ctx context.Context, s *step, c *backend.Command) error {
	if d.profile != nil && d.profile.tick == 0 {
		return d.profileAlone(ctx, s, c)
	}
	if err := d.record(s, c); err != nil {
		return err
	}
	return d.flushEarly(ctx)
}

// flushEarly submits a batch that is full or worth starting, if that takes no
// wait, so that the device need not idle until the next call.
func (d *device) flushEarly(ctx context.Context) error {
	if !d.batchIsFull() && !d.limits.worthStarting(d.batch.work) {
		return nil
	}
	if len(d.inFlight) == maxInFlight {
		if done, err := d.poll(d.inFlight[0]); !done || err != nil {
			return err
		}
	}
	return d.flush(ctx)
}

// record adds a dispatch to the open batch.
func (d *device) record(s *step, c *backend.Command) error {
	group, err := d.bindGroup(s, c.Buffers)
	if err != nil {
		return fmt.Errorf("binding shader %q: %w", s.name, err)
	}
	b := &d.batch
	dispatch := driver.Dispatch{Pipeline: s.pipeline.object, BindGroup: group, Workgroups: s.workgroups, UniformOffset: -1}
	switch {
	case s.pipeline.immediate && len(s.patches) == 0:
		dispatch.Immediate = s.params
	case s.pipeline.immediate:
		b.immediates = s.appendParams(b.immediates, c.Params)
		dispatch.Immediate = b.immediates[len(b.immediates)-len(s.params):]
	case len(s.params) > 0:
		dispatch.UniformOffset = len(b.uniforms)
		b.uniforms = d.uniforms.pad(s.appendParams(b.uniforms, c.Params))
	}
	b.dispatches = append(b.dispatches, dispatch)
	b.work += s.work
	if d.profile != nil {
		b.names = append(b.names, s.name)
	}
	return nil
}
