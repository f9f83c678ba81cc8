package wgpu_test

import (
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

func TestDroppedBatchFailsTheRead(t *testing.T) {
	all := func(b *driver.Batch) { b.Dispatches = nil }
	drops := []struct {
		name   string
		ofRead bool                  // else of an earlier batch
		drop   func(b *driver.Batch) // of dispatches
		copies bool                  // whether the read's copies are dropped
	}{
		{name: "an earlier batch", drop: all},
		{name: "the end of an earlier batch", drop: func(b *driver.Batch) { b.Dispatches = b.Dispatches[:1] }},
		{name: "the read's batch", ofRead: true, drop: all, copies: true},
		{name: "the read's dispatches", ofRead: true, drop: all},
		{name: "the read's copies", ofRead: true, copies: true},
	}
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		for _, c := range drops {
			r := newHardwareRig(t, opts)
			k, x, y := r.kernel(accumulate(0)), r.upload(1, 2, 3, 4), r.upload(0, 0, 0, 0)
			r.run(k, x, y)
			r.expect(y, 1, 2, 3, 4) // which leaves a staging buffer full of plausible numbers

			r.spy.tamper, r.spy.stale = c.drop, c.copies
			r.run(k, x, y)
			r.run(k, x, y)
			if !c.ofRead {
				check(t, r.Flush(t.Context()))
				r.spy.tamper = nil
				r.run(k, x, y)
			}
			for range 2 {
				err := r.Read(t.Context(), y, 0, make([]byte, 16))
				wantError(t, err, backend.ErrDeviceLost)
				if !strings.Contains(err.Error(), "dropped") {
					t.Errorf("dropping %s gave error %v", c.name, err)
				}
			}
		}
	})
}

func TestDroppedBatchFailsAWait(t *testing.T) {
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		r := newHardwareRig(t, opts)
		k, x, y := r.kernel(accumulate(0)), r.upload(1, 2, 3, 4), r.upload(0, 0, 0, 0)
		r.run(k, x, y)
		check(t, r.Wait(t.Context()))

		r.spy.tamper = func(b *driver.Batch) { b.Dispatches = nil }
		r.run(k, x, y)
		wantError(t, r.Wait(t.Context()), backend.ErrDeviceLost)
	})
}

// A batch needs room for its receipt however it is filled or read.
func TestReceiptsFitEveryBatch(t *testing.T) {
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		r := newHardwareRig(t, opts)
		r.spy.tamper = func(b *driver.Batch) {
			if len(b.Dispatches) > driver.MaxDispatches {
				t.Errorf("a batch has %d dispatches", len(b.Dispatches))
			}
		}
		const most, rounds = wgpu.MaxParams / 16, driver.MaxDispatches + 1
		y := r.upload(0, 0, 0, 0)
		for _, k := range []backend.Kernel{r.kernel(sumParams(most, true)), r.kernel(sumParams(1, true))} {
			for range rounds {
				r.run(k, y)
			}
		}
		r.expect(y, rounds*(most+1))

		_, err := r.Profile(t.Context(), true)
		check(t, err)
		r.run(r.kernel(sumParams(1, true)), y)
		r.expect(y, rounds*(most+1)+1)
		if spans, err := r.Profile(t.Context(), false); len(spans) != 1 || err != nil {
			t.Errorf("the profile is %v, with error %v", spans, err)
		}

		large, err := r.Alloc(wgpu.Chunk)
		check(t, err)
		check(t, r.Read(t.Context(), large, 0, make([]byte, wgpu.Chunk)))
		check(t, r.Read(t.Context(), large, 3, make([]byte, 2)))
	})
}
