package wgpu

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// A profile is a recording in progress.
type profile struct {
	spans []backend.Span
	err   error // the first failure to read timestamps back
	began time.Time

	tick   float64 // nanoseconds; 0 on a device without timestamps
	origin uint64  // the first timestamp
}

func (d *device) Profile(ctx context.Context, on bool) ([]backend.Span, error) {
	if err := d.lockLive(ctx); err != nil {
		return nil, err
	}
	defer d.mu.unlock()
	if err := d.drain(ctx); err != nil {
		return nil, err
	}
	p := d.profile
	if p == nil {
		p = &profile{began: d.now()}
		if slices.Contains(d.info.Features, driver.Timestamps) {
			p.tick = d.gpu.Tick()
		}
	}
	spans, err := p.spans, p.err
	p.spans, p.err, d.profile = nil, nil, nil
	if on {
		d.profile = p
	}
	return spans, err
}

// flushTimed submits the open batch with timestamps around each dispatch.
func (d *device) flushTimed(ctx context.Context) error {
	names := d.batch.names
	stamps := driver.Range{Size: len(names) * driver.TimestampBytes}
	stage := d.idleStage(minStaging)
	if stage == nil {
		object, err := d.gpu.NewBuffer(minStaging+stagingSpare, driver.Staging)
		if err != nil { // the work matters more than its timing
			d.profile.err = d.check(err)
			_, err = d.submit(ctx, nil, nil)
			return err
		}
		stage = &staging{object, minStaging}
	}
	s, err := d.submit(ctx, []driver.Range{stamps}, stage)
	if err != nil {
		stage.Release()
		return err
	}
	s.stamps, s.names = stage, names
	return nil
}

// collect turns the timestamps of a finished submission, if any, into spans.
func (d *device) collect(s *submission) {
	if s.stamps == nil {
		return
	}
	p := d.profile
	data := make([]byte, len(s.names)*driver.TimestampBytes)
	if err := d.take(s.stamps, data); err != nil {
		p.err = err
		return
	}
	for i, name := range s.names {
		stamps := data[i*driver.TimestampBytes:]
		start, end := binary.LittleEndian.Uint64(stamps), binary.LittleEndian.Uint64(stamps[8:])
		if p.origin == 0 {
			p.origin = start
		}
		p.add(name, p.between(p.origin, start), p.between(start, end))
	}
}

// between is never negative, though WebGPU lets a GPU's clock run backwards.
func (p *profile) between(from, to uint64) time.Duration {
	return time.Duration(float64(max(from, to)-from) * p.tick)
}

// profileAlone times a dispatch on a device without timestamps.
func (d *device) profileAlone(ctx context.Context, s *step, c *backend.Command) error {
	start, took, err := d.runAlone(ctx, s, c)
	if err == nil {
		d.profile.add(s.name, start.Sub(d.profile.began), took)
	}
	return err
}

func (p *profile) add(name string, start, duration time.Duration) {
	if name != "" {
		p.spans = append(p.spans, backend.Span{Name: name, Start: start, Duration: duration})
	}
}
