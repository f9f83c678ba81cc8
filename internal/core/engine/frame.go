package engine

import "slices"

// A Frame is one call of a public op. It applies the rules that all ops share,
// so that their bodies need not: failed operands pass through, failures name
// the op and the caller's line, and temporaries are released. Ops nest, and
// the outermost takes the blame.
//
// Each frame ends with one call of Result, Results or Write.
type Frame struct {
	scope    *Scope
	name     string
	operands []*Tensor
}

// Begin starts the op called name.
func (s *Scope) Begin(name string, operands ...*Tensor) Frame {
	return Frame{s, name, operands}
}

// Result runs a body that returns one of its temporaries, a view of one, or a
// failed tensor, and hands the result to the scope.
func (f Frame) Result(body func() *Tensor) *Tensor {
	var result [1]*Tensor
	_ = f.run(nil, result[:], func() error { // the result carries the error
		result[0] = body()
		return nil
	})
	return result[0]
}

// Results is Result for a body that fills in n results. All fail together.
func (f Frame) Results(n int, body func(results []*Tensor) error) []*Tensor {
	results := make([]*Tensor, n)
	_ = f.run(nil, results, func() error { return body(results) }) // the results carry the error
	return results
}

// Write runs a body that writes to dsts, which fail if it does.
func (f Frame) Write(body func() error, dsts ...*Tensor) error {
	return f.run(dsts, nil, body)
}

func (f Frame) run(dsts, results []*Tensor, body func() error) error {
	s, mark := f.scope, len(f.scope.temps)
	err := f.admit(dsts)
	if err == nil {
		earlier := failures(dsts) // which a partial write meets, and passes on as they are
		if err = f.call(results, body); err != nil && !slices.Contains(earlier, err) {
			err = Blame(f.name, err, slices.Concat(dsts, f.operands)...)
		}
	}
	if err != nil {
		for i := range results {
			results[i] = Failed(err)
		}
		if s.trace == nil { // a trace that fails is run again eagerly
			for _, dst := range dsts {
				_ = dst.fail(err)
			}
		}
		if s.depth == 0 {
			s.record(err)
		}
	}
	s.sweep(mark, results)
	return err
}

func failures(tensors []*Tensor) (errs []error) {
	for _, t := range tensors {
		if err := t.Err(); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

// admit returns the error of the first operand that has one, or else why the
// scope cannot run the op. If there is none, it enters the device.
func (f Frame) admit(dsts []*Tensor) error {
	s := f.scope
	s.device.mu.Lock()
	err := s.admitAll(f.operands, dsts)
	if err == nil {
		err = s.ctx.Err()
	}
	if err == nil {
		s.device.calls++
	}
	s.device.mu.Unlock()
	if err == nil {
		return nil
	}
	return blameOnce(f.name, err, slices.Concat(dsts, f.operands)...)
}

// admitAll checks an op's tensors. The caller holds the device's mutex.
func (s *Scope) admitAll(operands, dsts []*Tensor) error {
	for _, t := range operands {
		if err := s.admit(t); err != nil {
			return err
		}
		if t.lease != nil {
			if err := t.lease.storage.failure(); err != nil {
				return err
			}
		}
	}
	for _, t := range dsts {
		if err := s.admit(t); err != nil {
			return err
		}
		if err := t.writable(); err != nil {
			return err
		}
	}
	if s.device.closed {
		return errDeviceClosed
	}
	return s.refusal
}

func (f Frame) call(results []*Tensor, body func() error) error {
	s := f.scope
	if s.depth == 0 {
		s.op = f.name
	}
	s.depth++
	defer s.device.leave()
	err := body()
	s.depth--
	for _, t := range results {
		if err == nil {
			err = t.failure()
		}
	}
	return err
}

// sweep releases the temporaries made since mark. It makes owners of the
// results, for the enclosing op or else for the scope.
func (s *Scope) sweep(mark int, results []*Tensor) {
	d := s.device
	d.mu.Lock()
	defer d.mu.Unlock()
	made := len(s.temps)
	for i, t := range results {
		if t.lease == nil {
			continue
		}
		if at := slices.Index(s.temps[mark:made], t.lease); at >= 0 && t.owner {
			s.temps[mark+at] = nil
		} else {
			results[i] = t.retain()
		}
		if s.depth == 0 {
			results[i].lease.moveTo(s)
		} else {
			s.temps = append(s.temps, results[i].lease)
		}
	}
	for _, l := range slices.Backward(s.temps[mark:made]) {
		if l != nil {
			d.release(l)
		}
	}
	s.temps = slices.Delete(s.temps, mark, made)
}
