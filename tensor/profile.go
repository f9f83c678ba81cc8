package tensor

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weftgpu/weft/internal/core/engine"
)

// A Profile lists the kernels that a device ran, in order.
type Profile struct {
	Spans []Span
}

// A Span is one run of a kernel.
type Span struct {
	Kernel   string
	Start    time.Duration // since the profile began
	Duration time.Duration
}

// StartProfile begins to time each kernel, which slows the device down. It
// discards a profile that was under way.
func (d *Device) StartProfile(ctx context.Context) error {
	_, err := d.core().Profile(ctx, true)
	return err
}

// StopProfile waits for the device, and returns what ran since StartProfile.
func (d *Device) StopProfile(ctx context.Context) (*Profile, error) {
	spans, err := d.core().Profile(ctx, false)
	if err != nil {
		return nil, err
	}
	p := &Profile{Spans: make([]Span, len(spans))}
	for i, span := range spans {
		p.Spans[i] = Span{Kernel: span.Name, Start: span.Start, Duration: span.Duration}
	}
	return p, nil
}

// String returns a table of the time in each kernel, longest first.
func (p *Profile) String() string {
	if p == nil {
		return "<nil>"
	}
	runs, times := map[string]int{}, map[string]time.Duration{}
	total, width := time.Duration(0), len("kernel")
	for _, span := range p.Spans {
		runs[span.Kernel]++
		times[span.Kernel] += span.Duration
		total += span.Duration
		width = max(width, len(span.Kernel))
	}
	kernels := slices.SortedFunc(maps.Keys(times), func(a, b string) int {
		return cmp.Or(cmp.Compare(times[b], times[a]), cmp.Compare(a, b))
	})
	var b strings.Builder
	fmt.Fprintf(&b, "%-*s %7s %11s %11s %6s\n", width, "kernel", "runs", "total ms", "mean µs", "share")
	for _, k := range kernels {
		us := microseconds(times[k])
		fmt.Fprintf(&b, "%-*s %7d %11.3f %11.1f %5.1f%%\n", width, k, runs[k], us/1e3, us/float64(runs[k]),
			100*us/microseconds(max(total, 1)))
	}
	return b.String()
}

// WriteTrace writes the profile as a Chrome trace, which Perfetto and
// chrome://tracing open.
func (p *Profile) WriteTrace(w io.Writer) error {
	if err := cmp.Or(engine.NotNil("profile", p), engine.NotNil("writer", w)); err != nil {
		return engine.Blame("WriteTrace", err)
	}
	events := make([]string, len(p.Spans))
	for i, span := range p.Spans {
		events[i] = fmt.Sprintf(`{"name":"%s","ph":"X","pid":1,"tid":1,"ts":%.3f,"dur":%.3f}`,
			escapeJSON(span.Kernel), microseconds(span.Start), microseconds(span.Duration))
	}
	_, err := fmt.Fprintf(w, "{\"traceEvents\":[\n%s\n]}\n", strings.Join(events, ",\n"))
	return err
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// escapeJSON stands in for encoding/json, so that a program that only computes
// links no parser.
func escapeJSON(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r < ' ' || r == '"' || r == '\\' {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
