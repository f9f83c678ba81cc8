package ops

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/tensor"
)

// A ruleTable finds the gradient rule of a call that is about to run. It is an
// ir.Visitor, so the compiler checks that no kind lacks one.
type ruleTable struct {
	*operation
	s    *Scope
	call *engine.Call // which a rule may change for one that gives the same result
}

// chooseRule sets the rule of a call's operation, and what that needs saved.
func (s *Scope) chooseRule(op *operation, c *engine.Call) error {
	if slices.ContainsFunc(op.outputs, func(t *tensor.Tensor) bool { return t.DType().IsFloat() }) {
		c.Kind.Accept(&ruleTable{op, s, c})
	}
	return firstFailure(nonNil(op.saved...)...)
}

func kindOf[K ir.Kind](t *ruleTable) K { return t.call.Kind.(K) }

// tracks reports whether some gradient depends on the i'th input.
func (t *ruleTable) tracks(i int) bool { return t.s.recording().tracks(t.inputs[i]) }

// saveInput saves the i'th input if it is needed, and otherwise leaves a nil in its place.
func (t *ruleTable) saveInput(i int, needed bool) {
	x := t.inputs[i]
	if !needed {
		x = nil
	} else if slices.ContainsFunc(t.call.Out, core(x).Aliases) {
		x = t.s.snapshot(x)
	}
	t.saved = append(t.saved, x)
}

func (t *ruleTable) saveOutput() { t.saved = append(t.saved, t.outputs[0]) }

// saveFactors saves each of two factors if the other's gradient is wanted.
func (t *ruleTable) saveFactors() {
	t.saveInput(0, t.tracks(1))
	t.saveInput(1, t.tracks(0))
}

func (t *ruleTable) saveInputs() {
	for i := range t.call.In {
		t.saveInput(i, true)
	}
}

func (t *ruleTable) Map() {
	if e := t.expression(true, false); e != nil {
		t.rule = func(b *backward) { e.in(b).differentiate(b.g()) }
	}
}

func (t *ruleTable) Reduce() {
	fold := kindOf[ir.Reduce](t).Fold
	if e := t.expression(false, fold != ir.FoldSum); e != nil {
		if fold == ir.FoldMax || fold == ir.FoldMin {
			t.saveOutput()
		}
		t.rule = func(b *backward) { b.reduction(fold, e) }
	}
}

// Scan is never a tracked product, since CumProd has a rule of its own.
func (t *ruleTable) Scan() {
	t.rule = func(b *backward) {
		sums := b.empty(b.g().DType(), shapeOf(b.g())...)
		b.add(b.inputs[0], resultOrError(sums, b.run(ir.Scan{}, reversed(sums, -1), reversed(b.g(), -1))))
	}
}

// Sort has a float output only if that is the sorted values.
func (t *ruleTable) Sort() {
	t.saveInputs()
	t.rule = func(b *backward) {
		x := b.saved[0]
		dx := b.Zeros(x.DType(), shapeOf(x)...)
		b.add(b.inputs[0], resultOrError(dx, b.scatter(ir.Scatter{}, dx, x.Rank()-1, checkedIndex{values: b.ArgSort(x, -1)}, b.g())))
	}
}

func (t *ruleTable) Gemm() {
	t.saveFactors()
	t.rule = func(b *backward) {
		b.addProduct(b.inputs[0], b.g(), b.saved[1].T())
		b.addProduct(b.inputs[1], b.saved[0].T(), b.g())
	}
}

func (t *ruleTable) MatVecs() {
	t.saveInputs()
	t.rule = func(b *backward) {
		for i, g := range b.grads {
			if g != nil {
				b.addProduct(b.inputs[0].unsqueezed(0), g.Unsqueeze(0), b.saved[1+i])
				b.addProduct(b.inputs[1+i], g.Unsqueeze(1), b.saved[0].Unsqueeze(0))
			}
		}
	}
}

func (t *ruleTable) QuantizedGemm() {
	kind := kindOf[ir.QuantizedGemm](t)
	t.saveInput(1, true)
	t.rule = func(b *backward) { b.quantizedProduct(kind) }
}

// Dequantize has no float input, and so gives constants.
func (t *ruleTable) Dequantize() {}

func (t *ruleTable) Conv() {
	kind := kindOf[ir.Conv](t)
	t.saveFactors()
	t.rule = func(b *backward) { b.convolution(kind) }
}

func (t *ruleTable) Pool() {
	kind := kindOf[ir.Pool](t)
	t.saveInput(0, kind.Fold == ir.FoldMax)
	t.rule = func(b *backward) { b.pooling(kind) }
}

func (t *ruleTable) Gather() {
	t.saveInput(1, true)
	t.rule = (*backward).gathering
}

func (t *ruleTable) Scatter() {
	adds := kindOf[ir.Scatter](t).Add
	if !adds {
		t.inputs[1] = t.s.withoutRepeats(t.inputs[1], t.outputs[0].Dim(-1))
		t.call.In = cores(t.inputs[:2]...)
	}
	t.saveInput(1, true)
	t.rule = func(b *backward) { b.scattering(adds) }
}

func (t *ruleTable) Softmax() {
	kind := kindOf[ir.Softmax](t)
	t.saveOutput()
	t.rule = func(b *backward) { b.add(b.inputs[0], b.softmaxGradient(kind, b.saved[0], b.g())) }
}

func (t *ruleTable) Norm() {
	kind := kindOf[ir.Norm](t)
	t.saveInput(0, true)
	if kind.Weight {
		t.saveInput(1, true)
	}
	t.rule = func(b *backward) { b.normalization(kind) }
}

func (t *ruleTable) Attention() {
	kind := kindOf[ir.Attention](t)
	t.saveInputs()
	t.rule = func(b *backward) { b.attention(kind) }
}

// Resample is never tracked, since the op that runs it knows its transpose, and attaches a rule.
func (t *ruleTable) Resample() { t.refuse() }

// Fourier is never tracked either, since package fft runs it within a [Function].
func (t *ruleTable) Fourier() { t.refuse() }

// The kinds that compute gradients are never recorded, since a tape gets their steps instead.

func (t *ruleTable) SoftmaxGradient()   { t.refuse() }
func (t *ruleTable) NormGradient()      { t.refuse() }
func (t *ruleTable) AttentionGradient() { t.refuse() }

func (t *ruleTable) refuse() {
	err := noGradientError("%s has no rule", t.call.Kind.Name())
	t.rule = func(b *backward) { b.check(err) }
}

// Custom has no rule of its own. A [Function] can give it one.
func (t *ruleTable) Custom() {
	err := engine.Blame("kernel.Run", noGradientError(
		"a gradient has to pass through %s, which has no rule for it: give it one with ops.Function, or Detach its result", kindOf[ir.Custom](t).Label))
	t.rule = func(b *backward) { b.failAs(err) }
}
