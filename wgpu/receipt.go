package wgpu

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// receiptSource advances a counter, but only from the number of the batch before.
// So a batch that did not run to its end stops the counter for good.
const receiptSource = `@group(0) @binding(0) var<storage, read_write> counter: u32;
@group(1) @binding(0) var<uniform> previous: u32;

@compute @workgroup_size(1)
fn main() {
  if (counter == previous) {
    counter = previous + 1u;
  }
}
`

const (
	receiptBytes = 4

	// firstReceipt is arbitrary, but unlike ordinary data. If a read's own batch is
	// dropped, what lies in the receipt's place is the data of an earlier read.
	firstReceipt = 0xb7e15162
)

var errDropped = errors.New("the GPU dropped a batch of work, as it may when work runs too long or memory is short")

// receipts prove to a read or a Wait that every batch up to its own has run. When Metal
// aborts a command buffer, wgpu reports it as done, and the buffers that it was to
// write keep their old contents.
//
// The last dispatch of each batch counts the batch, and each read brings the count
// back. It has to be a dispatch, since wgpu gives a compute pass a command buffer
// of its own. The number to count from travels as a write does, which vouches for
// the batch's other writes.
type receipts struct {
	counter, group, pipeline driver.Object
	issued                   uint32 // what the counter holds once all batches have run
}

// newReceipts returns nil on failure.
func (d *device) newReceipts() (_ *receipts, err error) {
	r := &receipts{issued: firstReceipt}
	defer func() {
		if err != nil {
			r.release()
		}
	}()
	layout, err := d.layout(signature{count: 1, writable: 1})
	if err != nil {
		return nil, err
	}
	if r.counter, err = d.gpu.NewBuffer(16, driver.Storage); err != nil {
		return nil, err
	}
	if r.group, err = d.gpu.NewBindGroup(layout, []driver.Range{r.readback()}); err != nil {
		return nil, err
	}
	program := driver.Program{Source: receiptSource, Entry: "main", Layouts: []driver.Object{layout, d.uniforms.layout}}
	if r.pipeline, err = d.gpu.NewPipeline(context.Background(), &program); err != nil {
		return nil, err
	}
	if err = d.gpu.Write(r.counter, 0, binary.LittleEndian.AppendUint32(nil, r.issued)); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *receipts) release() { releaseEach(r.pipeline, r.group, r.counter) }

// issue ends a batch with the dispatch that counts it, and returns the new count.
func (r *receipts) issue(b *batch) uint32 {
	b.dispatches = append(b.dispatches, driver.Dispatch{
		Pipeline: r.pipeline, BindGroup: r.group, Workgroups: [3]uint32{1, 1, 1}, UniformOffset: len(b.uniforms),
	})
	b.uniforms = binary.LittleEndian.AppendUint32(b.uniforms, r.issued)
	r.issued++
	return r.issued
}

// readback returns where the count lies.
func (r *receipts) readback() driver.Range {
	return driver.Range{Buffer: r.counter, Size: receiptBytes}
}
