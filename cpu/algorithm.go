package cpu

import (
	"fmt"
	"slices"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/gemm"
)

// Algorithms implements backend.Backend.
func (d *device) Algorithms(op *ir.Op) []backend.Algorithm {
	l, err := loweringOf(op)
	if err != nil {
		return nil
	}
	var algorithms []backend.Algorithm
	for _, name := range l.algorithms {
		k := d.plan(op, l, name)
		workspace := 0
		for _, size := range k.Scratch() {
			workspace += size
		}
		algorithms = append(algorithms, backend.Algorithm{Name: name, Workspace: workspace})
	}
	return algorithms
}

// choose returns the algorithm that an op asks for, or else the best guess.
func choose(op *ir.Op, names []string) (string, error) {
	switch {
	case op.Algorithm == "" && len(names) > 0:
		return names[0], nil
	case op.Algorithm == "" || slices.Contains(names, op.Algorithm):
		return op.Algorithm, nil
	case len(names) == 0:
		return "", fmt.Errorf("algorithm %q is %w; the CPU has only one for a %s", op.Algorithm, backend.ErrUnsupported, op.Kind.Name())
	default:
		return "", fmt.Errorf("algorithm %q is %w; this %s can use %q", op.Algorithm, backend.ErrUnsupported, op.Kind.Name(), names)
	}
}

func blockingNames() []string {
	names := make([]string, len(gemm.Blockings))
	for i := range names {
		names[i] = gemm.Blockings[i].Name
	}
	return names
}

// blockingNamed returns a choice of gemm's, or nil for its default.
func blockingNamed(name string) *gemm.Blocking {
	if i := slices.Index(blockingNames(), name); i > 0 {
		return &gemm.Blockings[i]
	}
	return nil
}
