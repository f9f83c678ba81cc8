package engine

import (
	"context"

	"github.com/weftgpu/weft/internal/core/backend"
)

// run prepares and executes a step. Like all that reaches the backend, it needs
// its caller to have entered the device, as a Frame has.
func (d *Device) run(ctx context.Context, s *step) error {
	k, err := d.kernel(ctx, s)
	if err != nil {
		return err
	}
	defer d.releaseKernel(k)
	return d.execute(ctx, k, s)
}

// A launch holds what a step needs while the backend has it.
type launch struct {
	blocks []*block // pinned, in the order of backend.Command.Buffers
	checks []*check // on which the inputs depend

	key     []byte
	sampled []byte
	command [1]backend.Command
}

// execute launches a step's kernel. The outputs inherit the inputs' checks.
func (d *Device) execute(ctx context.Context, k *kernel, s *step) error {
	l := &s.launch
	l.blocks, l.checks = l.blocks[:0], nil
	own, err := d.startCheck(ctx, s)
	if err != nil {
		return err
	}
	d.mu.Lock()
	for i := range s.out {
		if s.out[i].storage.shared() {
			d.mu.Unlock()
			if err := d.unshare(ctx, s.out[i].storage, s.replaces(i)); err != nil {
				return err
			}
			d.mu.Lock()
		}
	}
	err = l.pin(s)
	d.mu.Unlock()
	if err == nil {
		err = d.launch(ctx, k, l)
	}
	d.mu.Lock()
	if err == nil {
		d.publish(s, l, own)
	}
	d.unpin(l.blocks...)
	crowded := len(d.pending) >= maxPending
	d.mu.Unlock()
	if err == nil && crowded {
		return d.settleAll(ctx)
	}
	return err
}

// pin checks a step's storages and holds on to their blocks. The caller holds
// the device's mutex.
func (l *launch) pin(s *step) error {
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
		l.checks = joinChecks(l.checks, st.checks)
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

func (d *Device) launch(ctx context.Context, k *kernel, l *launch) error {
	for _, size := range k.Scratch() {
		b, err := d.allocate(max(size, 1))
		if err != nil {
			return err
		}
		l.blocks = append(l.blocks, b)
	}
	c := &l.command[0]
	c.Kernel, c.Buffers = k.Kernel, c.Buffers[:0]
	for _, b := range l.blocks {
		if b == nil {
			c.Buffers = append(c.Buffers, nil)
		} else {
			c.Buffers = append(c.Buffers, b.buffer)
		}
	}
	return d.backend.Launch(ctx, l.command[:])
}

// publish records what a launched step's outputs now depend on, its own check
// included if it has one. The caller holds d.mu.
func (d *Device) publish(s *step, l *launch, own *check) {
	if own != nil {
		l.checks = joinChecks(l.checks, []*check{own})
	}
	for i := range s.out {
		st := s.out[i].storage
		if (st.err != nil || st.checks != nil) && s.replaces(i) {
			st.err, st.checks = nil, nil
		}
		st.checks = joinChecks(l.checks, st.checks)
	}
}
