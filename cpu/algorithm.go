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
	var algorithms []backend.Algorithm
	for _, name := range algorithmsFor(op) {
		k, err := d.plan(op, name)
		if err != nil {
			continue
		}
		workspace := 0
		for _, size := range k.Scratch() {
			workspace += size
		}
		algorithms = append(algorithms, backend.Algorithm{Name: name, Workspace: workspace})
	}
	return algorithms
}

// algorithmsFor names the ways to run an op, best guess first.
func algorithmsFor(op *ir.Op) []string {
	switch kind := op.Kind.(type) {
	case ir.Gemm:
		return append(blockingNames(), ir.Tiled, ir.Naive)
	case ir.MatVecs:
		return append(matVecNames(), ir.Naive)
	case ir.Conv:
		return append(convNames(op, kind), ir.Naive)
	default:
		return nil
	}
}

// choose returns the algorithm that an op asks for, or else the best guess.
func choose(op *ir.Op) (string, error) {
	names := algorithmsFor(op)
	switch {
	case op.Algorithm == "" && len(names) > 0:
		return names[0], nil
	case op.Algorithm == "" || slices.Contains(names, op.Algorithm):
		return op.Algorithm, nil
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
