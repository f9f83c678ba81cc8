package ops

import (
	"slices"
	"sync"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/tensor"
)

// Recompute returns f's result. Inside [Scope.Grad] it saves only the tensors that f reads
// from outside, and runs f's ops a second time for the backward pass. That is gradient
// checkpointing: around each block of a deep model, it trades a third more time for most
// of the memory.
//
// f itself is called once, with a scope that is closed when it returns. Its second run
// sees the same values, draws the same random numbers, and changes no tensor.
func (s *Scope) Recompute(f func(s *Scope) *tensor.Tensor) *tensor.Tensor {
	if f == nil {
		return s.failAll("Recompute", 1, errNoFunction)[0]
	}
	work := s.Child()
	defer work.Close()
	g, open := &segment{scope: work, cells: map[engine.StorageID]*cell{}}, s.core().Child
	if outer := s.recording(); outer != nil && outer.segment == nil { // an enclosing Recompute saves nothing anyway
		open = func() *engine.Scope { return s.core().Recorded(&recording{segment: g}) }
	}
	inner := (*Scope)(open())
	defer inner.Close()
	result := inner.Keep(f(inner))
	defer result.Release()
	inner.Close()
	// This comes first, since even a function that failed may have written to other tensors.
	err := s.op("Recompute").Write(func() error { return s.attach(g.operation()) })
	return s.op("Recompute", result).result(func() *tensor.Tensor { return resultOrError(s.clone(result), err) })
}

// A segment is the log of the function of a Recompute. Its steps name storages by their
// cells, and hold no memory.
type segment struct {
	scope *Scope // outside the segment; it takes the snapshots

	mu    sync.Mutex // the function may use several goroutines
	cells map[engine.StorageID]*cell
	order []*cell // as they were met
	steps []func(r *rerun) error
}

// A cell is a storage that a segment uses.
type cell struct {
	whole   *tensor.Tensor // only names the storage, which may have been released
	initial *tensor.Tensor // a snapshot, if the storage is from outside
	written bool
}

// A reference is a tensor of a step. It finds its counterpart in a rerun.
type reference func(r *rerun) *tensor.Tensor

// refer returns the references to some tensors that a step is about to use. Any may be nil.
func (g *segment) refer(ts []*tensor.Tensor, writes bool) []reference {
	g.mu.Lock()
	defer g.mu.Unlock()
	return mapSlice(ts, func(t *tensor.Tensor) reference {
		if isConstant(t) {
			t = public(core(t).AsScalar(shapeOf(t)...))
		}
		if core(t).StorageID() == (engine.StorageID{}) {
			return func(*rerun) *tensor.Tensor { return t }
		}
		c, dt, l := g.cells[core(t).StorageID()], t.DType(), *layoutOf(t)
		if c == nil {
			c = g.addCell(t)
			c.initial = g.scope.op("Recompute").result(func() *tensor.Tensor { return g.scope.clone(c.whole) })
		}
		c.written = c.written || writes
		return func(r *rerun) *tensor.Tensor { return reinterpret(r.storage(c), dt, l) }
	})
}

// addCell starts a cell for t's storage. The caller holds the mutex.
func (g *segment) addCell(t *tensor.Tensor) *cell {
	c := &cell{whole: public(core(t).Whole())}
	g.cells[core(t).StorageID()], g.order = c, append(g.order, c)
	return c
}

// allocated notes a new storage, which needs no snapshot.
func (g *segment) allocated(t *tensor.Tensor) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.addCell(t)
}

func (g *segment) log(step func(r *rerun) error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.steps = append(g.steps, step)
}

// execute runs a call, and logs it.
func (g *segment) execute(s *Scope, c engine.Call) error {
	in, scalars, checked := g.refer(publics(c.In), false), g.refer(publics(c.Scalars), false), g.refer([]*tensor.Tensor{public(c.Checked)}, false)
	out, expr := g.refer(publics(c.Out), true), slices.Clone(c.Expr)
	if err := s.core().Execute(c); err != nil {
		return err
	}
	g.log(func(r *rerun) error {
		return r.core().Submit(engine.Call{
			Kind: c.Kind, Expr: expr, Algorithm: c.Algorithm, Bounds: c.Bounds,
			In: cores(r.find(in)...), Out: cores(r.find(out)...), Scalars: cores(r.find(scalars)...), Checked: core(checked[0](r)),
		})
	})
	return nil
}

