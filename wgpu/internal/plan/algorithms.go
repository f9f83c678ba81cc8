package plan

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
)

// Names lists the algorithms that are worth trying on an op, the default first.
// Unlike Algorithms it plans none of them, so some may not fit the adapter.
func Names(op *ir.Op, caps Caps) []string {
	if names := newBuilder(op, caps).lowering().algorithms; names != nil {
		return names()
	}
	return nil
}

// Algorithms lists the ways to run an op, best guess first. It is empty for
// kinds that have no choice.
func Algorithms(op *ir.Op, caps Caps) []backend.Algorithm {
	var algorithms []backend.Algorithm
	forced := *op
	for _, forced.Algorithm = range Names(op, caps) {
		p, err := Lower(&forced, caps)
		if err != nil {
			continue
		}
		a := backend.Algorithm{Name: forced.Algorithm}
		for _, size := range p.Scratch {
			a.Workspace += size
		}
		algorithms = append(algorithms, a)
	}
	return algorithms
}

// An algorithm that cuts its sum into slices, to run side by side, ends its name
// with this mark and their number.
const (
	splitMark = "-split"
	maxSlices = 64
)

func splitName(name string, slices int) string {
	if slices == 1 {
		return name
	}
	return name + splitMark + strconv.Itoa(slices)
}

// cutSplit is the inverse of splitName. It leaves any other text whole.
func cutSplit(text string) (name string, slices int) {
	name, count, _ := strings.Cut(text, splitMark)
	if n, _ := strconv.Atoi(count); n > 1 && n <= maxSlices && splitName(name, n) == text {
		return name, n
	}
	return text, 1
}

func unknownAlgorithm(name string) error {
	return fmt.Errorf("algorithm %q is %w", name, backend.ErrUnsupported)
}

func unfitAlgorithm(name, need string) error {
	return fmt.Errorf("%w: it needs %s", unknownAlgorithm(name), need)
}

func namesOf[A fmt.Stringer](ranked []A) (names []string) {
	for _, a := range ranked {
		names = append(names, a.String())
	}
	return names
}

func (b *builder) gemmAlgorithms() []string {
	return namesOf(rank(gemmContraction(b.out[0], b.op.Expr, b.in...).problem(), &b.caps))
}

func (b *builder) matVecsAlgorithms() []string {
	_, p := b.matVecsParts()
	return namesOf(rank(p, &b.caps))
}

func (b *builder) attentionAlgorithms(kind ir.Attention) []string {
	t := newAttention(kind, b.in, b.out[0])
	return namesOf(t.rank(&b.caps))
}

func (b *builder) convAlgorithms(window ir.Window) (names []string) {
	if b.depthwiseBoxes() != nil {
		names = append(names, depthwise)
	}
	return append(names, namesOf(rank(b.convContraction(window).problem(), &b.caps))...)
}
