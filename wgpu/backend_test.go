package wgpu_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu"
	"github.com/weftgpu/weft/wgpu/internal/driver"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

func TestTransfersOfAnyRange(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		data := make([]byte, 2*wgpu.Chunk+48)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		b, err := r.Alloc(len(data))
		check(t, err)
		check(t, r.Write(b, 0, data[:20]))
		check(t, r.Write(b, 20, data[20:]))
		for _, span := range [][2]int{{0, len(data)}, {3, 4}, {1, 7}, {5, 5}, {len(data) - 1, len(data)}, {2, wgpu.Chunk + 3}} {
			got := make([]byte, span[1]-span[0])
			check(t, r.Read(t.Context(), b, span[0], got))
			if !bytes.Equal(got, data[span[0]:span[1]]) {
				t.Errorf("bytes %v came back changed", span)
			}
		}
	})
}

func TestWriteAndFreeKeepProgramOrder(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		k := r.kernel(accumulate(0))
		x, y := r.upload(1, 2, 3, 4), r.upload(0, 0, 0, 0)
		r.run(k, x, y)
		check(t, r.Write(x, 0, toBytes(10, 20, 30, 40)))
		r.run(k, x, y)
		check(t, r.Write(y, 12, toBytes(7)))
		r.run(k, x, y)
		r.Free(x)
		k.Release()
		r.upload(9, 9, 9, 9) // may well take the memory of x
		r.expect(y, 21, 42, 63, 47)
	})
}

func TestDispatchesShareBoundedBatches(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		const n = 10 * driver.MaxDispatches
		k := r.kernel(accumulate(1))
		x, y := r.upload(0, 1, 2, 3), r.upload(0, 0, 0, 0)
		buffers := r.spy.calls["NewBuffer"]
		for range n {
			r.run(k, x, y)
		}
		check(t, r.Wait(t.Context()))
		if s := r.spy; s.submitted != 10 || s.mostInFlight > wgpu.MaxInFlight || s.calls["NewBuffer"] != buffers || s.calls["NewBindGroup"] != 2 {
			t.Errorf("%d submits, %d of them in flight at once; calls: %v", s.submitted, s.mostInFlight, s.calls)
		}
		r.expect(y, n, 2*n, 3*n, 4*n)
	})
}

func TestWorkEndsABatch(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		heavy := accumulate(1)
		heavy.Work = r.Caps().MaxWork
		y := r.upload(0, 0, 0, 0)
		r.run(r.kernel(heavy, heavy, heavy, heavy, heavy), r.upload(0, 0, 0, 0), y)
		check(t, r.Wait(t.Context()))
		if r.spy.submitted != 5 {
			t.Errorf("five heavy dispatches took %d submits", r.spy.submitted)
		}
		r.expect(y, 5, 5, 5, 5)
	})
}

// sumParams adds up a Params of n vec4s, as an array or as separate fields.
func sumParams(n int, array bool) plan.Dispatch {
	fields, terms := fmt.Sprintf("v: array<vec4<u32>, %d>", n), fmt.Sprintf("for (var i = 0; i < %d; i++) { y += params.v[i]; }", n)
	if !array {
		fields, terms = "", ""
		for i := range n {
			fields += fmt.Sprintf("v%d: vec4<u32>, ", i)
			terms += fmt.Sprintf("y += params.v%d; ", i)
		}
	}
	d := plan.Dispatch{
		Shader: shader("sum", "struct Params { "+fields+` }
@group(0) @binding(0) var<storage, read_write> y: vec4<u32>;
@compute @workgroup_size(1) fn main() { `+terms+" }"),
		Bindings: []plan.Binding{{Size: 16, Writable: true}},
		Groups:   [3]uint32{1, 1, 1},
	}
	for range n {
		d.Params = append(d.Params, 1, 2, 3, 4)
	}
	return d
}

