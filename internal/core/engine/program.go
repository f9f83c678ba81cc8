package engine

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weftgpu/weft/internal/core/backend"
)

// maxRecordings bounds the input shapes for which a program stays compiled.
const maxRecordings = 32

// A Function computes tensors from tensors.
type Function func(s *Scope, inputs []*Tensor) []*Tensor

// A Program is a function that is traced once for each signature of inputs.
type Program struct {
	function Function
	captures captures
	traces   atomic.Int64

	// distrustsPlans is set once a backend has declined an op that it had planned.
	distrustsPlans atomic.Bool

	mu         sync.Mutex
	recordings []*recording // the most recently used first
	closed     bool
}

// NewProgram returns a program that has not been traced yet.
func NewProgram(f Function) *Program { return &Program{function: f} }

// Traces returns how many times the function has been traced.
func (p *Program) Traces() int { return int(p.traces.Load()) }

// Close frees what the program holds. Later runs are eager.
func (p *Program) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range p.recordings {
		r.release()
	}
	p.recordings, p.closed = nil, true
	p.captures.close()
}

// Run returns what the function would. Whatever a recording cannot do alike,
// failing above all, is left to the function itself, so that errors are those
// of eager code.
func (p *Program) Run(s *Scope, inputs []*Tensor) []*Tensor {
	if !s.canReplay(inputs) {
		return p.runEagerly(s, inputs)
	}
	r, values, closed := p.find(s.device, inputs)
	fits := r != nil
	if r == nil && !closed && s.ctx.Err() == nil {
		var refusals []*Tensor
		if r, refusals = p.record(s, inputs); refusals != nil {
			return refusals
		} else if r != nil { // it fits unless the function wrote to a constant through another scope
			values, fits = r.evaluate(appendSignature(nil, inputs), inputs)
		}
	}
	if r == nil {
		return p.runEagerly(s, inputs)
	}
	defer r.release()
	if !fits || !r.allowsAliasing(inputs) {
		return p.runEagerly(s, inputs)
	}
	return r.run(s, inputs, values)
}

// canReplay reports whether s runs programs from their recordings, and can read
// these inputs.
func (s *Scope) canReplay(inputs []*Tensor) bool {
	s.device.mu.Lock()
	defer s.device.mu.Unlock()
	return s.trace == nil && s.intercept == nil && s.recorder == nil && s.refusal == nil && !s.device.closed && s.admitOperands(inputs) == nil
}

func (p *Program) runEagerly(s *Scope, inputs []*Tensor) []*Tensor {
	child := s.Child()
	defer child.Close()
	results := p.call(child, inputs)
	for i, t := range results {
		results[i] = child.Keep(t)
	}
	return results
}

// call calls the function in a new scope of its own. It makes a new dense tensor
// of each result. That of a constant is a constant too.
func (p *Program) call(s *Scope, inputs []*Tensor) []*Tensor {
	s.programs = append(slices.Clip(s.programs), p)
	borrowed := make([]*Tensor, len(inputs))
	for i, t := range inputs {
		borrowed[i] = t.As(*t.Layout())
	}
	results := slices.Clone(p.function(s, borrowed))
	for i, t := range results {
		results[i] = s.Begin("Run", t).Result(func() *Tensor {
			if c := t.constant(); c != nil {
				return s.newConstant(denseLike(t), c)
			}
			return s.Copy(t)
		})
	}
	return results
}

// find returns the recording for inputs, if there is one, with a use of it for the
// caller and the values of its variables.
func (p *Program) find(d *Device, inputs []*Tensor) (r *recording, values []float64, closed bool) {
	signature := appendSignature(make([]byte, 0, 256), inputs)
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, r := range p.recordings {
		if r.device != d {
			continue
		}
		if values, ok := r.evaluate(signature, inputs); ok {
			copy(p.recordings[1:], p.recordings[:i])
			p.recordings[0] = r
			r.users.Add(1)
			return r, values, false
		}
	}
	return nil, nil, p.closed
}

// remember makes r the most recently used recording, and evicts the least.
func (p *Program) remember(r *recording) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || slices.ContainsFunc(p.recordings, r.duplicates) {
		return
	}
	if last := maxRecordings - 1; len(p.recordings) > last {
		p.recordings[last].release()
		p.recordings = p.recordings[:last]
	}
	r.users.Add(1)
	p.recordings = slices.Insert(p.recordings, 0, r)
}

// record returns a new recording for inputs, with a use of it for the caller. It
// returns none if tracing failed, and failed results if that was because the
// function cannot be traced.
func (p *Program) record(s *Scope, inputs []*Tensor) (r *recording, refusals []*Tensor) {
	t, results, err := p.trace(s, inputs)
	p.captures.add(t) // even if no recording comes of it, since the eager run may well succeed
	if refusal := t.refusal.Load(); refusal != nil {
		defer t.discard()
		refusals = make([]*Tensor, len(results))
		if err := s.Begin("Run").produce(refusals, func() error { return *refusal }); s.ctx.Err() == nil {
			t.failDestinations(s, inputs, err)
		}
		return nil, refusals
	}
	if err != nil || t.abandoned.Load() {
		t.discard()
		return nil, nil
	}
	r, err = newRecording(s.ctx, t, results)
	if errors.Is(err, backend.ErrDecompose) && t.planner != nil {
		p.distrustsPlans.Store(true)
		return p.record(s, inputs)
	}
	if err != nil { // an eager run meets the same error, or does without fusion
		return nil, nil
	}
	p.remember(r)
	return r, nil
}

// trace calls the function on placeholders, and returns the first error of its ops.
func (p *Program) trace(s *Scope, inputs []*Tensor) (t *trace, results []*Tensor, err error) {
	p.traces.Add(1)
	t = newTrace(s.device)
	if !p.distrustsPlans.Load() {
		t.planner, _ = s.device.backend.(backend.Planner)
	}
	tracer := &Scope{ctx: s.ctx, device: s.device, trace: t, programs: s.programs}
	defer t.finish()
	defer tracer.Close()
	results = p.call(tracer, t.standIns(inputs))
	return t, results, tracer.Err()
}

// appendSignature appends all that a trace knows of its inputs, guards aside.
func appendSignature(b []byte, inputs []*Tensor) []byte {
	for _, t := range inputs {
		b = append(b, byte(t.DType()), bit(t.IsConstant()), byte(t.view.Rank))
		for _, size := range t.view.Shape() {
			b = binary.AppendUvarint(b, uint64(size))
		}
	}
	return b
}
