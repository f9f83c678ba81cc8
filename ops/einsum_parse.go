package ops

import (
	"maps"
	"slices"
	"strings"

	"github.com/weftgpu/weft/internal/core/layout"
)

// maxEinsumOperands keeps the search for an order of products quick.
const maxEinsumOperands = 32

// A label names an axis. It is a letter or, for the n'th axis from the end of an
// ellipsis, -n.
type label int

// An einsum is a specification that has been checked against its operands.
type einsum struct {
	inputs [][]label
	output []label
	sizes  map[label]int
}

func (e *einsum) shape(labels []label) []int {
	return mapSlice(labels, func(l label) int { return e.sizes[l] })
}

func parseEinsum(spec string, shapes [][]int) (*einsum, error) {
	if len(shapes) > maxEinsumOperands {
		return nil, argumentError("%d operands are above the limit of %d", len(shapes), maxEinsumOperands)
	}
	left, right, explicit := strings.Cut(strings.ReplaceAll(spec, " ", ""), "->")
	terms := strings.Split(left, ",")
	if len(terms) != len(shapes) {
		return nil, argumentError("%q names %d operands, and %d are given", spec, len(terms), len(shapes))
	}
	e := &einsum{sizes: map[label]int{}}
	uses, ellipsisRank := map[label]int{}, 0
	for i, term := range terms {
		covered := len(shapes[i]) - len(strings.Replace(term, "...", "", 1)) // by the ellipsis
		labels, ok := parseLabels(term, covered)
		if !ok {
			return nil, argumentError("%q in %q is not letters with at most one ellipsis", term, spec)
		}
		if len(labels) != len(shapes[i]) || !e.recordSizes(labels, shapes[i]) {
			return nil, shapeError("%q does not fit shapes %v", spec, shapes)
		}
		for _, l := range labels {
			uses[l]++
		}
		e.inputs, ellipsisRank = append(e.inputs, labels), max(ellipsisRank, covered)
	}
	if !explicit {
		right = "..."
		for _, l := range slices.Sorted(maps.Keys(uses)) {
			if l > 0 && uses[l] == 1 {
				right += string(rune(l))
			}
		}
	}
	output, ok := parseLabels(right, ellipsisRank)
	for i, l := range output {
		ok = ok && uses[l] > 0 && slices.Index(output, l) == i
	}
	if !ok {
		return nil, argumentError("the result in %q must name axes of the operands, each once", spec)
	}
	e.output = output
	return e, layout.Check(e.shape(output))
}

// parseLabels reads a term whose ellipsis, if any, stands for ellipsisRank axes.
func parseLabels(term string, ellipsisRank int) (labels []label, ok bool) {
	for _, r := range strings.Replace(term, "...", "…", 1) {
		switch {
		case 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z':
			labels = append(labels, label(r))
		case r == '…' && !strings.Contains(term, "…"):
			for n := ellipsisRank; n > 0; n-- {
				labels = append(labels, label(-n))
			}
		default:
			return nil, false
		}
	}
	return labels, true
}

// recordSizes stores the sizes of an operand's labels, and reports whether they
// agree with each other and broadcast with those of earlier operands.
func (e *einsum) recordSizes(labels []label, shape []int) bool {
	for a, l := range labels {
		size, known := e.sizes[l]
		switch {
		case shape[a] != shape[slices.Index(labels, l)]:
			return false
		case !known || size == 1:
			e.sizes[l] = shape[a]
		case shape[a] != 1 && shape[a] != size:
			return false
		}
	}
	return true
}
