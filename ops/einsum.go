package ops

import (
	"slices"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/core/layout"
	"github.com/weftgpu/weft/tensor"
)

// Einsum sums products of its operands' elements as a specification in NumPy's
// notation says: "ij,jk->ik" is a matrix product, "ii" a trace, and "...ij->...ji"
// a transpose of a batch. The operands have one dtype, and the result has that of
// their [Scope.Sum]. They are multiplied in pairs, smallest product first.
func (s *Scope) Einsum(spec string, operands ...*tensor.Tensor) *tensor.Tensor {
	return s.op("Einsum", operands...).result(func() *tensor.Tensor {
		e, err := parseEinsum(spec, mapSlice(operands, shapeOf))
		if err != nil {
			return fail(err)
		}
		dt := commonDType(operands...)
		if err := checkDType(ir.Numbers, dt); err != nil {
			return fail(err)
		}
		factors := make([]factor, len(operands))
		for i, t := range operands {
			factors[i] = e.newFactor(s.widened(s.adapt(t, dt)), e.inputs[i])
		}
		for len(factors) > 1 {
			factors = s.contractCheapest(e, factors)
		}
		result := s.sumOut(factors[0], e.output).permutedTo(e.output)
		return s.Cast(result, sumDType(dt))
	})
}

// A factor is a tensor with a distinct label for each axis.
type factor struct {
	*tensor.Tensor
	labels []label
}

// newFactor views an operand with one axis for each distinct label. A repeated
// label takes a diagonal, and an axis of size 1 is broadcast.
func (e *einsum) newFactor(t *tensor.Tensor, labels []label) factor {
	from := layoutOf(t)
	to := layout.Layout{Offset: from.Offset}
	var unique []label
	for a, l := range labels {
		if !slices.Contains(unique, l) {
			unique = append(unique, l)
			to.Push(e.sizes[l], 0)
		}
		if from.Dims[a] > 1 {
			to.Strides[slices.Index(unique, l)] += from.Strides[a]
		}
	}
	return factor{resultOrError(view(t, to), layout.Check(to.Shape())), unique}
}

// permutedTo returns f's tensor with its axes in the order of some labels.
func (f factor) permutedTo(labels []label) *tensor.Tensor {
	return f.Permute(mapSlice(labels, func(l label) int { return slices.Index(f.labels, l) })...)
}

// sumOut sums f over all its labels but the needed ones.
func (s *Scope) sumOut(f factor, needed []label) factor {
	summed := difference(f.labels, needed)
	if len(summed) == 0 {
		return f
	}
	axes := mapSlice(summed, func(l label) int { return slices.Index(f.labels, l) })
	return factor{s.Sum(f.Tensor, axes...), intersection(f.labels, needed)}
}

// contractCheapest contracts the pair of factors that has the smallest result:
// one step of the greedy order.
func (s *Scope) contractCheapest(e *einsum, factors []factor) []factor {
	var best struct {
		i, j   int
		needed []label
		size   float64
	}
	for j := range factors {
		for i := range j {
			needed := slices.Clone(e.output)
			for other, f := range factors {
				if other != i && other != j {
					needed = append(needed, f.labels...)
				}
			}
			size := 1.0
			for _, l := range intersection(slices.Concat(factors[i].labels, difference(factors[j].labels, factors[i].labels)), needed) {
				size *= float64(e.sizes[l])
			}
			if best.j == 0 || size < best.size {
				best.i, best.j, best.needed, best.size = i, j, needed, size
			}
		}
	}
	factors[best.i] = s.contract(e, factors[best.i], factors[best.j], best.needed)
	return slices.Delete(factors, best.j, best.j+1)
}

// maxShortDot is the longest dot product that is quicker as a row of a reduction than
// as a matrix product of its own.
const maxShortDot = 128

// contract multiplies a by b as batches of matrices, keeping the needed labels.
func (s *Scope) contract(e *einsum, a, b factor, needed []label) factor {
	a, b = s.sumOut(a, slices.Concat(needed, b.labels)), s.sumOut(b, slices.Concat(needed, a.labels))
	shared := intersection(a.labels, b.labels)
	batch, inner := intersection(shared, needed), difference(shared, needed)
	rows, columns := difference(a.labels, shared), difference(b.labels, shared)
	if len(rows)+len(columns) == 0 && len(batch) > 0 && len(inner) > 0 && intmath.Product(e.shape(inner)) <= maxShortDot {
		var f formula
		labels := slices.Concat(batch, inner)
		axes := mapSlice(inner, func(l label) int { return slices.Index(labels, l) })
		return factor{s.reduce(ir.FoldSum, f.load(a.permutedTo(labels)).mul(f.load(b.permutedTo(labels))), axes), batch}
	}
	matrices := func(f factor, rows, columns []label) *tensor.Tensor {
		shape := mapSlice([][]label{batch, rows, columns}, func(ls []label) int { return intmath.Product(e.shape(ls)) })
		return s.reshaped(f.permutedTo(slices.Concat(batch, rows, columns)), shape...)
	}
	labels := slices.Concat(batch, rows, columns)
	return factor{s.MatMul(matrices(a, rows, inner), matrices(b, inner, columns)).View(e.shape(labels)...), labels}
}

// intersection returns the labels that are in set, in their own order.
func intersection(labels, set []label) []label {
	return slices.DeleteFunc(slices.Clone(labels), func(l label) bool { return !slices.Contains(set, l) })
}

// difference returns the labels that are not in set, in their own order.
func difference(labels, set []label) []label {
	return slices.DeleteFunc(slices.Clone(labels), func(l label) bool { return slices.Contains(set, l) })
}
