package wgpu

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// maxInFlight bounds the batches submitted and not known to be done. Two keep
// the device busy while the host records a third; each further one would only
// lengthen the wait after a cancellation, and hold more memory.
const maxInFlight = 3

// A submission is a batch in the driver's queue.
type submission struct {
	fence     driver.Fence
	work      int64
	submitted time.Time
	receipt   uint32 // the count of batches after this one, if the device keeps it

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
	s := &submission{work: d.batch.work, submitted: d.now()}
	if d.receipts != nil {
		s.receipt = d.receipts.issue(&d.batch)
	}
	b := driver.Batch{Dispatches: d.batch.dispatches, Uniforms: d.uniforms.group, Readback: readback}
	if stage != nil {
		b.Staging, b.Timed = stage.Object, readback[0].Buffer == nil
	}
	if len(d.batch.uniforms) > 0 {
		if err := d.gpu.Write(d.uniforms.buffer, 0, d.batch.uniforms); err != nil {
			return nil, d.lose(fmt.Errorf("sending parameters: %w", err))
		}
	}
	var err error
	if s.fence, err = d.gpu.Submit(&b); err != nil {
		return nil, d.lose(fmt.Errorf("submitting work: %w", err))
	}
	d.inFlight = append(d.inFlight, s)
	return s, nil
}

// poll reports whether a submission has finished. It takes that one, and those
// before it, off the queue as they do.
func (d *device) poll(last *submission) (bool, error) {
	for slices.Contains(d.inFlight, last) {
		oldest := d.inFlight[0]
		done, err := oldest.fence.Done()
		if err != nil {
			return false, d.lose(err)
		}
		if !done {
			if d.hardware {
				d.limits.sawBusy(oldest, d.now())
			}
			return false, d.lost
		}
		if d.hardware {
			d.limits.sawDone(oldest, d.now())
		}
		d.collect(oldest)
		d.inFlight = slices.Delete(d.inFlight, 0, 1)
	}
	return true, d.lost
}

// await waits for a submission with d.mu held, which holds back every
// goroutine that would queue more work.
func (d *device) await(ctx context.Context, s *submission) error {
	for start := time.Now(); ctx.Err() == nil; s.fence.Pause(ctx, time.Since(start)) {
		if done, err := d.poll(s); done || err != nil {
			return err
		}
	}
	return ctx.Err()
}

// lockAfter waits for a submission without d.mu, and then takes it.
func (d *device) lockAfter(ctx context.Context, s *submission) error {
	for start := time.Now(); ; s.fence.Pause(ctx, time.Since(start)) {
		if err := d.lockLive(ctx); err != nil {
			return err
		}
		done, err := d.poll(s)
		if done && err == nil {
			return nil
		}
		d.mu.unlock()
		if err != nil {
			return err
		}
	}
}

// drain finishes all work with d.mu held.
func (d *device) drain(ctx context.Context) error {
	if err := d.flush(ctx); err != nil || len(d.inFlight) == 0 {
		return err
	}
	return d.await(ctx, d.inFlight[len(d.inFlight)-1])
}

// runAlone runs one dispatch on an idle device. It times that by the host's
// clock, so the time includes a submit and a wait.
func (d *device) runAlone(ctx context.Context, s *step, c *backend.Command) (start time.Time, took time.Duration, err error) {
	if err := d.drain(ctx); err != nil {
		return start, 0, err
	}
	if err := d.record(s, c); err != nil {
		return start, 0, err
	}
	start = d.now()
	err = d.drain(ctx)
	return start, d.now().Sub(start), err
}

func (d *device) Wait(ctx context.Context) error {
	if d.receipts != nil {
		return d.ReadRegions(ctx, nil) // which reads the receipt alone
	}
	if err := d.lockLive(ctx); err != nil {
		return err
	}
	if err := d.flush(ctx); err != nil || len(d.inFlight) == 0 {
		d.mu.unlock()
		return err
	}
	last := d.inFlight[len(d.inFlight)-1]
	d.mu.unlock()
	if err := d.lockAfter(ctx, last); err != nil {
		return err
	}
	d.mu.unlock()
	return nil
}