func TestParamsArriveBothWays(t *testing.T) {
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		for _, opts.Params = range []wgpu.Params{wgpu.ParamsAuto, wgpu.ParamsUniform} {
			r := newRig(t, opts, backend.Downgrade{})
			const most = wgpu.MaxParams / 16
			k := r.kernel(sumParams(1, false), sumParams(most, true), sumParams(4, false), sumParams(2, true), sumParams(17, false))
			y := r.upload(0, 0, 0, 0)
			const rounds = 40 // overflows the uniform buffer before the batch
			for range rounds {
				r.run(k, y)
			}
			const n = rounds * (1 + most + 4 + 2 + 17)
			r.expect(y, n, 2*n, 3*n, 4*n)

			pushed := slices.Contains(r.Info().Features, driver.Immediates)
			if want := opts.Params == wgpu.ParamsAuto && opts.Driver != "embedded"; pushed != want && opts.Driver != "browser" || pushed && !want {
				t.Errorf("Params %d: features are %q", opts.Params, r.Info().Features)
			}
			if s := r.spy; pushed != (s.immediates >= 2*rounds) || !pushed && s.immediates > 0 || s.uniforms < rounds {
				t.Errorf("Params %d: %d dispatches had immediates and %d had uniforms", opts.Params, s.immediates, s.uniforms)
			}
		}
	})
}

func TestBadPlansAreRefused(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		caps := r.Caps()
		for want, spoil := range map[string]func(*plan.Dispatch){
			"workgroups": func(d *plan.Dispatch) { d.Groups[2] = uint32(caps.MaxWorkgroups) + 1 },
			"empty":      func(d *plan.Dispatch) { d.Bindings[0].Size = 0 },
			"misaligned": func(d *plan.Dispatch) { d.Bindings[0].Offset = 1 },
			"binding 1":  func(d *plan.Dispatch) { d.Bindings[1].Size = caps.MaxBinding + 4 },
			"buffers":    func(d *plan.Dispatch) { d.Bindings = slices.Repeat(d.Bindings, caps.MaxBindings) },
			"parameters": func(d *plan.Dispatch) { d.Params = make([]uint32, wgpu.MaxParams) },
			"nonsense":   func(d *plan.Dispatch) { d.Shader = shader("bad", "struct Params { a: nonsense }") },
			"rejected":   func(d *plan.Dispatch) { d.Bindings[1].Writable = false },
		} {
			d := accumulate(1)
			spoil(&d)
			err := r.build(accumulate(1), d)
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got error %v, want one about %s", err, want)
			}
		}
		y := r.upload(0, 0, 0, 0)
		r.run(r.kernel(accumulate(1)), r.upload(1, 2, 3, 4), y)
		r.expect(y, 2, 3, 4, 5)
	})
}

func TestBadCallsHarmNothing(t *testing.T) {
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		r, other := newRig(t, opts, backend.Downgrade{}), newRig(t, opts, backend.Downgrade{})
		ctx := t.Context()
		wide := accumulate(1)
		wide.Bindings[0].Size = 32
		k, released := r.kernel(accumulate(1)), r.kernel(accumulate(2))
		x, y, freed := r.upload(1, 2, 3, 4), r.upload(0, 0, 0, 0), r.upload(0)
		r.run(k, x, y)
		r.Free(freed)
		released.Release()
		_, tooLarge := r.Alloc(r.Info().MaxBuffer + 16)
		for name, err := range map[string]error{
			"freed buffer":     r.launch(ctx, k, freed, y),
			"foreign buffer":   r.launch(ctx, k, other.upload(0), y),
			"nil buffer":       r.launch(ctx, k, nil, y),
			"too few buffers":  r.launch(ctx, k, x),
			"aliased output":   r.launch(ctx, k, y, y),
			"short buffer":     r.launch(ctx, r.kernel(wide), x, y),
			"released kernel":  r.launch(ctx, released, x, y),
			"foreign kernel":   r.launch(ctx, other.kernel(accumulate(1)), x, y),
			"write past end":   r.Write(y, 16, toBytes(1)),
			"unaligned write":  r.Write(y, 2, toBytes(1)),
			"read past end":    r.Read(ctx, y, 15, make([]byte, 2)),
			"read of freed":    r.Read(ctx, freed, 0, make([]byte, 4)),
			"too large buffer": tooLarge,
		} {
			if err == nil {
				t.Errorf("%s: no error", name)
			}
		}
		r.expect(y, 2, 3, 4, 5)
	})
}

