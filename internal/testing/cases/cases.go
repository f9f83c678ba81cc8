// Package cases is the one table of correctness cases. Every backend and
// driver runs it, in tests, on the demo page and on a user's own GPU.
//
// A case goes through the public API alone, and holds each result to the error
// bound that package reference gives for it. Its inputs are views into larger
// buffers of NaN, so a stray read spoils the result. The pool is poisoned before
// each op, so an element that is never written shows. At the end every buffer
// is read back whole, so a stray write shows too.
package cases

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weftgpu/weft/tensor"
)

// ErrSkipped means that a case needs f64 or i64 arithmetic, and that the device
// both says it has none and refused with a clear error.
var ErrSkipped = errors.New("skipped")

// A Case is one check of one op.
type Case struct {
	Name  string // the op, then what is special, such as "Softmax/f16/long rows"
	Group string // the op's family, such as "reductions"

	// Core marks the first case of each op. Together they make a quick check.
	Core bool

	// Heavy marks a case that takes seconds, or hundreds of megabytes.
	Heavy bool

	body func(*check)
}

// Run returns nil if the device gets the case right. Its inputs depend on its
// name alone. Nothing else should use the device meanwhile, since some cases
// watch its memory.
func (c Case) Run(ctx context.Context, dev *tensor.Device) error {
	return run(ctx, dev, c.Name, c.body)
}

// All returns the table, with the cases of a group together.
func All() []Case { return slices.Clone(build()) }

var build = sync.OnceValue(func() []Case {
	t := table{seen: map[string]bool{}}
	t.group("creation", creationCases, randomCases)
	t.group("casts", castCases)
	t.group("copies", copyCases, assembleCases, rearrangeCases)
	t.group("element-wise", unaryCases, binaryCases, broadcastCases, selectionCases, assignCases)
	t.group("reductions", reductionCases, magnitudeCases, allCloseCases, cumSumCases, cumProdCases)
	t.group("indexing", gatherCases, scatterCases, indexAxesCases, maskCases, sortCases, dequantizeCases)
	t.group("statistics", quantileCases, bincountCases, uniqueCases, searchSortedCases, distanceCases)
	t.group("matrix products", matMulCases, gemmCases, linearCases, matVecsCases, quantizedLinearCases, einsumCases)
	t.group("convolution", convCases, conv1DCases, convTransposeCases, conv3DCases, poolCases, pool3DCases, resizeCases)
	t.group("neural networks", softmaxCases, normCases, groupNormCases, ropeCases, attentionCases)
	t.group("training", lossCases, batchNormTrainingCases, samplingCases)
	t.group("gradients", gradientHazards, gradientCases, rowGradientCases, convGradientCases, attentionGradientCases)
	t.group("random views", propertyCases)
	t.group("NumPy and PyTorch", storedCases)
	t.group("known hazards", sizeHazards, numberHazards, cancellationHazards, memoryHazards)
	return t.cases
})

type table struct {
	cases   []Case
	current string          // the group being added
	seen    map[string]bool // the ops that have a case
}

func (t *table) group(name string, parts ...func(*table)) {
	t.current = name
	for _, part := range parts {
		part(t)
	}
}

func (t *table) add(name string, body func(*check)) {
	op, _, _ := strings.Cut(name, "/")
	t.cases = append(t.cases, Case{Name: name, Group: t.current, Core: !t.seen[op], body: body})
	t.seen[op] = true
}

func (t *table) addHeavy(name string, body func(*check)) {
	t.cases = append(t.cases, Case{Name: name, Group: t.current, Heavy: true, body: body})
}

// name joins its parts with slashes, and writes a shape as 2x3.
func name(parts ...any) string {
	words := make([]string, len(parts))
	for i, part := range parts {
		words[i] = fmt.Sprint(part)
		if shape, ok := part.([]int); ok {
			words[i] = strings.ReplaceAll(strings.Trim(words[i], "[]"), " ", "x")
			if len(shape) == 0 {
				words[i] = "scalar"
			}
		}
	}
	return strings.Join(words, "/")
}
