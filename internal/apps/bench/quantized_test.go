package bench

import (
	"fmt"
	"testing"
)

func TestBlockFormatsTakeWhatSuitsThemOfASweep(t *testing.T) {
	got := fmt.Sprint(works(t, Selection{DTypes: "Q4_K,q4_k"}, "gemm", "gemv"))
	const want = "[gemm 256 q4_k nt gemm 512 q4_k nt gemm 1024 q4_k nt gemm 2048 q4_k nt gemv 512 q4_k n gemv 288x32000 q4_k n]"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestHalvedWorkKeepsWholeBlocks(t *testing.T) {
	if got := works(t, Selection{Shapes: "64x64x768", DTypes: "q6_k"}, "gemm")[0].halved().Size(); got != "32x32x512" {
		t.Errorf("got %s", got)
	}
}

func TestTheOutputLayerOfALargeModelIsWithinTheLimit(t *testing.T) {
	works(t, Selection{Shapes: "152064x8192", DTypes: "q6_k"}, "gemv")
}
