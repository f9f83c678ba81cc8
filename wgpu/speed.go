package wgpu

import (
	"context"
	"time"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// speedSource does nothing but independent multiply-adds, 32 in each turn. The
// store keeps a compiler from dropping them, and never happens.
const speedSource = `struct Params { turns: u32 }
@group(0) @binding(0) var<storage, read_write> result: vec4<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  let scale = 1.0 / vec4<f32>(vec4(2u, 3u, 4u, 5u) + id.x);
  var a = scale;
  var b = scale + 1.0;
  var c = scale + 2.0;
  var d = scale + 3.0;
  for (var turn = 0u; turn < params.turns; turn++) {
    a = fma(fma(a, scale, scale), scale, scale);
    b = fma(fma(b, scale, scale), scale, scale);
    c = fma(fma(c, scale, scale), scale, scale);
    d = fma(fma(d, scale, scale), scale, scale);
  }
  let sum = a + b + c + d;
  if (sum.x + sum.y + sum.z + sum.w < 0.0) {
    result = sum;
  }
}
`

const (
	speedTurns = 128

	// speedGroupWork is the work of a workgroup of speedSource. A good matrix
	// product reaches about half of its rate.
	speedGroupWork = 64 * speedTurns * 32 / 2
)

// measureSpeed sets the limit on a dispatch's work, unless it is set. A GPU's
// class is no guide to that: integrated ones differ a hundredfold.
func (d *device) measureSpeed(ctx context.Context) error {
	if err := d.limits.measuring.lockContext(ctx); err != nil {
		return err
	}
	defer d.limits.measuring.unlock()
	if d.limits.dispatch.Load() != 0 {
		return nil
	}
	limit, err := d.runSpeedTest(ctx)
	if isRejection(err) {
		d.notices.add("Splitting long ops finely because " + headline(err.Error()))
		limit, err = safeWork, nil
	}
	d.limits.dispatch.Store(limit)
	return err
}

// runSpeedTest returns the work that takes dispatchTime.
func (d *device) runSpeedTest(ctx context.Context) (int64, error) {
	k, err := d.buildUnlisted(ctx, &plan.Plan{Dispatches: []plan.Dispatch{{
		Shader:   plan.Shader{Name: "speed test", Key: speedSource, Source: func() (string, error) { return speedSource, nil }},
		Bindings: []plan.Binding{{Size: 16, Writable: true}},
		Params:   []uint32{speedTurns},
		Groups:   [3]uint32{1, 1, 1},
	}}})
	if err != nil {
		return 0, err
	}
	command := backend.Command{Kernel: k}
	defer func() { d.dispose(command) }()
	if err := d.addBuffer(ctx, &command, 16, nil); err != nil {
		return 0, err
	}
	return findDispatchLimit(func(work int64) (time.Duration, error) {
		const maxSide = 1 << 12
		s, groups := k.steps[0], work/speedGroupWork
		s.workgroups, s.work = [3]uint32{uint32(min(groups, maxSide)), uint32(max(groups/maxSide, 1)), 1}, work
		if err := d.lockLive(ctx); err != nil {
			return 0, err
		}
		defer d.mu.unlock()
		if err := d.ensureCompiled(ctx, k); err != nil {
			return 0, err
		}
		_, took, err := d.runAlone(ctx, &s, &command)
		return took, err
	})
}

// findDispatchLimit times ever more work, until its time stands out from that of
// a submit and a wait. Each time that counts is the better of two, since the first
// run may meet a sleeping GPU or another program's work.
func findDispatchLimit(timeWork func(work int64) (time.Duration, error)) (int64, error) {
	latency := time.Hour
	for range 2 {
		took, err := timeWork(speedGroupWork)
		if err != nil {
			return 0, err
		}
		latency = min(latency, took)
	}
	enough := min(max(latency, dispatchTime/20), dispatchTime/4)
	for work := int64(safeWork / 4); ; work *= 4 {
		took, err := timeWork(work)
		if err == nil && took-latency > enough {
			first := took
			took, err = timeWork(work)
			took = min(took, first)
		}
		if err != nil {
			return 0, err
		}
		if took-latency > enough || work >= maxWork/4 {
			return workIn(dispatchTime, work, took-latency), nil
		}
	}
}
