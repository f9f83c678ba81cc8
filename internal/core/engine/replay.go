package engine

// A replay is one run of a recording. A step that fails takes only its dependents
// with it, as it would have eagerly.
type replay struct {
	*recording
	scope  *Scope
	values []float64 // of the variables

	bound       []*storage // by slot: the real storage, once it is needed
	temporaries []storage  // the memory of bound[kept:], which never outlive the run
	copies      []*Tensor  // by input: its dense copy, if it needs one
	current     step
}

// run replays r as an op of s.
func (r *recording) run(s *Scope, inputs []*Tensor, values []float64) []*Tensor {
	p, ok := r.replays.Get().(*replay)
	if !ok {
		p = &replay{
			recording: r, bound: make([]*storage, r.slots),
			temporaries: make([]storage, r.slots-r.kept), copies: make([]*Tensor, len(inputs)),
		}
	}
	p.scope, p.values = s, values
	results := make([]*Tensor, len(r.results))
	err := s.Begin("Run", inputs...).produce(results, func() error { return p.run(inputs, results) })
	if err != nil && s.ctx.Err() == nil {
		r.failDestinations(s, inputs, err)
	}
	if s.device.isRecorded.Load() {
		r.reportBypass(s, inputs, results)
	}
	clear(p.bound)
	clear(p.copies)
	p.scope = nil
	r.replays.Put(p)
	return results
}

// run fills in results. It returns an error only if the context ends, which fails
// every result: some write that the caller counts on may have been left out.
func (p *replay) run(inputs, results []*Tensor) error {
	p.bindInputs(inputs)
	for i := range p.steps {
		if err := p.runStep(i); err != nil {
			p.device.dropEach(p.bound[len(inputs):])
			return err
		}
	}
	for i := range results {
		results[i] = p.result(&p.results[i])
	}
	for i, dense := range p.copies {
		if dense != nil && p.written[p.inputs[i]] {
			if err := p.copyBack(inputs[i], dense); err != nil {
				return err
			}
		}
	}
	return nil
}

// bindInputs binds the inputs' slots. The steps were recorded for dense inputs at
// offset 0, so any other is copied.
func (p *replay) bindInputs(inputs []*Tensor) {
	for i, t := range inputs {
		if t.IsConstant() {
			continue
		}
		if t.view.Offset != 0 || !t.view.IsDense() {
			t = p.scope.Copy(t)
			p.copies[i] = t
		}
		if err := t.failure(); err != nil {
			p.bound[i] = &storage{size: p.inputs[i].size, refs: 1, err: p.blame(err)}
		} else {
			p.bound[i] = t.lease.storage
		}
	}
}

// runStep runs the i'th step, and returns an error if the context has ended.
func (p *replay) runStep(i int) error {
	ctx, s := p.scope.ctx, &p.current
	if err := ctx.Err(); err != nil {
		return err
	}
	for st := range s.assign(p.steps[i]).storages {
		*st = p.real(*st)
	}
	s.setVariables(p.values)
	if err := p.device.execute(ctx, p.kernels[i], s); err != nil {
		ended := ctx.Err()
		if ended == nil || s.launch.started {
			p.device.failOutputs(s, p.blame(err))
		}
		if ended != nil {
			return ended
		}
	}
	if slots := p.lastUses[i]; len(slots) > 0 {
		p.device.mu.Lock()
		defer p.device.mu.Unlock()
		for _, slot := range slots {
			p.device.unref(p.bound[slot])
			p.bound[slot] = nil
		}
	}
	return nil
}

// real returns what stands for st in this run, allocating it at first use. If
// there is no memory it returns a failed storage.
func (p *replay) real(st *storage) *storage {
	if st.placeholder == nil {
		return st
	}
	slot := st.placeholder.slot
	if p.bound[slot] == nil {
		if slot < p.kept {
			p.bound[slot] = new(storage)
		} else {
			p.bound[slot] = &p.temporaries[slot-p.kept]
		}
		*p.bound[slot] = storage{size: st.size, refs: 1}
		if err := p.device.allocateFor(p.bound[slot]); err != nil {
			p.bound[slot].err = p.blame(err)
		}
	}
	return p.bound[slot]
}

// result returns a result as a temporary, or as a failed tensor if a step that it
// depends on failed.
func (p *replay) result(r *result) *Tensor {
	if r.storage == nil {
		return p.scope.newConstant(r.view, &constant{value: r.value.in(p.values)})
	}
	st := p.real(r.storage)
	t := p.scope.temporary(p.device.own(r.view, st))
	if st.err != nil {
		return Failed(st.err)
	}
	return t
}

// copyBack gives an input what the steps wrote to its dense copy. If one of those
// writes failed, the input gets the others and then fails too. It returns an
// error if the context has ended.
func (p *replay) copyBack(input, dense *Tensor) error {
	s := p.scope
	failure := dense.Err()
	if failure != nil && dense.failure() == nil {
		_ = dense.clearErrors() // it was not released
	}
	writes := s.writes
	err := s.Submit(copyCall(input, dense))
	ended := s.ctx.Err()
	if failure == nil && (ended == nil || s.writes != writes) {
		failure = err
	}
	if failure != nil {
		s.failDestination(input, p.blame(failure))
	}
	if err != nil {
		return ended
	}
	return nil
}

// blame returns err as an error of the run, and notes it in the scope.
func (p *replay) blame(err error) error {
	err = blameOnce("Run", err)
	p.scope.noteError(err)
	return err
}

func (d *Device) failOutputs(s *step, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i := range s.out {
		s.out[i].storage.err = err
	}
}
