package ops

import (
	"cmp"
	"math"
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// A Reduction says how a loss combines its examples.
type Reduction int

// The reductions of a loss.
const (
	ReduceMean Reduction = iota
	ReduceSum
	ReduceNone // a loss for each example
)

// CrossEntropyOptions are those of PyTorch's cross_entropy.
type CrossEntropyOptions struct {
	// IgnoreLabel marks the examples that do not count, such as padding. It is -100 if nil.
	IgnoreLabel *int

	// Smoothing, from 0 to 1, is the share of each target that is spread evenly over all classes.
	Smoothing float64

	Reduction Reduction
}

// CrossEntropy returns the negative log-likelihood of some targets under the softmax of
// logits [..., C]. Unlike in PyTorch, the classes are always the last axis. The targets
// are integer labels [...], or float probabilities in the logits' shape.
//
// A label outside [0, C) that is not ignored gives [tensor.ErrIndex], at the latest when
// the loss is read. The mean is over the examples that count, and is NaN if none does.
func (s *Scope) CrossEntropy(logits, targets *tensor.Tensor, opts CrossEntropyOptions) *tensor.Tensor {
	return s.op("CrossEntropy", logits, targets).alongAxis(logits, -1, func(int) *tensor.Tensor {
		if err := checkDType(ir.Floats, logits.DType()); err != nil {
			return fail(err)
		}
		if !(opts.Smoothing >= 0 && opts.Smoothing <= 1) {
			return fail(argumentError("Smoothing is %v, and must be from 0 to 1", opts.Smoothing))
		}
		areLabels, shape := !targets.DType().IsFloat() || isScalar(targets), shapeOf(logits)
		if areLabels {
			shape = leadingShape(logits, 1)
		}
		if !slices.Equal(shapeOf(targets), shape) || logits.Dim(-1) == 0 {
			return fail(shapeError("needs logits [... C] with integer labels [...] or float probabilities [... C], not %v with %v%v", logits.Shape(), targets.DType(), targets.Shape()))
		}
		if areLabels {
			return s.crossEntropyOfLabels(logits, targets, &opts)
		}
		var f formula
		logs := f.load(s.LogSoftmax(s.widened(logits), -1))
		target := f.load(targets).cast(logs.dtype()).times(1 - opts.Smoothing).plus(opts.Smoothing / float64(logits.Dim(-1)))
		return s.combine(s.reduce(ir.FoldSum, target.mul(logs).neg(), []int{-1}), nil, opts.Reduction, logits.DType())
	})
}

func (s *Scope) crossEntropyOfLabels(logits, labels *tensor.Tensor, opts *CrossEntropyOptions) *tensor.Tensor {
	ignored := -100
	if opts.IgnoreLabel != nil {
		ignored = *opts.IgnoreLabel
	}
	// Not every device can compare 64-bit integers, but all can convert them.
	var f, g formula
	labels = s.integers("the labels", labels)
	label := f.load(labels)
	counts := s.evaluate(label.cast(dtype.I32).is(float64(ignored)).apply(ir.And, label.cast(dtype.F32).is(float64(ignored))).apply(ir.Not))
	index := s.checkLabels(s.evaluate(g.load(counts).where(g.load(labels), g.constant(labels.DType(), 0))), logits.Dim(-1))
	index.values = index.values.Unsqueeze(-1)

	smoothing, classes := opts.Smoothing, float64(logits.Dim(-1))
	losses := s.withRule(func(b *backward) { b.crossEntropy(smoothing) }, func(in []*tensor.Tensor) *tensor.Tensor {
		var f formula
		logs := s.LogSoftmax(s.widened(in[0]), -1)
		loss := f.load(s.gather(logs, logs.Rank()-1, index).Squeeze(-1)).times(smoothing - 1)
		if smoothing > 0 {
			loss = loss.sub(f.load(s.Sum(logs, -1)).times(smoothing / classes))
		}
		return s.evaluate(f.load(counts).where(loss, loss.constant(0)))
	}, logits, index.values, counts)
	return s.combine(losses, counts, opts.Reduction, logits.DType())
}

// crossEntropy is the rule of the losses of some logits, given their labels and whether
// each counts. It takes one pass after the softmax.
func (b *backward) crossEntropy(smoothing float64) {
	var f formula
	logits, labels, counts := b.saved[0], b.saved[1], b.saved[2]
	p := f.load(b.Softmax(b.widened(logits), -1))
	even := smoothing / float64(logits.Dim(-1))
	target := b.isClass(f.load(labels), logits.Dim(-1)).where(p.constant(1-smoothing+even), p.constant(even))
	slope := p.sub(target).mul(f.load(b.g().Unsqueeze(-1)))
	b.add(b.inputs[0], b.evaluate(f.load(counts.Unsqueeze(-1)).where(slope, slope.constant(0))))
}

// BinaryCrossEntropy returns the negative log-likelihood of some targets under the sigmoid
// of logits, as PyTorch's binary_cross_entropy_with_logits does. The targets have the
// logits' shape and any dtype, and hold probabilities from 0 to 1.
func (s *Scope) BinaryCrossEntropy(logits, targets *tensor.Tensor, reduction Reduction) *tensor.Tensor {
	return s.op("BinaryCrossEntropy", logits, targets).result(func() *tensor.Tensor {
		if err := checkDType(ir.Floats, logits.DType()); err != nil {
			return fail(err)
		}
		if !slices.Equal(shapeOf(logits), shapeOf(targets)) {
			return fail(shapeError("shapes differ: %v and %v", logits.Shape(), targets.Shape()))
		}
		losses := s.withRule((*backward).binaryCrossEntropy, func(in []*tensor.Tensor) *tensor.Tensor {
			var f formula
			x := f.loadWide(in[0])
			rest := x.apply(ir.Abs).neg().apply(ir.Exp).apply(ir.Log1p)
			return s.evaluate(x.apply(ir.ReLU).sub(x.mul(f.loadConverted(in[1], x.dtype()))).add(rest))
		}, logits, targets)
		return s.combine(losses, nil, reduction, logits.DType())
	})
}

// binaryCrossEntropy is the rule of its losses, whose two pieces each have a kink at 0.
func (b *backward) binaryCrossEntropy() {
	addSlope := func(u use, slope term) {
		g := slope.f.load(b.g())
		b.add(u, b.evaluate(zeroWhereUnused(g, slope.mul(g), b.recording() != nil).cast(u.dtype)))
	}
	logits, targets := b.inputs[0], b.inputs[1]
	if logits.tracked() {
		var f formula
		p := f.loadWide(b.saved[0]).apply(ir.Sigmoid)
		addSlope(logits, p.sub(f.loadConverted(b.saved[1], p.dtype())))
	}
	if targets.tracked() {
		addSlope(targets, new(formula).loadWide(b.saved[0]).neg())
	}
}

// combine reduces wide losses to a result of some dtype. If counts is not nil, it says
// which of them count.
func (s *Scope) combine(losses, counts *tensor.Tensor, reduction Reduction, dt dtype.DType) *tensor.Tensor {
	switch {
	case reduction == ReduceNone:
	case reduction == ReduceSum:
		losses = s.Sum(losses)
	case reduction != ReduceMean:
		return fail(argumentError("there is no reduction %d", reduction))
	case counts == nil:
		losses = s.Mean(losses)
	default:
		losses = s.Div(s.Sum(losses), s.reduce(ir.FoldSum, new(formula).load(counts).cast(ir.Wide(dt)), nil))
	}
	return s.asDType(losses, dt)
}

// OneHot returns, for integer labels [...], a tensor [..., classes] with a 1 at each
// label and zeros elsewhere. A label outside [0, classes) gives [tensor.ErrIndex], at the
// latest when the result is read.
func (s *Scope) OneHot(dt dtype.DType, labels *tensor.Tensor, classes int) *tensor.Tensor {
	return s.op("OneHot", labels).result(func() *tensor.Tensor {
		var f formula
		index := s.checkLabels(s.integers("the labels", labels), classes)
		out := s.empty(dt, append(labels.Shape(), classes)...)
		if err := firstFailure(index.values, out); err != nil {
			return fail(err)
		}
		hot := s.isClass(f.load(index.values.Unsqueeze(-1)), classes).where(f.constant(dt, 1), f.constant(dt, 0))
		return resultOrError(out, s.storeChecked(out, hot, index.check))
	})
}

// checkLabels is checkIndices for the numbers of classes, which do not count from the end.
func (s *Scope) checkLabels(labels *tensor.Tensor, classes int) checkedIndex {
	if classes < 1 || classes > math.MaxInt32 {
		return checkedIndex{values: fail(cmp.Or(firstFailure(labels), argumentError("there cannot be %d classes", classes)))}
	}
	bounds := engine.Bounds{Most: classes - 1, Format: "label %.0f is out of range for %d classes", Size: classes}
	return checkedIndex{labels, s.checkRange(labels, bounds, func(label term) term { return isNegativeOrAtLeast(label, classes) })}
}

// isClass returns whether a label is the position on its formula's last axis.
func (s *Scope) isClass(label term, classes int) term {
	return label.cast(dtype.I32).apply(ir.Equal, label.f.load(s.iota(dtype.I32, layout.Dense(classes))))
}
