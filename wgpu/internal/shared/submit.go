//go:build (linux || darwin || windows) && (amd64 || arm64)

package shared

import (
	"unsafe"

	"github.com/weftgpu/weft/wgpu/internal/driver"
)

func (d *device) Submit(b *driver.Batch) (driver.Fence, error) {
	l := d.lib
	encoder, err := d.created(l.createEncoder.call(d.gpu, 0), l.releaseEncoder)
	if err != nil {
		return nil, err
	}
	defer encoder.Release()

	var stamps driver.Object
	if b.Timed {
		if stamps, err = d.recordTimed(refOf(encoder), b); err != nil {
			return nil, err
		}
	} else if len(b.Dispatches) > 0 {
		d.record(l.beginPass.call(refOf(encoder), 0), b.Dispatches, b.Uniforms)
	}
	at := 0
	for _, r := range b.Readback {
		if b.Timed {
			r.Buffer = stamps
		}
		l.copyBuffer.call(refOf(encoder), refOf(r.Buffer), uintptr(r.Offset), refOf(b.Staging), uintptr(at), uintptr(r.Size))
		at += r.Size
	}
	commands, err := d.created(l.finish.call(refOf(encoder), 0), l.releaseCommands)
	if err != nil {
		return nil, err
	}
	defer commands.Release()
	l.submit.call(d.queue, 1, uintptr(unsafe.Pointer(&commands.(*object).ref)))
	l.onWorkDone(d.queue, d.callback(callbacks().finished))
	return d.progress.Submitted(), nil
}

// record fills a pass, and ends it.
func (d *device) record(pass uintptr, dispatches []driver.Dispatch, uniforms driver.Object) {
	l := d.lib
	offset := new(uint32)
	var pipeline driver.Object
	for i := range dispatches {
		x := &dispatches[i]
		if x.Pipeline != pipeline {
			pipeline = x.Pipeline
			l.setPipeline.call(pass, refOf(pipeline))
		}
		l.setGroup.call(pass, 0, refOf(x.BindGroup), 0, 0)
		if len(x.Immediate) > 0 {
			l.setConstants.call(pass, 0, uintptr(len(x.Immediate)), uintptr(unsafe.Pointer(&x.Immediate[0])))
		} else if x.UniformOffset >= 0 {
			*offset = uint32(x.UniformOffset)
			l.setGroup.call(pass, 1, refOf(uniforms), 1, uintptr(unsafe.Pointer(offset)))
		}
		l.dispatch.call(pass, uintptr(x.Workgroups[0]), uintptr(x.Workgroups[1]), uintptr(x.Workgroups[2]))
	}
	l.end.call(pass)
	l.dropPass.call(pass)
}

// recordTimed gives each dispatch a timed pass, and returns the buffer of their
// timestamps.
func (d *device) recordTimed(encoder uintptr, b *driver.Batch) (_ driver.Object, err error) {
	l := d.lib
	if d.queries == nil {
		descriptor := &querySetDescriptor{kind: queryTimestamp, count: 2 * driver.MaxDispatches}
		if d.queries, err = d.created(with(l.createQueries, d.gpu, descriptor), l.releaseQueries); err != nil {
			return nil, err
		}
		if d.resolved, err = d.NewBuffer(driver.MaxDispatches*driver.TimestampBytes, driver.Resolve); err != nil {
			return nil, err
		}
	}
	for i := range b.Dispatches {
		writes := &timestampWrites{queries: refOf(d.queries), start: uint32(2 * i), end: uint32(2*i + 1)}
		d.record(with(l.beginPass, encoder, &passDescriptor{timestamps: writes}), b.Dispatches[i:i+1], b.Uniforms)
	}
	l.resolve.call(encoder, refOf(d.queries), 0, uintptr(2*len(b.Dispatches)), refOf(d.resolved), 0)
	return d.resolved, nil
}
