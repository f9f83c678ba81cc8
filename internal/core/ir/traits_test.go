package ir

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/core/layout"
)

//go:embed traits.go
var traitsSource string

func TestKindsListsEachKindOnce(t *testing.T) {
	names := map[string]bool{}
	for _, kind := range Kinds {
		names[kind.Name()] = true
		if traits := kind.Traits(); traits.Decomposes && traits.Expr != NoExpr {
			t.Errorf("%s decomposes, so it must be decided on before fusion could change it", kind.Name())
		}
	}
	if declared := strings.Count(traitsSource, ") Traits() Traits {"); len(names) != declared || len(Kinds) != declared {
		t.Errorf("Kinds has %d entries with %d names, for %d kinds", len(Kinds), len(names), declared)
	}
}

func TestMultiplyAdds(t *testing.T) {
	dense := func(shapes ...[]int) (operands []Operand) {
		for _, shape := range shapes {
			operands = append(operands, Operand{Layout: layout.Dense(shape...)})
		}
		return operands
	}
	for want, op := range map[float64]*Op{
		2 * 3 * 5 * 7:       {Kind: Gemm{}, In: dense([]int{2, 3, 5}, []int{2, 5, 7}), Out: dense([]int{2, 3, 7})},
		(3 + 4) * 5:         {Kind: MatVecs{}, In: dense([]int{5}, []int{3, 5}, []int{4, 5}), Out: dense([]int{3}, []int{4})},
		2 * 7 * 36 * 5 * 9:  {Kind: Conv{}, In: dense([]int{1, 2, 5, 8, 8}, []int{2, 7, 5, 3, 3}), Out: dense([]int{1, 2, 7, 6, 6})},
		3 * 11 * (16 + 8.0): {Kind: Attention{}, In: dense([]int{3, 16}, []int{11, 16}, []int{11, 8}), Out: dense([]int{3, 8})},
	} {
		if got := op.Kind.Traits().MultiplyAdds(op); got != want {
			t.Errorf("%s has %v multiply-adds, want %v", op.Kind.Name(), got, want)
		}
	}
}
