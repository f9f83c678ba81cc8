//go:build !js

package kernel_test

import (
	"context"
	"fmt"
	"log"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/kernel"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

const leakySource = `
struct Params { slope: f32 }

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> params: Params;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
	if (id.x < arrayLength(&y)) {
		y[id.x] = max(x[id.x], params.slope * x[id.x]);
	}
}`

// This prints "[-1 -0.5 0 1] <nil>" where there is an adapter to run it.
func Example() {
	leaky, err := kernel.Parse(leakySource, kernel.Options{Name: "leaky.wgsl"})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	dev, err := wgpu.Open(ctx, wgpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	s := ops.NewScope(ctx, dev)
	defer s.Close()
	x := ops.FromSlice(s, []float32{-2, -1, 0, 1})
	y := s.Zeros(dtype.F32, x.Shape()...)
	// A failure would also surface on reading y.
	_ = leaky.Run(s, kernel.Threads(y.Len()), kernel.Args{"x": x, "y": y, "params": kernel.Args{"slope": 0.5}})
	fmt.Println(tensor.Read[float32](ctx, y))
}

func ExampleParse() {
	_, err := kernel.Parse(`
@group(0) @binding(0) var<storage, read_write> y: f32;
@compute @workgroup_size(1) fn main() {
	y = = 1.0;
}`, kernel.Options{Name: "typo.wgsl"})
	fmt.Println(err)
	// Output: typo.wgsl:4:6: unexpected token = in expression, in `y = = 1.0;`
}
