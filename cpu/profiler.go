package cpu

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/weftgpu/weft/internal/core/backend"
)

// A profiler records when each kernel ran. While off, it reads no clock.
type profiler struct {
	on    atomic.Bool
	mu    sync.Mutex
	epoch time.Time
	spans []backend.Span
}

// begin returns the time, or the zero time if the profiler is off.
func (p *profiler) begin() time.Time {
	if !p.on.Load() {
		return time.Time{}
	}
	return time.Now()
}

func (p *profiler) end(name string, start time.Time) {
	if start.IsZero() {
		return
	}
	duration := time.Since(start)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.on.Load() && !start.Before(p.epoch) {
		p.spans = append(p.spans, backend.Span{Name: name, Start: start.Sub(p.epoch), Duration: duration})
	}
}

// restart returns the spans so far, and turns recording on or off.
func (p *profiler) restart(on bool) []backend.Span {
	p.mu.Lock()
	defer p.mu.Unlock()
	spans := p.spans
	p.spans = nil
	if !p.on.Swap(on) {
		p.epoch = time.Now()
	}
	return spans
}
