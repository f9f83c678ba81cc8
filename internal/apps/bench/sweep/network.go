package sweep

import (
	"slices"

	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

func productRows() (t table) {
	square, small, vector := array(300, 300), array(100, 100), array(side)
	t.addMethod("MatMul", "a @ b", nil,
		on(floats, square, square), on(f32, square, square.transposed()), on(f32, square.transposed(), square), on(i32, small, small),
		on(floats, long, vector), on(f32, vector, long), on(f32, flat.in(0, 1), flat.in(0, 1)), on(f32, short, array(4, 4)),
		on(f32, array(64, 64, 64), array(64, 64, 64)), on(f32, array(10000, 4, 4), array(10000, 4, 4)))
	t.add("Gemm", "torch.addmm(c, a, b)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.Gemm(x[0], x[1], ops.GemmOptions{Beta: 1, C: x[2]})
	}, on(f32, square, square, square))
	t.addMethod("Linear", "F.linear(a, b, c)", nil, on(f32, square, square, array(300)), on(slices.Concat(f32, bf16), array(1, side), long, vector))
	t.add("MatVecs", "(b @ a, c @ a)[1]", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.MatVecs(x[0], x[1:]...)[1]
	}, on(f32, vector, long, long))
	for _, row := range []struct {
		spec   string
		inputs []input
	}{
		{"ij,ij->i", slices.Concat(on(f32, long, long), on(f32, short, short))},
		{"bij,bkj->bik", on(f32, array(64, 64, 64), array(64, 64, 64))},
	} {
		einsum := func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor { return s.Einsum(row.spec, x...) }
		t.add("Einsum "+row.spec, "np.einsum('"+row.spec+"', a, b, optimize=True)", einsum, row.inputs)
	}
	return t
}

func networkRows() (t table) {
	t.addAlongEach("Softmax", "torch.softmax(a, AXIS)", on(slices.Concat(floats, bf16), long))
	t.addAlongEach("LogSoftmax", "torch.log_softmax(a, AXIS)", on(f32, long))
	t.addAlongEach("Normalize", "F.normalize(a, dim=AXIS)", on(f32, long))

	features, few := array(side), array(4)
	t.add("LayerNorm", "F.layer_norm(a, b.shape, b, c)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.LayerNorm(x[0], ops.NormOptions{Weight: x[1], Bias: x[2]})
	}, on(slices.Concat(floats, bf16), long, features, features), on(f32, short, few, few))
	t.add("RMSNorm", "F.rms_norm(a, b.shape, b, 1e-5)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.RMSNorm(x[0], ops.NormOptions{Weight: x[1]})
	}, on(f32, long, features), on(f32, short, few))

	images := array(1, 64, 112, 112)
	t.add("BatchNorm", "F.batch_norm(a, b, c)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.BatchNorm(x[0], x[1], x[2], ops.NormOptions{})
	}, on(f32, images, array(64), array(64).in(1, 2)), on(f32, long, features, features.in(1, 2)))
	channels := array(64)
	t.add("GroupNorm groups=8", "F.group_norm(a, 8, b, c)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.GroupNorm(x[0], 8, ops.NormOptions{Weight: x[1], Bias: x[2]})
	}, on(f32, images, channels, channels))
	t.add("InstanceNorm", "F.instance_norm(a, weight=b, bias=c)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.InstanceNorm(x[0], ops.NormOptions{Weight: x[1], Bias: x[2]})
	}, on(f32, images, channels, channels))
	one := [2][2]int{{1, 1}, {1, 1}}
	t.add("MaxPool2D size=3 stride=2", "F.max_pool2d(a, 3, 2, 1)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.MaxPool2D(x[0], ops.PoolOptions{Size: [2]int{3, 3}, Stride: [2]int{2, 2}, Padding: one})
	}, on(f32, images))
	t.add("AvgPool2D size=2", "F.avg_pool2d(a, 2)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.AvgPool2D(x[0], ops.PoolOptions{Size: [2]int{2, 2}})
	}, on(f32, images))
	t.add("AvgPool2D", "F.adaptive_avg_pool2d(a, 1)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.AvgPool2D(x[0], ops.PoolOptions{})
	}, on(f32, array(32, 512, 7, 7)))

	maps := array(1, 64, 28, 28)
	t.add("Conv2D", "F.conv2d(a, b, padding=1, groups=a.shape[1] // b.shape[1])", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.Conv2D(x[0], x[1], ops.ConvOptions{Padding: one, Groups: x[0].Dim(1) / x[1].Dim(1)})
	}, on(f32, maps, array(64, 64, 3, 3)), on(f32, images, array(64, 1, 3, 3)), on(f32, array(1, 1, side, side), array(1, 1, 3, 3)))
	t.add("Conv1D", "F.conv1d(a, b)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.Conv1D(x[0], x[1], ops.Conv1DOptions{})
	}, on(f32, array(1, 64, 2000), array(64, 64, 3)))
	t.add("ConvTranspose2D stride=2", "F.conv_transpose2d(a, b, stride=2, padding=1)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.ConvTranspose2D(x[0], x[1], ops.ConvTransposeOptions{Stride: [2]int{2, 2}, Padding: one})
	}, on(f32, maps, array(64, 32, 4, 4)))

	heads, cache := array(1, 8, 256, 64).in(-1, 1), array(1, 8, 2000, 64).in(-1, 1)
	attention := func(causal bool) call {
		return func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
			return s.Attention(x[0], x[1], x[2], ops.AttentionOptions{Causal: causal})
		}
	}
	t.add("Attention", "F.scaled_dot_product_attention(a, b, c)", attention(false),
		on(f32, heads, heads, heads), on(f32, array(1, 8, 1, 64), cache, cache))
	t.add("Attention causal", "F.scaled_dot_product_attention(a, b, c, is_causal=True)", attention(true), on(f32, heads, heads, heads))
	t.add("RoPE", "torch_rope(a, b)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.RoPE(x[0], x[1], ops.RoPEOptions{})
	}, on(f32, array(1, 32, 256, 128), array(256).indices(256)))
	return t
}

