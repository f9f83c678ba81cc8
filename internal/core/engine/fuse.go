package engine

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
)

// fuse merges each step into the only step that reads its output. Going
// backwards merges readers first, so the arms of a diamond, as in x·sigmoid(x),
// have become one reader by the time their common source is reached.
func (g *graph) fuse() {
	runsAt := make([]int, len(g.steps)) // for each step passed, the step that now does its work
	for i, producer := range slices.Backward(g.steps) {
		runsAt[i] = i
		j, ok := g.soleReader(i, runsAt)
		if !ok {
			continue
		}
		if fused := merge(producer, g.steps[j]); fused != nil && fused.runnable() {
			g.steps[i], g.steps[j], runsAt[i] = nil, fused, j
		}
	}
}

// soleReader returns the one step that needs the output of step i, if step i
// could just as well run there.
func (g *graph) soleReader(i int, runsAt []int) (j int, ok bool) {
	s := g.steps[i]
	out := s.out[0].storage
	readers := g.readers[out]
	if !g.defines(s) || !s.out[0].IsDense() || s.requires != nil || len(readers) == 0 || g.results[out] != nil {
		return 0, false
	}
	j = runsAt[readers[0]]
	if slices.ContainsFunc(readers, func(reader int) bool { return runsAt[reader] != j }) {
		return 0, false
	}
	if reader := g.steps[j]; reader.requires != nil && reader.checked.storage == out {
		return 0, false // the host is to read it
	}
	for st := range s.sources {
		if g.version(*st, i) != g.version(*st, j) {
			return 0, false
		}
	}
	return j, true
}

// merge returns one step that does the work of two, or nil if there is none.
func merge(producer, consumer *step) *step {
	var fused *step
	if producer.role() == ir.Body && consumer.role() != ir.NoExpr {
		fused = inline(producer, consumer)
	}
	// A map can take an epilogue too, which serves when its reader has joined axes
	// that the map needs.
	if fused == nil && (producer.role() == ir.Body || producer.role() == ir.Epilogue) && consumer.role() == ir.Body {
		fused = extendEpilogue(producer, consumer)
	}
	return fused
}

// runnable reports whether a fused step keeps the rules of package ir.
func (s *step) runnable() bool {
	for i := range s.in {
		if s.overlaps(i) {
			return false
		}
	}
	shapeless := s.role() == ir.Prologue && len(s.in) == 0 // only its inputs say how long the folded axes are
	return s.expr != nil && !shapeless && len(s.in)+len(s.out) <= ir.MaxOperands
}

// A fusion is a step whose expression and inputs are being rebuilt.
type fusion struct {
	step
	ir.Builder
	first int // the index in step.in of the expression's first input
}

// newFusion starts from s without its expression and that expression's inputs.
func newFusion(s *step) *fusion {
	f := &fusion{step: *s, first: s.firstExprInput()}
	f.in = slices.Clone(s.in[:f.first])
	return f
}

// input returns the node that reads o, which becomes an input if it is new.
func (f *fusion) input(o operand) uint8 {
	o.InPlace = false
	i := slices.Index(f.in[f.first:], o)
	if i < 0 {
		i, f.in = len(f.in)-f.first, append(f.in, o)
	}
	return f.Input(f.first+i, o.DType)
}

// splice adds a copy of e that reads the given inputs.
func (f *fusion) splice(e ir.Expr, in []operand) uint8 { return f.spliceReplacing(e, in, nil, nil) }

// spliceReplacing is splice with each read of the storage st replaced by the node
// that producer adds for that view of it.
func (f *fusion) spliceReplacing(e ir.Expr, in []operand, st *storage, producer func(view *operand) uint8) uint8 {
	return f.Splice(e, func(leaf ir.Node) uint8 {
		if leaf.Func != ir.Input {
			return f.Add(leaf)
		}
		if o := &in[leaf.Args[0]]; st != nil && o.storage == st {
			return producer(o)
		}
		return f.input(in[leaf.Args[0]])
	})
}

func (f *fusion) finish(result uint8, ok bool) *step {
	if !ok {
		return nil
	}
	f.expr = f.Expr(result)
	return &f.step
}

// inline returns consumer with a map computed inside its expression, or nil.
func inline(producer, consumer *step) *step {
	st := producer.out[0].storage
	isProduced := func(o operand) bool { return o.storage == st }
	if slices.ContainsFunc(consumer.in[:consumer.firstExprInput()], isProduced) {
		return nil
	}
	f, ok, reads := newFusion(consumer), true, 0.0
	result := f.spliceReplacing(consumer.expr, consumer.in, st, func(view *operand) uint8 {
		in := slices.Clone(producer.in)
		layouts := make([]*layout.Layout, len(in))
		for i := range in {
			layouts[i] = &in[i].Layout
		}
		// Under a broadcast, each element would be computed many times over.
		wasteful := view.IsBroadcast() && len(producer.expr) > 1
		ok = ok && !wasteful && layout.Compose(&view.Layout, layouts...)
		reads += float64(view.Len())
		return f.splice(producer.expr, in)
	})
	return f.finish(result, ok && producer.worthComputing(reads))
}

// Rough costs on any device, in additions of single elements.
const (
	launchCost   = 1 << 13
	storeCost    = 3 // of writing an element to memory and reading it back
	gatherCost   = 4 // of reading one that does not follow the last
	functionCost = 8 // of anything but plain arithmetic
)

// worthComputing reports whether it is cheaper to compute so many of a map's
// elements where they are read than to store each once. Views that overlap, as a
// stencil's do, read more elements than there are.
func (s *step) worthComputing(reads float64) bool {
	cost := -1 // the reader would load one value anyway
	for _, node := range s.expr {
		switch node.Func {
		case ir.Const, ir.Param:
		case ir.Input:
			cost += s.in[node.Args[0]].loadCost()
		case ir.Cast, ir.Neg, ir.Abs, ir.ReLU, ir.Add, ir.Sub, ir.Mul, ir.Min, ir.Max, ir.Where,
			ir.Equal, ir.NotEqual, ir.Less, ir.LessEqual, ir.Not, ir.And, ir.Or, ir.Xor:
			cost++
		default:
			cost += functionCost
		}
	}
	elements := float64(s.out[0].Len())
	return (reads-elements)*float64(cost) <= elements*storeCost+launchCost
}

func (o *operand) loadCost() int {
	for a, size := range slices.Backward(o.Shape()) {
		if stride := o.Strides[a]; size > 1 && stride != 0 && stride != 1 {
			return gatherCost
		} else if size > 1 {
			break
		}
	}
	return 1
}

// extendEpilogue returns a product, or a map, that also does the work of the map that
// reads it, or nil.
func extendEpilogue(product, consumer *step) *step {
	out := &product.out[0]
	if consumer.out[0].Len() != out.Len() {
		return nil
	}
	operands, ok := slices.Concat(consumer.out, consumer.in), true
	for i := range operands {
		if operands[i].Layout, ok = operands[i].Reshape(out.Shape()...); !ok {
			return nil
		}
	}
	f := newFusion(product)
	f.out, f.requires, f.checked = operands[:1:1], consumer.requires, consumer.checked
	result := f.spliceReplacing(consumer.expr, operands[1:], out.storage, func(view *operand) uint8 {
		ok = ok && view.whole()
		return f.splice(product.expr, product.in)
	})
	return f.finish(result, ok)
}
