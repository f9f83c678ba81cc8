package engine

import (
	"context"
	"slices"
	"sync/atomic"
)

// A trace is the record of one call of a function on placeholders.
type trace struct {
	device   *Device
	steps    []*step
	inputs   []*storage            // a placeholder for each input; nil for a constant
	captured map[*storage]struct{} // real storages that steps use, each with a reference
	refused  atomic.Bool           // the function tried to reach a placeholder's values
}

// record appends a step. The caller has entered the device.
func (t *trace) record(ctx context.Context, s *step) error {
	d := t.device
	if s.expr == nil { // never fused, and its op may have to hear ErrDecompose now
		k, err := d.kernel(ctx, s)
		if err != nil {
			return err
		}
		d.releaseKernel(k)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for st := range s.storages {
		if _, known := t.captured[*st]; known || (*st).trace != nil {
			continue
		}
		if (*st).refs == 0 {
			return ErrReleased
		}
		(*st).refs++
		t.captured[*st] = struct{}{}
	}
	t.steps = append(t.steps, s)
	return nil
}

// external reports whether st outlives a run without being one of its results.
func (t *trace) external(st *storage) bool {
	return st.trace == nil || slices.Contains(t.inputs, st)
}

// failDestinations fails the inputs and captured tensors that t writes, after a
// run that did not get to.
func (t *trace) failDestinations(inputs []*Tensor, err error) {
	for _, s := range t.steps {
		for _, out := range s.out {
			if i := slices.Index(t.inputs, out.storage); i >= 0 {
				_ = inputs[i].fail(err)
			} else if out.storage.trace == nil {
				_ = t.device.own(out.Operand, out.storage).fail(err)
			}
		}
	}
}

// discard drops the references to the captured storages.
func (t *trace) discard() {
	for st := range t.captured {
		t.device.drop(st)
	}
}

// sources yields the place of each storage that s depends on.
func (s *step) sources(yield func(**storage) bool) {
	for i := range s.in {
		if s.in[i].storage != nil && !yield(&s.in[i].storage) {
			return
		}
	}
	if s.requires != nil {
		yield(&s.checked.storage)
	}
}

// storages yields the place of each storage that s depends on or writes.
func (s *step) storages(yield func(**storage) bool) {
	for st := range s.sources {
		if !yield(st) {
			return
		}
	}
	for i := range s.out {
		if !yield(&s.out[i].storage) {
			return
		}
	}
}
