package ops_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

var ctx = context.Background()

func open() *tensor.Device {
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return dev
}

// A failure passes through later ops, so one check at the end is enough.
func Example_errors() {
	dev := open()
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	x := s.Ones(dtype.F32, 2, 3)
	_, err := tensor.Read[float32](ctx, s.Sum(s.Exp(s.MatMul(x, x))))
	fmt.Println(errors.Is(err, tensor.ErrShape))
	// Output: true
}

// Each turn of a loop gets a scope of its own, and keeps only what the next needs.
func ExampleScope_Keep() {
	dev := open()
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	a := ops.FromSlice(s, []float32{2, 1, 1, 3}, 2, 2)
	v := s.Ones(dtype.F32, 2)
	for range 30 {
		turn := s.Child()
		w := turn.MatMul(a, v)
		v.Release()
		v = turn.Keep(turn.Div(w, turn.Max(w)))
		turn.Close()
	}
	eigenvector, err := tensor.Read[float32](ctx, v)
	fmt.Printf("%.3f %v\n", eigenvector, err)
	// Output: [0.618 1.000] <nil>
}

// A Scalar takes its partner's dtype, and so does arithmetic on Scalars.
func ExampleScope_Scalar() {
	dev := open()
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	x := ops.FromSliceAs(s, dtype.F16, []int{1, 2, 3})
	y := s.Mul(x, s.Neg(s.Rsqrt(s.Scalar(16))))
	fmt.Println(y.DType(), y)
	// Output: f16 [-0.25 -0.5  -0.75]
}

// A reduction that keeps its axes broadcasts against its operand.
func Example_keepDims() {
	dev := open()
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	x := ops.FromSlice(s, []float32{1, 2, 6, 10, 20, 30}, 2, 3)
	z := s.Div(s.Sub(x, s.Mean(x, -1, ops.KeepDims)), s.Std(x, -1, ops.KeepDims))
	fmt.Printf("%.2f\n", z)
	fmt.Println(tensor.Item[bool](ctx, s.AllClose(s.Std(z, -1), s.Scalar(1), ops.AllCloseOptions{})))
	// Output:
	// [[-0.93 -0.46  1.39]
	//  [-1.22  0.00  1.22]]
	// true <nil>
}

func ExampleScope_Gemm() {
	dev := open()
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	x := ops.FromSlice(s, []float32{1, 2, 3, 4}, 2, 2)
	w := s.Cast(ops.FromSlice(s, []float32{1, 1, -1, 0}, 2, 2), dtype.F16)
	bias := ops.FromSlice(s, []float32{0, 2})
	fmt.Println(s.Gemm(x, w.T(), ops.GemmOptions{Bias: bias, Activation: ops.ReLU}))
	// Output:
	// [[3. 1.]
	//  [7. 0.]]
}

func ExampleCompile() {
	dev := open()
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	// The difference and its square become part of the sum's kernel.
	distances := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
		d := s.Sub(in[0], in[1])
		return []*tensor.Tensor{s.Sqrt(s.Sum(s.Mul(d, d), -1))}
	})
	defer distances.Close()

	points := ops.FromSlice(s, []float32{4, 5, 6, 13}, 2, 2)
	fmt.Println(distances.Run(s, points, s.Ones(dtype.F32, 2))[0])
	// Output: [ 5. 13.]
}

func ExampleGemmPlan() {
	dev := open()
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	// c += a·b, again and again.
	a, b := s.Normal(dtype.F32, 1, 256, 512), s.Normal(dtype.F32, 2, 512, 128)
	c := s.Zeros(dtype.F32, 256, 128)
	plan, err := ops.NewGemmPlan(c, a, b, ops.GemmOptions{Beta: 1, C: c}, ops.PlanOptions{})
	if err != nil {
		log.Fatal(err)
	}
	timings, err := plan.Tune(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s wins, at %.0f GFLOP/s\n", timings[0].Name, timings[0].FLOPS/1e9)
	for range 10 {
		if err := plan.Run(s); err != nil {
			log.Fatal(err)
		}
	}
}

// A compiled step that moves its own seed on draws anew at each run.
func ExampleScope_UniformFrom() {
	dev := open()
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	seed := s.Zeros(dtype.U32)
	roll := ops.Compile(func(s *ops.Scope, _ ...*tensor.Tensor) []*tensor.Tensor {
		dice := s.Floor(s.Add(s.Mul(s.UniformFrom(dtype.F32, seed, 5), s.Scalar(6)), s.Scalar(1)))
		_ = s.AddAssign(seed, s.Scalar(1)) // a failure would reach the next run's dice
		return []*tensor.Tensor{dice}
	})
	defer roll.Close()
	for range 2 {
		fmt.Println(tensor.Read[float32](ctx, roll.Run(s)[0]))
	}
	// Output:
	// [3 3 5 4 2] <nil>
	// [5 1 3 4 5] <nil>
}

// This fits a line to four points by gradient descent.
func ExampleScope_Grad() {
	dev := open()
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	x, y := ops.FromSlice(s, []float32{0, 1, 2, 3}), ops.FromSlice(s, []float32{1, 3, 5, 7})
	slope, intercept := s.Zeros(dtype.F32), s.Zeros(dtype.F32)
	params := []*tensor.Tensor{slope, intercept}

	for range 500 {
		step := s.Child()
		_, grads := step.Grad(params, func(s *ops.Scope) *tensor.Tensor {
			miss := s.Sub(s.Add(s.Mul(slope, x), intercept), y)
			return s.Mean(s.Mul(miss, miss))
		})
		for i, p := range params {
			if err := step.SubAssign(p, step.Mul(step.Scalar(0.1), grads[i])); err != nil {
				log.Fatal(err)
			}
		}
		step.Close()
	}
	fmt.Printf("%.2f %.2f\n", slope, intercept)
	// Output: 2.00 1.00
}

func ExampleScope_Resize() {
	dev := open()
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	x := ops.FromSlice(s, []float32{0, 4, 8})
	fmt.Println(s.Resize(x, ops.ResizeOptions{Scale: []float64{2}}))
	fmt.Println(s.Resize(x, ops.ResizeOptions{Scale: []float64{2}, Mode: ops.ResizeLinear}))
	fmt.Println(s.Resize(x, ops.ResizeOptions{Size: []int{5}, Mode: ops.ResizeLinear, Coordinates: ops.AlignCorners}))
	// Output:
	// [0. 0. 4. 4. 8. 8.]
	// [0. 1. 3. 5. 7. 8.]
	// [0. 2. 4. 6. 8.]
}
