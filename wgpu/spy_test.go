package wgpu_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/weftgpu/weft/wgpu/internal/driver"
)

// A spy passes calls on to a real driver, counts what they make, and can fail
// any of them.
type spy struct {
	driver.Device

	// mu guards the counts and the calls of fault, since shaders compile beside
	// other calls. Tests use the fields while the device is quiet.
	mu      sync.Mutex
	live    map[string]int // objects, by the call that made them
	calls   map[string]int
	misuses []string
	closed  bool

	immediates, uniforms int // dispatches, by how their parameters travelled
	submitted, finished  int
	mostInFlight         int
	bytes                int // in live buffers

	fault   func(call string) error    // asked before each call that can fail
	rewrite func(source string) string // may block, as a slow compiler does
	tamper  func(b *driver.Batch)      // sees each batch on its way
	stale   bool                       // a read finds what the one before left in the staging buffer
	taken   [][]byte
	stalled bool // no fence is ever done
}

func newSpy(gpu driver.Device) *spy {
	return &spy{Device: gpu, live: map[string]int{}, calls: map[string]int{}}
}

func (s *spy) checkClean(t testing.TB) {
	t.Helper()
	for call, n := range s.live {
		if n != 0 {
			t.Errorf("%d objects from %s were never released", n, call)
		}
	}
	if !s.closed || len(s.misuses) > 0 {
		t.Errorf("closed: %v; misuses: %q", s.closed, s.misuses)
	}
}

func (s *spy) begin(call string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		s.misuses = append(s.misuses, call+" after Close")
	}
	s.calls[call]++
	if s.fault == nil {
		return nil
	}
	return s.fault(call)
}

type spied struct {
	spy      *spy
	inner    driver.Object
	call     string
	size     int
	holds    []driver.Object // the buffers of a bind group
	released bool
}

func (o *spied) Release() {
	o.spy.unwrap(o).Release()
	o.spy.mu.Lock()
	defer o.spy.mu.Unlock()
	o.released = true
	o.spy.live[o.call]--
	o.spy.bytes -= o.size
}

func (s *spy) unwrap(object driver.Object) driver.Object {
	o, ok := object.(*spied)
	if !ok {
		return nil
	}
	if o.released || s.closed {
		panic(fmt.Sprintf("an object from %s is used after its release", o.call))
	}
	return o.inner
}

func (s *spy) make(o *spied, create func() (driver.Object, error)) (_ driver.Object, err error) {
	if err = s.begin(o.call); err != nil {
		return nil, err
	}
	if o.inner, err = create(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	o.spy = s
	s.live[o.call]++
	s.bytes += o.size
	return o, nil
}

func (s *spy) NewBuffer(size int, use driver.Use) (driver.Object, error) {
	return s.make(&spied{call: "NewBuffer", size: size}, func() (driver.Object, error) { return s.Device.NewBuffer(size, use) })
}

func (s *spy) NewLayout(access []driver.Access) (driver.Object, error) {
	return s.make(&spied{call: "NewLayout"}, func() (driver.Object, error) { return s.Device.NewLayout(access) })
}

func (s *spy) NewPipeline(ctx context.Context, program *driver.Program) (driver.Object, error) {
	p := *program
	p.Layouts = nil
	for _, l := range program.Layouts {
		p.Layouts = append(p.Layouts, s.unwrap(l))
	}
	if s.rewrite != nil {
		p.Source = s.rewrite(p.Source)
	}
	return s.make(&spied{call: "NewPipeline"}, func() (driver.Object, error) { return s.Device.NewPipeline(ctx, &p) })
}

func (s *spy) NewBindGroup(layout driver.Object, ranges []driver.Range) (driver.Object, error) {
	o := &spied{call: "NewBindGroup"}
	ranges = slices.Clone(ranges)
	for i, r := range ranges {
		o.holds = append(o.holds, r.Buffer)
		ranges[i].Buffer = s.unwrap(r.Buffer)
	}
	return s.make(o, func() (driver.Object, error) { return s.Device.NewBindGroup(s.unwrap(layout), ranges) })
}

func (s *spy) Write(buffer driver.Object, offset int, data []byte) error {
	if err := s.begin("Write"); err != nil {
		return err
	}
	return s.Device.Write(s.unwrap(buffer), offset, data)
}

func (s *spy) Take(staging driver.Object, parts ...[]byte) error {
	if err := s.begin("Take"); err != nil {
		return err
	}
	if err := s.Device.Take(s.unwrap(staging), parts...); err != nil {
		return err
	}
	if s.stale {
		for i, part := range parts {
			copy(part, s.taken[i])
		}
	}
	s.taken = parts
	return nil
}

func (s *spy) Submit(batch *driver.Batch) (driver.Fence, error) {
	if err := s.begin("Submit"); err != nil {
		return nil, err
	}
	b := *batch
	b.Uniforms, b.Staging, b.Readback = s.unwrap(b.Uniforms), s.unwrap(b.Staging), slices.Clone(b.Readback)
	for i := range b.Readback {
		b.Readback[i].Buffer = s.unwrap(b.Readback[i].Buffer)
	}
	b.Dispatches = slices.Clone(b.Dispatches)
	for i := range b.Dispatches {
		d := &b.Dispatches[i]
		for _, buffer := range d.BindGroup.(*spied).holds {
			s.unwrap(buffer)
		}
		d.Pipeline, d.BindGroup = s.unwrap(d.Pipeline), s.unwrap(d.BindGroup)
		if len(d.Immediate) > 0 {
			s.immediates++
		} else if d.UniformOffset >= 0 {
			s.uniforms++
		}
	}
	if s.tamper != nil {
		s.tamper(&b)
	}
	f, err := s.Device.Submit(&b)
	if err != nil {
		return nil, err
	}
	s.submitted++
	s.mostInFlight = max(s.mostInFlight, s.submitted-s.finished)
	return spiedFence{f, s, s.submitted}, nil
}

func (s *spy) Close() {
	_ = s.begin("Close") // which cannot fail
	s.closed = true
	s.Device.Close()
}

type spiedFence struct {
	driver.Fence
	spy   *spy
	index int
}

// Done counts as a call only when it would succeed, so that a run makes the
// same calls however long the device takes.
func (f spiedFence) Done() (bool, error) {
	done, err := f.Fence.Done()
	if !done || err != nil || f.spy.stalled {
		return false, err
	}
	if err := f.spy.begin("Done"); err != nil {
		return false, err
	}
	f.spy.finished = max(f.spy.finished, f.index)
	return true, nil
}

func (f spiedFence) Pause(ctx context.Context, waited time.Duration) {
	if f.spy.stalled {
		time.Sleep(time.Millisecond)
	}
	f.Fence.Pause(ctx, waited)
}
