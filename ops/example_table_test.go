package ops_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
)

// This finds the mean price in each shop.
func ExampleScope_UniqueAll() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	shops, prices := ops.FromSlice(s, []int32{70, 12, 70, 70, 12}), ops.FromSlice(s, []float32{1, 10, 2, 6, 30})
	ids, _, groups, counts := s.UniqueAll(shops)
	totals := s.Bincount(groups, ops.BincountOptions{Weights: prices})
	fmt.Printf("%d %.0f\n", ids, s.Div(totals, s.Cast(counts, dtype.F32)))
	// Output: [12 70] [20  3]
}

// This says in which quarter of the values each lies.
func ExampleScope_Quantile() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	x := ops.FromSlice(s, []float32{8, 1, 4, 2, 7, 3})
	quartiles := s.Quantile(x, []float64{0.25, 0.5, 0.75}, ops.QuantileOptions{})
	fmt.Printf("%.2f %d\n", quartiles, s.SearchSorted(quartiles, x, ops.SearchOptions{}))
	// Output: [2.25 3.50 6.25] [3 0 2 0 3 1]
}
