package wgpu

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// maxInFlight bounds the batches submitted and not known to be done. Two keep
// the device busy while the host records a third; each further one would only
// lengthen the wait after a cancellation, and hold more memory.
const maxInFlight = 3

// A submission is a batch in the driver's queue.
type submission struct {
	fence driver.Fence

	// A timed batch reads its timestamps back through stamps.
	stamps *staging
	names  []string
}

func (s *submission) release() {
	if s.stamps != nil {
		s.stamps.Release()
	}
}

// flush submits the open batch, if it holds anything.
func (d *device) flush(ctx context.Context) error {
	if d.batch.empty() {
		return nil
	}
	if d.profile != nil && d.profile.tick != 0 && len(d.batch.dispatches) > 0 {
		return d.flushTimed(ctx)
	}
	_, err := d.submit(ctx, nil, nil)
	return err
}

// submit hands the open batch to the driver once the queue has room. If stage
// is not nil it receives readback, or the batch's timestamps if that names no
// buffer. The batch stays open if the context ends.
func (d *device) submit(ctx context.Context, readback []driver.Range, stage *staging) (*submission, error) {
	if len(d.inFlight) == maxInFlight {
		if err := d.await(ctx, d.inFlight[0]); err != nil {
			return nil, err
		}
	}
	defer d.batch.reset()
	b := driver.Batch{Dispatches: d.batch.dispatches, Uniforms: d.uniforms.group, Readback: readback}
	if stage != nil {
		b.Staging, b.Timed = stage.Object, readback[0].Buffer == nil
	}
	if len(d.batch.uniforms) > 0 {
		if err := d.gpu.Write(d.uniforms.buffer, 0, d.batch.uniforms); err != nil {
			return nil, d.lose(fmt.Errorf("sending parameters: %w", err))
		}
	}
	fence, err := d.gpu.Submit(&b)
	if err != nil {
		return nil, d.lose(fmt.Errorf("submitting work: %w", err))
	}
	s := &submission{fence: fence}
	d.inFlight = append(d.inFlight, s)
	return s, nil
}

// poll reports whether a submission has finished. If so it takes that one, and
// those before it, off the queue.
func (d *device) poll(last *submission) (bool, error) {
	done, err := last.fence.Done()
	if err != nil {
		return false, d.lose(err)
	}
	if done {
		n := slices.Index(d.inFlight, last) + 1
		for _, s := range d.inFlight[:n] {
			d.collect(s)
		}
		d.inFlight = slices.Delete(d.inFlight, 0, n)
	}
	return done, d.lost
}

// await waits for a submission without leaving the gate, which holds back every
// goroutine that would queue more work.
func (d *device) await(ctx context.Context, s *submission) error {
	for start := time.Now(); ctx.Err() == nil; s.fence.Pause(ctx, time.Since(start)) {
		if done, err := d.poll(s); done || err != nil {
			return err
		}
	}
	return ctx.Err()
}

// enterAfter waits outside the gate for a submission, and then enters.
func (d *device) enterAfter(ctx context.Context, s *submission) error {
	for start := time.Now(); ; s.fence.Pause(ctx, time.Since(start)) {
		if err := d.enter(ctx); err != nil {
			return err
		}
		done, err := d.poll(s)
		if done && err == nil {
			return nil
		}
		d.unlock()
		if err != nil {
			return err
		}
	}
}

// drain finishes all work without leaving the gate.
func (d *device) drain(ctx context.Context) error {
	if err := d.flush(ctx); err != nil || len(d.inFlight) == 0 {
		return err
	}
	return d.await(ctx, d.inFlight[len(d.inFlight)-1])
}

func (d *device) Wait(ctx context.Context) error {
	if err := d.enter(ctx); err != nil {
		return err
	}
	if err := d.flush(ctx); err != nil || len(d.inFlight) == 0 {
		d.unlock()
		return err
	}
	last := d.inFlight[len(d.inFlight)-1]
	d.unlock()
	if err := d.enterAfter(ctx, last); err != nil {
		return err
	}
	d.unlock()
	return nil
}
