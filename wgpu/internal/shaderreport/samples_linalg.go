package main

import (
	"fmt"
	"strings"

	linalg "github.com/weftgpu/weft/internal/kernels/lapack/shader"
)

// linalgKernels returns every shader of package linalg, with the size of its team.
func linalgKernels() []sample {
	var all []sample
	for _, s := range linalg.All() {
		name := fmt.Sprintf("linalg-%s-%v-%d", strings.ReplaceAll(s.Kernel, "_", "-"), s.DType, s.Team())
		all = append(all, sample{name: name, source: s.Source})
	}
	return all
}
