package engine

import "slices"

// A Frame is one call of a public op. It applies the rules that all ops share,
// so that their bodies need not: failed operands pass through, failures name
// the op and the caller's line, and temporaries are released. Ops nest, and
// the outermost takes the blame.
//
// Each frame ends with one call of Result, Results or Write.
type Frame struct {
	scope *Scope
	name  string

	// The operands are copied, into few if they fit. Keeping the caller's slice
	// would move it to the heap, at the cost of an allocation for each op.
	few   [3]*Tensor
	count int
	many  []*Tensor
}

// Begin starts the op called name.
func (s *Scope) Begin(name string, operands ...*Tensor) Frame {
	f := Frame{scope: s, name: name, count: len(operands)}
	if copy(f.few[:], operands) < f.count {
		f.many = append(f.many, operands...)
	}
	return f
}

func (f *Frame) operands() []*Tensor {
	if f.many != nil {
		return f.many
	}
	return f.few[:f.count]
}

// Result runs a body that returns one of its temporaries, a view of one, or a
// failed tensor, and hands the result to the scope.
func (f Frame) Result(body func() *Tensor) *Tensor {
	var result [1]*Tensor
	_ = f.produce(result[:], func() error { // the result carries the error
		result[0] = body()
		return result[0].failure()
	})
	return result[0]
}

// Results is Result for a body that fills in n results. All fail together.
func (f Frame) Results(n int, body func(results []*Tensor) error) []*Tensor {
	results := make([]*Tensor, n)
	_ = f.produce(results, func() error { // the results carry the error
		if err := body(results); err != nil {
			return err
		}
		return firstFailure(results)
	})
	return results
}

// produce runs a body that fills in results. If it returns an error, all fail.
func (f Frame) produce(results []*Tensor, body func() error) error {
	mark := len(f.scope.temporaries)
	err := f.run(nil, body)
	if err != nil {
		for i := range results {
			results[i] = Failed(err)
		}
	}
	f.scope.endOp(mark, results)
	if f.count > 0 && f.scope.mayBypass() {
		f.scope.reportBypass(f.name, f.operands(), results)
	}
	return err
}

// Write runs a body that writes to dsts. They fail if it does, so that nobody
// takes their stale values for new ones. The exception is a write whose context
// ended before it changed anything: no later op of that scope will run, and
// the destinations may be shared with other scopes.
func (f Frame) Write(body func() error, dsts ...*Tensor) error {
	s := f.scope
	mark, writes := len(s.temporaries), s.writes
	err := f.run(dsts, body)
	s.endOp(mark, nil)
	if len(dsts) > 0 && s.mayBypass() {
		s.reportBypass(f.name, f.operands(), dsts)
	}
	if err == nil || s.trace != nil { // a trace that fails is run again eagerly
		return err
	}
	if refused := s.ctx.Err() != nil && s.writes == writes; !refused {
		for _, dst := range dsts {
			s.failDestination(dst, err)
		}
	}
	return err
}

// run calls body if the op can run, and returns the error that the user is to see.
func (f *Frame) run(dsts []*Tensor, body func() error) error {
	// Errors that the destinations already had. They keep their original op and line.
	earlier, err := f.scope.enter(f.operands(), dsts)
	if err != nil {
		err = blameOnce(f.name, err, f.tensors(dsts)...)
	} else if err = f.call(dsts, body); err != nil && !slices.Contains(earlier, err) {
		err = Blame(f.name, err, f.tensors(dsts)...)
	}
	if err != nil && f.scope.depth == 0 {
		f.scope.noteError(err)
	}
	return err
}

// tensors lists an op's destinations, and then its other operands.
func (f *Frame) tensors(dsts []*Tensor) []*Tensor {
	all := slices.Clone(dsts)
	for _, t := range f.operands() {
		if !slices.Contains(dsts, t) {
			all = append(all, t)
		}
	}
	return all
}

// call runs body as the op in progress, and then leaves the device.
func (f *Frame) call(dsts []*Tensor, body func() error) error {
	s := f.scope
	defer s.device.leave()
	if s.depth == 0 {
		s.op = f.name
	}
	s.depth++
	err := s.materializeThen(dsts, body)
	s.depth--
	return err
}
