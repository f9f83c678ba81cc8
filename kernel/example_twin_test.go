//go:build !js

package kernel_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/kernel"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const powerSource = `
struct Params { exponent: u32 }

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> params: Params;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
	if (id.x < arrayLength(&y)) {
		y[id.x] = 1.0;
		for (var i = 0u; i < params.exponent; i++) {
			y[id.x] *= x[id.x];
		}
	}
}`

type powerParams struct{ Exponent int }

// powerTwin does in Go what powerSource does in WGSL.
func powerTwin(_ context.Context, c *kernel.Call) error {
	var params powerParams
	if err := c.Uniform(&params); err != nil {
		return err
	}
	x, y := kernel.Buffer[float32](c, "x"), kernel.Buffer[float32](c, "y")
	for i := range y {
		y[i] = 1
		for range params.Exponent {
			y[i] *= x[i]
		}
	}
	return nil
}

// With a twin, one call of Run serves whichever device the program has opened.
func ExampleKernel_WithTwin() {
	power, err := kernel.Parse(powerSource, kernel.Options{Name: "power.wgsl"})
	if err != nil {
		log.Fatal(err)
	}
	power = power.WithTwin(powerTwin)

	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	x := ops.FromSlice(s, []float32{-2, 1, 3})
	y := s.ZerosLike(x)
	// A failure would also surface on reading y.
	_ = power.Run(s, kernel.Threads(y.Len()), kernel.Args{"x": x, "y": y, "params": powerParams{Exponent: 3}})
	fmt.Println(tensor.Read[float32](ctx, y))
	// Output: [-8 1 27] <nil>
}

// An ops.Function gives a kernel a gradient. Here that of x³ is 3x², which the same
// kernel helps to compute.
func Example_gradient() {
	k, err := kernel.Parse(powerSource, kernel.Options{Name: "power.wgsl"})
	if err != nil {
		log.Fatal(err)
	}
	k = k.WithTwin(powerTwin)
	power := func(s *ops.Scope, x *tensor.Tensor, exponent int) *tensor.Tensor {
		y := s.ZerosLike(x)
		// If Run fails, y carries the error.
		_ = k.Run(s, kernel.Threads(y.Len()), kernel.Args{"x": x, "y": y, "params": powerParams{exponent}})
		return y
	}
	cube := ops.Function{
		Name: "cube",
		Forward: func(s *ops.Scope, inputs ...*tensor.Tensor) []*tensor.Tensor {
			return []*tensor.Tensor{power(s, inputs[0], 3)}
		},
		Backward: func(s *ops.Scope, inputs, _, grads []*tensor.Tensor) []*tensor.Tensor {
			slope := s.Mul(s.Scalar(3), power(s, inputs[0], 2))
			return []*tensor.Tensor{s.Mul(grads[0], slope)}
		},
	}

	ctx := context.Background()
	dev, err := cpu.Open(ctx, cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()

	x := ops.FromSlice(s, []float32{-2, 1, 3})
	_, grads := s.Grad([]*tensor.Tensor{x}, func(s *ops.Scope) *tensor.Tensor { return s.Sum(cube.Run(s, x)[0]) })
	fmt.Println(tensor.Read[float32](ctx, grads[0]))
	// Output: [12 3 27] <nil>
}
