package engine

import (
	"context"
	"slices"

	"github.com/weftgpu/weft/internal/core/element"
)

// maxPending bounds the unsettled checks of a device. Reaching it costs a wait
// for the device; a higher bound lengthens the lists that every op carries on.
const maxPending = 64

// A check is an error that only the device can know of, such as an index out
// of range. Storages carry the checks that their values depend on, and reading
// one settles them. Its fields are guarded by the device's mutex.
type check struct {
	verdict func(flag float32) error
	flag    *block // pinned; nil once settled
	err     error
}

func (c *check) passed() bool { return c.flag == nil && c.err == nil }

// joinChecks returns the checks of a and b that have not passed, and changes
// neither.
func joinChecks(a, b []*check) []*check {
	if len(a) == 0 && !slices.ContainsFunc(b, (*check).passed) {
		return b
	}
	a = slices.Clip(a)
	for _, c := range b {
		if !c.passed() && !slices.Contains(a, c) {
			a = append(a, c)
		}
	}
	return a
}

func (d *Device) settleAll(ctx context.Context) error {
	d.mu.Lock()
	pending := slices.Clone(d.pending)
	d.mu.Unlock()
	return d.settle(ctx, pending)
}

// settle reads the flags of checks. Its error is of the reading, never theirs.
func (d *Device) settle(ctx context.Context, checks []*check) error {
	for _, c := range checks {
		d.mu.Lock()
		flag := c.flag
		if flag == nil {
			d.mu.Unlock()
			continue
		}
		flag.pins++
		d.mu.Unlock()

		var value [1]float32
		err := d.backend.Read(ctx, flag.buffer, 0, element.Bytes(value[:]))

		d.mu.Lock()
		if err == nil && c.flag != nil { // another goroutine may have come first
			c.flag, c.err = nil, c.verdict(value[0])
			d.pending = slices.DeleteFunc(d.pending, func(p *check) bool { return p == c })
			d.unpin(flag)
		}
		d.unpin(flag)
		d.mu.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}
