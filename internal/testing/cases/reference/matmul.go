package reference

import (
	"math"
	"slices"
	"strings"

	"github.com/weftgpu/weft/dtype"
)

// A dot is a sum of products, which a device may add up in any order.
type dot struct {
	sum, magnitude float64
	whole          int64 // the sum, were the factors integers
	terms          int
}

func (d *dot) add(a, b float64) {
	d.sum += a * b
	d.magnitude += math.Abs(a * b)
	d.whole += int64(a) * int64(b)
	d.terms++
}

// result has a bound of (4 + √n)·ε·Σ|ab|, since n roundings add up like a
// random walk. With factors of at least ½ in magnitude, one missing product
// breaks it for every n up to 10,000.
func (d *dot) result(dt dtype.DType) (v, slack float64) {
	if !dt.IsFloat() {
		return wrapInteger(dt, d.whole), 0
	}
	return d.sum, (4 + math.Sqrt(float64(d.terms))) * Epsilon(dt) * d.magnitude
}

// productType is the dtype of a sum of products. Only floats mix.
func productType(a, b *Array) dtype.DType {
	if a.DType != b.DType {
		return dtype.F32
	}
	return accumulator(a.DType)
}

// MatMul is numpy.matmul.
func MatMul(a, b *Array) *Array {
	if len(a.Shape) == 1 && len(b.Shape) == 1 {
		return MatMul(a.Unsqueeze(0), b).Squeeze(0)
	}
	if len(a.Shape) == 1 {
		return MatMul(a.Unsqueeze(0), b).Squeeze(-2)
	}
	if len(b.Shape) == 1 {
		return MatMul(a, b.Unsqueeze(1)).Squeeze(-1)
	}
	dt, k := productType(a, b), a.Dim(-1)
	rows, columns := a.Unsqueeze(-2), b.T().Unsqueeze(-3) // [..., M, 1, K] and [..., 1, N, K]
	shape := broadcast(rows.Shape[:len(a.Shape)], columns.Shape[:len(b.Shape)])
	first := make([]int, len(shape)+1)
	return Approximate(dt, shape, func(index []int) (float64, float64) {
		copy(first, index)
		row, column := rows.Data[rows.position(first):], columns.Data[columns.position(first):]
		var sum dot
		for i := range k {
			sum.add(row[i], column[i])
		}
		return sum.result(dt)
	})
}

// Einsum takes a spec with an explicit output and no ellipsis.
func Einsum(spec string, xs ...*Array) *Array {
	left, output, _ := strings.Cut(spec, "->")
	inputs := strings.Split(left, ",")
	labels, shape := output, slices.Repeat([]int{0}, len(output))
	for i, input := range inputs {
		for axis, label := range input {
			if !strings.ContainsRune(labels, label) {
				labels, shape = labels+string(label), append(shape, 0)
			}
			at := strings.IndexRune(labels, label)
			shape[at] = max(shape[at], xs[i].Shape[axis])
		}
	}
	return Approximate(xs[0].DType, shape[:len(output)], func(kept []int) (float64, float64) {
		var sum dot
		for _, summed := range indices(shape[len(output):]) {
			index, product := slices.Concat(kept, summed), 1.0
			for i, input := range inputs {
				from := make([]int, len(input))
				for axis, label := range input {
					from[axis] = index[strings.IndexRune(labels, label)]
				}
				product *= xs[i].At(from...)
			}
			sum.add(product, 1)
		}
		return sum.result(xs[0].DType)
	})
}

// An Epilogue is activation(Alpha·sum + Beta·C + Bias). C and Bias broadcast
// and may be nil, and C is not read if Beta is 0.
type Epilogue struct {
	Alpha, Beta float64
	C, Bias     *Array
	Activation  Unary
}

// Of finishes the sums of a product or a convolution.
func (e Epilogue) Of(sums *Array) *Array {
	epsilon := Epsilon(sums.DType)
	return Approximate(sums.DType, sums.Shape, func(index []int) (float64, float64) {
		var terms dot
		terms.add(e.Alpha, sums.At(index...))
		if e.Beta != 0 {
			terms.add(e.Beta, e.C.At(index...))
		}
		if e.Bias != nil {
			terms.add(1, e.Bias.At(index...))
		}
		x, slack := terms.result(sums.DType)
		slack += math.Abs(e.Alpha) * sums.Slack[sums.position(index)]
		v, own := e.Activation.at(x, epsilon)
		const steepest = 1.13 // the largest slope of any activation
		return v, steepest*slack + own
	})
}
