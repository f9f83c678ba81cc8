package engine

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// maxRecordings bounds the input shapes for which a program stays compiled.
const maxRecordings = 32

// A Function computes tensors from tensors.
type Function func(s *Scope, inputs []*Tensor) []*Tensor

// A Program is a function that is traced once for each signature of inputs.
type Program struct {
	function Function

	mu         sync.Mutex
	recordings *simplelru.LRU[signature, *recording]
	closed     bool
}

// A signature is all that a trace knows of its inputs.
type signature struct {
	device *Device
	inputs string
}

// NewProgram returns a program that has not been traced yet.
func NewProgram(f Function) *Program {
	evict := func(_ signature, r *recording) { r.release() }
	recordings, _ := simplelru.NewLRU(maxRecordings, evict) // fails only for a size below 1
	return &Program{function: f, recordings: recordings}
}

// Close frees what the program holds. Later runs are eager.
func (p *Program) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.recordings.Purge()
}

// Run returns what the function would. Whatever a recording cannot do alike,
// failing above all, is left to the function itself, so that errors are those
// of eager code.
func (p *Program) Run(s *Scope, inputs []*Tensor) []*Tensor {
	s.device.mu.Lock()
	err := s.admitAll(inputs, nil)
	s.device.mu.Unlock()
	if s.trace != nil || s.intercept != nil || err != nil {
		return p.runEagerly(s, inputs)
	}
	r, refusals := p.recording(s, inputs)
	if refusals != nil {
		return refusals
	}
	if r == nil {
		return p.runEagerly(s, inputs)
	}
	defer r.release()
	if !r.fits(inputs) {
		return p.runEagerly(s, inputs)
	}
	results := make([]*Tensor, len(r.results))
	replay := func() error { return r.replay(s, inputs, results) }
	if err := s.Begin("Run", inputs...).run(nil, results, replay); err != nil {
		r.failDestinations(inputs, err)
	}
	return results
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

// call calls the function, and makes a new dense tensor of each result.
func (p *Program) call(s *Scope, inputs []*Tensor) []*Tensor {
	borrowed := make([]*Tensor, len(inputs))
	for i, t := range inputs {
		borrowed[i] = t.As(*t.Layout())
	}
	results := slices.Clone(p.function(s, borrowed))
	for i, t := range results {
		results[i] = s.Begin("Run", t).Result(func() *Tensor { return s.Copy(t) })
	}
	return results
}

// recording returns the recording for inputs, with a use of it for the caller.
// It returns none if tracing failed, and failed results if that was because the
// function cannot be traced.
func (p *Program) recording(s *Scope, inputs []*Tensor) (r *recording, refusals []*Tensor) {
	key := signatureOf(s.device, inputs)
	p.mu.Lock()
	r, known := p.recordings.Get(key)
	if known {
		r.users.Add(1)
	}
	closed := p.closed
	p.mu.Unlock()
	if known || closed {
		return r, nil
	}
	if r, refusals = p.record(s, inputs); r == nil {
		return nil, refusals
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed && !p.recordings.Contains(key) {
		r.users.Add(1)
		p.recordings.Add(key, r)
	}
	return r, nil
}

func signatureOf(d *Device, inputs []*Tensor) signature {
	var b []byte
	for _, t := range inputs {
		b = append(appendView(b, denseLike(t)), bit(t.constant))
		b = binary.AppendUvarint(b, math.Float64bits(t.value))
	}
	return signature{d, string(b)}
}

func denseLike(t *Tensor) *ir.Operand {
	return &ir.Operand{Layout: layout.Dense(t.view.Shape()...), DType: t.DType()}
}

func (p *Program) record(s *Scope, inputs []*Tensor) (r *recording, refusals []*Tensor) {
	d := s.device
	t := &trace{device: d, inputs: make([]*storage, len(inputs)), captured: map[*storage]struct{}{}}
	placeholders := slices.Clone(inputs)
	for i, input := range inputs {
		if !input.constant {
			t.inputs[i] = &storage{size: input.view.Len() * input.DType().Size(), trace: t, refs: 1}
			placeholders[i] = d.own(*denseLike(input), t.inputs[i])
		}
	}
	tracer := &Scope{ctx: s.ctx, device: d, trace: t}
	defer tracer.Close()
	results := p.call(tracer, placeholders)
	if t.refused.Load() {
		defer t.discard()
		refusals = make([]*Tensor, len(results))
		t.failDestinations(inputs, s.Begin("Run").run(nil, refusals, func() error { return errTraced }))
		return nil, refusals
	}
	if tracer.Err() != nil {
		t.discard()
		return nil, nil
	}
	operands := make([]operand, len(results))
	for i, result := range results {
		operands[i] = result.operand()
	}
	r, _ = newRecording(s.ctx, t, operands) // an eager run meets the same error, or does without fusion
	return r, nil
}