func volumeRows() (t table) {
	volumes, twos, one := array(1, 32, 16, 32, 32), [3]int{2, 2, 2}, [3][2]int{{1, 1}, {1, 1}, {1, 1}}
	t.add("Conv3D", "F.conv3d(a, b, padding=1)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.Conv3D(x[0], x[1], ops.Conv3DOptions{Padding: one})
	}, on(f32, array(1, 32, 8, 28, 28), array(32, 32, 3, 3, 3)))
	t.add("ConvTranspose3D stride=2", "F.conv_transpose3d(a, b, stride=2)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.ConvTranspose3D(x[0], x[1], ops.ConvTranspose3DOptions{Stride: twos})
	}, on(f32, array(1, 64, 8, 16, 16), array(64, 32, 2, 2, 2)))
	t.add("MaxPool3D size=2", "F.max_pool3d(a, 2)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.MaxPool3D(x[0], ops.Pool3DOptions{Size: twos})
	}, on(f32, volumes))
	t.add("AvgPool3D size=2", "F.avg_pool3d(a, 2)", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor {
		return s.AvgPool3D(x[0], ops.Pool3DOptions{Size: twos})
	}, on(f32, volumes))
	return t
}

// resizeRows double feature maps, and shrink a photograph by a factor that f32 holds exactly,
// since PyTorch maps its coordinates in that type.
func resizeRows() (t table) {
	add := func(name, arguments string, opts ops.ResizeOptions, x Array) {
		t.add("Resize "+name, "F.interpolate(a, "+arguments+")", func(s *ops.Scope, x ...*tensor.Tensor) *tensor.Tensor { return s.Resize(x[0], opts) }, on(f32, x))
	}
	maps, photograph, double, small := array(1, 64, 56, 56), array(1, 3, 480, 640), []float64{2, 2}, []int{192, 256}
	add("nearest", "scale_factor=2", ops.ResizeOptions{Scale: double}, maps)
	add("linear", "scale_factor=2, mode='bilinear'", ops.ResizeOptions{Scale: double, Mode: ops.ResizeLinear}, maps)
	add("cubic", "scale_factor=2, mode='bicubic'", ops.ResizeOptions{Scale: double, Mode: ops.ResizeCubic}, maps)
	add("linear", "(192, 256), mode='bilinear'", ops.ResizeOptions{Size: small, Mode: ops.ResizeLinear}, photograph)
	add("antialiased", "(192, 256), mode='bilinear', antialias=True",
		ops.ResizeOptions{Size: small, Mode: ops.ResizeLinear, Antialias: true, ExcludeOutside: true}, photograph)
	return t
}
