//go:build js

package browser

import (
	"context"
	"fmt"
	"syscall/js"
	"time"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// checkedSize is the size from which an allocation waits to hear whether it
// worked. The answer takes a trip to the GPU process, too slow for every small
// tensor. If a smaller allocation fails, the next batch does, and the device is
// lost.
const checkedSize = 1 << 20

// A device needs no lock against its callback, which runs only while every
// goroutine waits. But the collector can switch goroutines at any allocation,
// so NewPipeline, which runs beside other methods, touches none of these fields.
type device struct {
	stream
	objects uint32   // ids handed out
	spare   []uint32 // ids released

	report  js.Func
	pending []fence // oldest first
	lost    error
}

func newDevice(connection js.Value) *device {
	d := &device{stream: stream{connection: connection}}
	d.report = js.FuncOf(func(_ js.Value, args []js.Value) any {
		d.finish(args[0].String())
		return nil
	})
	connection.Set("report", d.report)
	return d
}

// finish ends the wait for the oldest batch, or after a failure for all.
func (d *device) finish(failure string) {
	n := 1
	if failure != "" {
		d.lost = fmt.Errorf("%w: %s", backend.ErrDeviceLost, failure)
		n = len(d.pending)
	}
	for _, f := range d.pending[:n] {
		close(f.done)
	}
	d.pending = d.pending[n:]
}

// An object is an entry in the script's table.
type object struct {
	device *device
	id     uint32
	size   int // of a buffer
}

func (d *device) newObject() *object {
	o := &object{device: d, id: d.objects}
	if n := len(d.spare); n > 0 {
		o.id, d.spare = d.spare[n-1], d.spare[:n-1]
	} else {
		d.objects++
	}
	return o
}

func idOf(o driver.Object) uint32 {
	if o == nil {
		return none
	}
	return o.(*object).id
}

func (o *object) Release() {
	d := o.device
	d.put(cmdRelease, o.id)
	d.spare = append(d.spare, o.id)
	if o.size >= checkedSize {
		d.replay() // no batch may follow to give the memory back
	}
	d.replayIfLong()
}

// request calls a method of the script that promises an Outcome.
func (d *device) request(ctx context.Context, method string, args ...any) (js.Value, error) {
	outcome, err := await(ctx, d.connection.Call(method, args...))
	if err != nil {
		return js.Undefined(), err
	}
	value := outcome.Get("value")
	if !value.IsUndefined() {
		return value, nil
	}
	switch message := outcome.Get("message").String(); outcome.Get("cause").String() {
	case "rejected":
		return value, &driver.Rejection{Message: message}
	case "memory":
		return value, backend.ErrOutOfMemory
	default:
		return value, fmt.Errorf("%w: %s", backend.ErrDeviceLost, message)
	}
}

func (d *device) NewBuffer(size int, use driver.Use) (driver.Object, error) {
	if size >= checkedSize {
		d.replay()
		buffer, err := d.request(context.Background(), "allocate", size, uint32(use))
		if err != nil {
			return nil, err
		}
		o := d.newObject()
		o.size = size
		d.connection.Call("keep", o.id, buffer)
		return o, nil
	}
	o := d.newObject()
	d.put(cmdBuffer, o.id)
	d.putSize(size)
	d.put(uint32(use))
	return o, nil
}

func (d *device) NewLayout(access []driver.Access) (driver.Object, error) {
	o := d.newObject()
	d.put(cmdLayout, o.id, uint32(len(access)))
	for _, a := range access {
		d.put(uint32(a))
	}
	d.replay() // NewPipeline needs the layout, and may not touch the stream
	return o, nil
}

// A pipeline is an entry in a table of its own, whose ids the script hands out.
type pipeline struct {
	device *device
	id     uint32
}

func (p *pipeline) Release() { p.device.put(cmdReleasePipeline, p.id) }

func (d *device) NewPipeline(ctx context.Context, p *driver.Program) (driver.Object, error) {
	args := []any{p.Source, p.Entry, p.Immediate}
	for _, layout := range p.Layouts {
		args = append(args, idOf(layout))
	}
	id, err := d.request(ctx, "compile", args...)
	if err != nil {
		return nil, err
	}
	return &pipeline{d, uint32(id.Int())}, nil
}

func (d *device) NewBindGroup(layout driver.Object, ranges []driver.Range) (driver.Object, error) {
	o := d.newObject()
	d.put(cmdBindGroup, o.id, idOf(layout), uint32(len(ranges)))
	for _, r := range ranges {
		d.putRange(r)
	}
	return o, nil
}

func (d *device) Write(buffer driver.Object, offset int, data []byte) error {
	d.put(cmdWrite, idOf(buffer))
	d.putSize(offset)
	d.putData(data)
	d.replayIfLong()
	return d.lost
}

func (d *device) Submit(b *driver.Batch) (driver.Fence, error) {
	if d.lost != nil {
		return nil, d.lost
	}
	var timed uint32
	if b.Timed {
		timed = 1
	}
	d.put(cmdSubmit, uint32(len(b.Dispatches)), idOf(b.Uniforms), timed, idOf(b.Staging), uint32(len(b.Readback)))
	for _, r := range b.Readback {
		d.putRange(r)
	}
	for i := range b.Dispatches {
		x := &b.Dispatches[i]
		d.words = append(d.words, x.Pipeline.(*pipeline).id, idOf(x.BindGroup),
			x.Workgroups[0], x.Workgroups[1], x.Workgroups[2], uint32(max(x.UniformOffset, -1)))
		d.putData(x.Immediate)
	}
	f := fence{d, make(chan struct{})}
	d.pending = append(d.pending, f)
	d.replay()
	return f, nil
}

func (d *device) Take(staging driver.Object, parts ...[]byte) error {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	data := d.connection.Call("mapped", idOf(staging), size)
	if data.IsNull() {
		// A valid map fails only through a loss that is yet to be reported.
		return fmt.Errorf("%w: the browser could not map a buffer", backend.ErrDeviceLost)
	}
	for i, part := range parts {
		if i > 0 {
			data = data.Call("subarray", len(parts[i-1]))
		}
		js.CopyBytesToGo(part, data)
	}
	d.put(cmdUnmap, idOf(staging))
	return nil
}

func (d *device) Tick() float64 { return 1 }

func (d *device) Destroy() { d.connection.Get("device").Call("destroy") }

func (d *device) Close() {
	d.connection.Call("close")
	d.report.Release()
}

type fence struct {
	device *device
	done   chan struct{}
}

func (f fence) Done() (bool, error) {
	select {
	case <-f.done:
		return true, f.device.lost
	default:
		return false, nil
	}
}

func (f fence) Pause(ctx context.Context, _ time.Duration) {
	select {
	case <-f.done:
	case <-ctx.Done():
	}
}