// shared logs a copy of a whole storage.
func (g *segment) shared(dst, src *tensor.Tensor) {
	from := g.refer([]*tensor.Tensor{src}, false)
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.addCell(dst)
	c.written = true
	g.steps = append(g.steps, func(r *rerun) error {
		r.storages[c] = r.clone(from[0](r))
		return firstFailure(r.storages[c])
	})
}

// attach logs a [Scope.attach].
func (g *segment) attach(op operation) {
	inputs, saved, outputs, rule := g.refer(op.inputs, false), g.refer(op.saved, false), g.refer(op.outputs, true), op.rule
	g.log(func(r *rerun) error {
		return r.attach(operation{inputs: r.find(inputs), outputs: r.find(outputs), saved: r.find(saved), rule: rule})
	})
}

// bypassed notes an op that ran meanwhile outside the segment. What it wrote gets a new
// cell at its next use, and no gradient if it came of the segment's own values.
func (g *segment) bypassed(read, written []*tensor.Tensor, blame func(error) error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	isOwn := func(t *tensor.Tensor) bool { c := g.cells[core(t).StorageID()]; return c != nil && c.written }
	if slices.ContainsFunc(slices.Concat(read, written), isOwn) {
		for _, t := range g.scope.recording().tapes {
			t.lose(written, blame)
		}
	}
	for _, t := range written {
		delete(g.cells, core(t).StorageID())
	}
}

// operation returns the finished segment as one operation, from all that it read to all
// that it wrote.
func (g *segment) operation() operation {
	g.mu.Lock()
	defer g.mu.Unlock()
	var op operation
	var read, written []*cell
	for _, c := range g.order {
		if c.initial != nil {
			read, op.inputs = append(read, c), append(op.inputs, c.initial)
		}
		if c.written && g.cells[core(c.whole).StorageID()] == c {
			written, op.outputs = append(written, c), append(op.outputs, c.whole)
		}
	}
	op.saved, op.rule = op.inputs, func(b *backward) { b.recompute(g.steps, read, written) }
	return op
}

// A rerun is the second run of a segment.
type rerun struct {
	*Scope
	storages map[*cell]*tensor.Tensor
}

func (r *rerun) storage(c *cell) *tensor.Tensor {
	if r.storages[c] == nil {
		r.storages[c] = r.empty(c.whole.DType(), c.whole.Len())
	}
	return r.storages[c]
}

func (r *rerun) find(refs []reference) []*tensor.Tensor {
	return mapSlice(refs, func(ref reference) *tensor.Tensor { return ref(r) })
}

// recompute is the rule of a segment, whose inputs and outputs are the given cells. It
// runs the steps on a tape of their own.
func (b *backward) recompute(steps []func(*rerun) error, read, written []*cell) {
	work := (*Scope)(b.core().Recomputing())
	defer work.Close()
	var inputs []use
	var wrt []*tensor.Tensor
	for i, input := range b.inputs {
		if input.tracked() {
			inputs, wrt = append(inputs, input), append(wrt, b.saved[i])
		}
	}
	t := newTape(work, wrt)
	values := t.record(work, func(s *Scope) []*tensor.Tensor {
		return s.op("Recompute").results(len(nonNil(b.grads...)), func() (values []*tensor.Tensor, err error) {
			r := &rerun{s, map[*cell]*tensor.Tensor{}}
			for i, c := range read {
				r.storages[c] = s.clone(b.saved[i])
			}
			for _, step := range steps {
				if err := step(r); err != nil {
					return nil, err
				}
			}
			for i, c := range written {
				if b.grads[i] != nil {
					values = append(values, public(core(r.storage(c)).Whole()))
				}
			}
			return values, nil
		})
	})
	grads, err := t.backpropagate("Recompute", values, nonNil(b.grads...))
	if err != nil {
		b.failAs(err)
		return
	}
	for i, grad := range grads {
		if grad != nil {
			b.add(inputs[i], grad)
		}
	}
}
