package ops

import (
	"slices"
	"sync"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// A tape lists the operations that depend on some tensors, for reverse-mode
// differentiation. Each write starts a new variable for its storage, as in SSA form, so
// views need no rules and nothing that is overwritten is lost.
type tape struct {
	scope *Scope // owns what the tape holds, and runs the backward pass

	wrt, results []use

	mu        sync.Mutex                     // the recorded function may use several goroutines
	variables map[engine.StorageID]*variable // nil once the tape has ended
	entries   []*entry
}

// A variable is the contents of a storage from one write to the next.
type variable struct {
	size  int         // in elements
	dtype dtype.DType // of its gradient, which is wide whatever the storage's is

	// grad has the storage's elements in order, under any shape. It is nil until
	// something is added to it, and may be written in place only if it is private.
	grad    *tensor.Tensor
	private bool

	err error // why no gradient can pass through it
}

// A use is a view of a variable, which is nil if the tape does not track the tensor.
type use struct {
	*variable
	layout layout.Layout
}

func (u use) tracked() bool { return u.variable != nil }

// An entry is an operation on a tape.
type entry struct {
	inputs, outputs []use
	saved           []*tensor.Tensor
	rule            func(b *backward)

	// overwritten has, for each output that leaves part of its storage as it was, the
	// variable that the rest comes from.
	overwritten []*variable
}

func newTape(s *Scope, wrt []*tensor.Tensor) *tape {
	t := &tape{scope: s, variables: map[engine.StorageID]*variable{}}
	for _, x := range wrt {
		if !t.use(x).tracked() {
			t.start(x)
		}
		t.wrt = append(t.wrt, t.use(x))
	}
	return t
}

// record calls f in a child of parent whose operations go on the tape. It returns f's
// results, and ends the tape.
func (t *tape) record(parent *Scope, f func(s *Scope) []*tensor.Tensor) []*tensor.Tensor {
	r := &recording{tapes: []*tape{t}}
	if outer := parent.recording(); outer != nil {
		r.tapes, r.segment = append(slices.Clip(outer.tapes), t), outer.segment
	}
	s := (*Scope)(parent.core().Recorded(r))
	defer s.Close()
	values := mapSlice(f(s), func(value *tensor.Tensor) *tensor.Tensor {
		kept := s.Keep(value)
		defer kept.Release()
		return t.hold(kept)
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	t.results, t.variables = mapSlice(values, t.use), nil
	return values
}

// start gives x's storage a new variable. Like use, it needs the mutex.
func (t *tape) start(x *tensor.Tensor) *variable {
	v := &variable{size: public(core(x).Whole()).Len(), dtype: ir.Wide(x.DType())}
	t.variables[core(x).StorageID()] = v
	return v
}

func (t *tape) use(x *tensor.Tensor) use { return use{t.variables[core(x).StorageID()], *layoutOf(x)} }

// tracks reports whether x depends on the tape's tensors.
func (t *tape) tracks(x *tensor.Tensor) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.use(x).tracked()
}

// alias notes that dst is a copy of all of src's storage, and so the same variable.
func (t *tape) alias(dst, src *tensor.Tensor) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if v := t.use(src).variable; v != nil {
		t.variables[core(dst).StorageID()] = v
	}
}

// add notes an operation, and returns its entry, or nil if it needs none.
func (t *tape) add(op operation) *entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := &entry{inputs: mapSlice(op.inputs, t.use), outputs: make([]use, len(op.outputs)), overwritten: make([]*variable, len(op.outputs))}
	if slices.ContainsFunc(e.inputs, use.tracked) {
		e.rule = op.rule
	}
	for i, out := range op.outputs {
		if !out.DType().IsFloat() || out.Len() == 0 {
			continue
		}
		if old := t.use(out); old.tracked() && out.Len() < old.size {
			e.overwritten[i] = old.variable
		}
		if e.rule == nil && e.overwritten[i] == nil {
			delete(t.variables, core(out).StorageID())
		} else {
			e.outputs[i] = use{t.start(out), *layoutOf(out)}
		}
	}
	if !slices.ContainsFunc(e.outputs, use.tracked) {
		return nil
	}
	t.entries = append(t.entries, e)
	return e
}

var errOutsideGrad = noGradientError("it ran outside the scope that Grad gave its function, so no gradient can pass through it: use that scope, or Detach the result")

// lose notes tensors that depend on tracked ones in a way that the tape did not see.
func (t *tape) lose(written []*tensor.Tensor, blame func(error) error) {
	err := blame(errOutsideGrad)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, x := range written {
		if x.DType().IsFloat() && t.variables != nil { // another goroutine's report may come late
			t.start(x).err = err
		}
	}
}

// hold returns an owner of x that belongs to the tape.
func (t *tape) hold(x *tensor.Tensor) *tensor.Tensor { return public(t.scope.core().Retain(core(x))) }

// backpropagate runs the backward pass from the wide gradients of the recorded values, which
// may be nil. It returns the wide gradient of each of the tape's tensors, or nil if there is
// none, and frees each entry as it leaves it.
func (t *tape) backpropagate(name string, values, seeds []*tensor.Tensor) ([]*tensor.Tensor, error) {
	s, b := t.scope, &backward{Scope: t.scope, tape: t}
	err := s.op(name, slices.Concat(values, nonNil(seeds...))...).Write(func() error {
		for i, seed := range seeds {
			if seed != nil {
				b.add(t.results[i], seed)
			}
		}
		return b.err
	})
	for err == nil && len(t.entries) > 0 {
		last := len(t.entries) - 1
		b.entry, t.entries[last], t.entries = t.entries[last], nil, t.entries[:last]
		if slices.ContainsFunc(b.outputs, func(out use) bool { return out.gradient() != nil }) {
			err = s.op(name).Write(b.step)
		}
		b.release()
	}
	if b.blamed != nil {
		return nil, b.blamed
	}
	return mapSlice(t.wrt, use.gradient), err
}

// gradient returns the part of the variable's gradient that u views, or nil.
func (u use) gradient() *tensor.Tensor {
	if !u.tracked() || u.grad == nil {
		return nil
	}
	return view(u.grad, u.layout)
}