func TestBindGroupsAreBounded(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		k := r.kernel(accumulate(1))
		buffers := make([]backend.Buffer, 70)
		for i := range buffers {
			buffers[i] = r.upload(0, 0, 0, 0)
		}
		for i, from := range buffers {
			for _, to := range slices.Delete(slices.Clone(buffers), i, i+1) {
				r.run(k, from, to)
			}
		}
		check(t, r.Wait(t.Context()))
		if n := r.spy.live["NewBindGroup"]; n != wgpu.MaxGroups+1 {
			t.Errorf("%d bind groups are live", n)
		}
		for _, b := range buffers {
			r.Free(b)
		}
		if n := r.spy.live["NewBindGroup"]; n != 1 {
			t.Errorf("%d bind groups outlive their buffers", n-1)
		}
	})
}

func TestContextEndsEveryWait(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		heavy := accumulate(1)
		heavy.Work = r.Caps().MaxWork
		k := r.kernel(heavy)
		x, y := r.upload(0, 0, 0, 0), r.upload(0, 0, 0, 0)
		brief := func() context.Context {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
			t.Cleanup(cancel)
			return ctx
		}
		r.spy.stalled = true
		dst := []byte{9, 9, 9, 9}
		wantError(t, r.Read(brief(), y, 0, dst), context.DeadlineExceeded)
		wantError(t, r.Wait(brief()), context.DeadlineExceeded)
		var launched uint32
		for ctx := brief(); r.launch(ctx, k, x, y) == nil; launched++ {
			if launched > wgpu.MaxInFlight {
				t.Fatal("Launch does not wait for a busy device")
			}
		}
		_, err := r.Profile(brief(), true)
		wantError(t, err, context.DeadlineExceeded)

		r.spy.stalled = false
		r.expect(y, launched)
		if !bytes.Equal(dst, []byte{9, 9, 9, 9}) {
			t.Errorf("a cancelled read wrote %v", dst)
		}
	})
}

func TestCloseWithWorkInFlight(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		y := r.upload(0, 0, 0, 0)
		k := r.kernel(churn())
		_, err := r.Profile(t.Context(), slices.Contains(r.Info().Features, driver.Timestamps))
		check(t, err)
		r.run(k, y)
		r.run(k, y)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_ = r.Read(ctx, y, 0, make([]byte, 4)) // a fast device may finish in time
		r.run(r.kernel(accumulate(1)), r.upload(0, 0, 0, 0), y)
		check(t, r.Close())
	})
}

func TestProfile(t *testing.T) {
	eachDriver(t, func(t *testing.T, opts wgpu.Options) {
		for _, without := range [][]string{nil, {driver.Timestamps}} {
			r := newRig(t, opts, backend.Downgrade{Without: without})
			x, y := r.upload(0, 0, 0, 0), r.upload(0, 0, 0, 0)
			light, heavy := r.kernel(accumulate(1)), r.kernel(churn())
			r.run(light, x, y)
			_, err := r.Profile(t.Context(), true)
			check(t, err)
			r.run(light, x, y)
			r.expect(y, 2)
			r.run(heavy, y)
			r.run(light, x, y)
			spans, err := r.Profile(t.Context(), false)
			check(t, err)
			r.run(light, x, y)
			r.expect(y, 5)

			var names []string
			for i, s := range spans {
				names = append(names, s.Name)
				if s.Duration < 0 || s.Duration > time.Minute || i > 0 && s.Start < spans[i-1].Start {
					t.Errorf("span %d of %v is out of place", i, spans)
				}
			}
			if !slices.Equal(names, []string{"accumulate", "churn", "accumulate"}) || spans[1].Duration == 0 {
				t.Errorf("without %q, spans are %v", without, spans)
			}
			if later, _ := r.Profile(t.Context(), false); len(later) > 0 {
				t.Errorf("recording went on: %v", later)
			}
		}
	})
}
