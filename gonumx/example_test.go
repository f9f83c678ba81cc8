package gonumx_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/gonumx"
	"github.com/weftgpu/weft/ops"
)

func ExampleUse() {
	gonumx.Use() // once, at the start of main

	a := mat.NewDense(200, 200, nil)
	a.Apply(func(i, j int, _ float64) float64 { return float64(i + j) }, a)
	var c mat.Dense
	c.Mul(a, a)
	fmt.Println(int(c.At(0, 0)))
	// Output: 2646700
}

func ExampleFromMatrix() {
	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	x, err := gonumx.FromMatrix(dev, dtype.F32, mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6}))
	if err != nil {
		log.Fatal(err)
	}
	defer x.Release()

	s := ops.NewScope(ctx, dev)
	defer s.Close()
	gram, err := gonumx.ToDense(ctx, s.MatMul(x, x.T()))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(gram))
	// Output:
	// ⎡14  32⎤
	// ⎣32  77⎦
}
