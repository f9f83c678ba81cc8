package engine

import (
	"context"
	"errors"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
)

// A launch holds what a step needs while the backend has it. It is kept from
// one use of the step to the next, for its memory.
type launch struct {
	blocks  []*block // pinned, in the order of backend.Command.Buffers
	checks  []*check // on which the inputs depend
	started bool     // the backend may have changed the outputs

	expr    ir.Expr
	key     []byte
	sampled []byte
	command [1]backend.Command
}

// run prepares and executes a step. Like all that reaches the backend, it needs
// its caller to have entered the device, as a Frame has.
func (d *Device) run(ctx context.Context, s *step) error {
	k, err := d.kernel(ctx, s)
	if err != nil {
		return err
	}
	err = d.execute(ctx, k, s)
	d.releaseKernels(k)
	return err
}

// execute starts a step's own check, if it has one, and launches its kernel.
// Unless it sets s.launch.started, the outputs keep their values.
func (d *Device) execute(ctx context.Context, k *kernel, s *step) error {
	s.launch.started = false
	own, err := d.startCheck(ctx, s)
	if err != nil {
		return err
	}
	return d.dispatch(ctx, k, s, own)
}

// dispatch launches a step's kernel. The outputs inherit the inputs' checks.
func (d *Device) dispatch(ctx context.Context, k *kernel, s *step, own *check) error {
	l := &s.launch
	d.mu.Lock()
	for i := range s.out {
		if s.out[i].storage.shared() {
			d.mu.Unlock()
			return d.copyOnWrite(ctx, k, s, own, i)
		}
	}
	err := l.pin(s)
	d.mu.Unlock()
	if err == nil {
		err = d.launch(ctx, k, s)
	}
	d.mu.Lock()
	if err == nil {
		l.publish(s, own)
	}
	for i := range s.out {
		d.dropPacked(s.out[i].storage)
	}
	d.unpin(l.blocks...)
	d.mu.Unlock()
	return err
}

// copyOnWrite is dispatch for a step whose i'th output shares its block. If the
// step replaces all of the output's values they need no copy: it writes to a new
// block, which the output takes only once that has worked.
func (d *Device) copyOnWrite(ctx context.Context, k *kernel, s *step, own *check, i int) error {
	dst := s.out[i].storage
	if !s.replaces(i) {
		if err := d.unshare(ctx, dst); err != nil {
			return err
		}
		return d.dispatch(ctx, k, s, own)
	}
	fresh, err := d.newStorage(dst.size)
	if err != nil {
		return err
	}
	defer d.drop(fresh)
	s.out[i].storage = fresh
	err = d.dispatch(ctx, k, s, own)
	s.out[i].storage = dst
	if err != nil {
		return err
	}
	return d.replace(dst, fresh)
}

// pin checks a step's storages and holds on to their blocks. The caller holds
// the device's mutex.
func (l *launch) pin(s *step) error {
	l.blocks, l.checks = l.blocks[:0], nil
	if s.requires != nil {
		l.checks = joinChecks(l.checks, s.checked.storage.checks)
	}
	for i := range s.in {
		st := s.in[i].storage
		if st == nil {
			l.blocks = append(l.blocks, nil)
			continue
		}
		if err := st.failure(); err != nil {
			return err
		}
		if st.checks != nil {
			l.checks = joinChecks(l.checks, st.checks)
		}
		l.hold(st.block)
	}
	for i := range s.out {
		st := s.out[i].storage
		if err := st.failure(); err != nil && (st.block == nil || !s.replaces(i)) {
			return err
		}
		l.hold(st.block)
	}
	return nil
}

func (l *launch) hold(b *block) {
	b.pins++
	l.blocks = append(l.blocks, b)
}

// launch hands a step whose blocks are pinned to the backend.
func (d *Device) launch(ctx context.Context, k *kernel, s *step) error {
	l := &s.launch
	scratch, firstScratch := k.scratch, len(l.blocks)
	var packed *block
	var copies *packedCopies
	if k.form != "" {
		if packed, copies = d.findPacked(s, k.form); packed != nil {
			l.blocks, scratch = append(l.blocks, packed), scratch[1:]
		}
	}
	for _, size := range scratch {
		b, err := d.allocate(max(size, 1))
		if err != nil {
			return err
		}
		l.blocks = append(l.blocks, b)
	}
	c := &l.command[0]
	c.Kernel, c.Buffers, c.Params = k.Kernel, c.Buffers[:0], s.appendParams(c.Params[:0])
	c.Packed = packed != nil
	for _, b := range l.blocks {
		if b == nil {
			c.Buffers = append(c.Buffers, nil)
		} else {
			c.Buffers = append(c.Buffers, b.buffer)
		}
	}
	err := d.backend.Launch(ctx, l.command[:])
	if err != nil {
		if refusal, ok := errors.AsType[backend.NotStarted](err); ok {
			return refusal.Err
		}
	}
	if err == nil && copies != nil {
		d.keepPacked(s, copies, k.form, l.blocks[firstScratch])
	}
	l.started = true
	return err
}

// publish records what a launched step's outputs now depend on, its own check
// included if it has one. The caller holds the device's mutex.
func (l *launch) publish(s *step, own *check) {
	if own != nil {
		l.checks = joinChecks(l.checks, []*check{own})
	}
	for i := range s.out {
		st := s.out[i].storage
		if st.err == nil && st.checks == nil || s.replaces(i) {
			st.err, st.checks = nil, l.checks
		} else {
			st.checks = joinChecks(l.checks, st.checks)
		}
	}
}
