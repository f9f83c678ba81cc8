//go:build !js

package wgpu_test

import (
	"testing"
	"time"

	"github.com/weftgpu/weft/wgpu"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// chainByHand drives the driver itself, with all its batches written in advance.
func chainByHand(b *testing.B, opts wgpu.Options, l link) func() float32 {
	gpu, _, err := wgpu.OpenDriver(b.Context(), &opts)
	check(b, err)
	b.Cleanup(gpu.Close)
	own := func(o driver.Object, err error) driver.Object {
		check(b, err)
		b.Cleanup(o.Release)
		return o
	}
	whole := func(buffer driver.Object) driver.Range { return driver.Range{Buffer: buffer, Size: 4 * chainWidth} }

	storage := own(gpu.NewLayout([]driver.Access{driver.Writable, driver.ReadOnly, driver.ReadOnly}))
	program := driver.Program{Source: l.source, Entry: "main", Layouts: []driver.Object{storage}}
	dispatch := driver.Dispatch{Workgroups: l.groups}
	var uniforms driver.Object
	if l.immediate {
		program.Immediate, dispatch.Immediate = len(l.params), l.params
	} else {
		layout, params := own(gpu.NewLayout([]driver.Access{driver.Uniform})), own(gpu.NewBuffer(len(l.params), driver.Params))
		check(b, gpu.Write(params, 0, l.params))
		uniforms = own(gpu.NewBindGroup(layout, []driver.Range{{Buffer: params, Size: len(l.params)}}))
		program.Layouts = append(program.Layouts, layout)
	}
	dispatch.Pipeline = own(gpu.NewPipeline(b.Context(), &program))

	ones := own(gpu.NewBuffer(4*chainWidth, driver.Storage))
	check(b, gpu.Write(ones, 0, onesBytes()))
	batches, y := make([]driver.Batch, chainLength/driver.MaxDispatches), ones
	for i := range chainLength {
		sum := own(gpu.NewBuffer(4*chainWidth, driver.Storage))
		dispatch.BindGroup, y = own(gpu.NewBindGroup(storage, []driver.Range{whole(sum), whole(y), whole(ones)})), sum
		batch := &batches[i/driver.MaxDispatches]
		batch.Uniforms, batch.Dispatches = uniforms, append(batch.Dispatches, dispatch)
	}
	last := &batches[len(batches)-1]
	last.Readback, last.Staging = []driver.Range{whole(y)}, own(gpu.NewBuffer(4*chainWidth, driver.Staging))

	return func() float32 {
		var fence driver.Fence
		for i := range batches {
			fence, err = gpu.Submit(&batches[i])
			check(b, err)
		}
		for start, done := time.Now(), false; !done; done, err = fence.Done() {
			check(b, err)
			fence.Pause(b.Context(), time.Since(start))
		}
		var result [4]byte
		check(b, gpu.Take(last.Staging, result[:]))
		return firstFloat(result[:])
	}
}
