package cases

import (
	"math"
	"slices"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/testing/cases/reference"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Each case in this file is a fault that some tensor library has shipped, in
// its smallest form and with its answer written out.

// literal puts values on the device, as a vector.
func (c *check) literal(dt dtype.DType, values ...float64) *tensor.Tensor {
	return c.input(bare, reference.Vector(dt, values...)).dev
}

// equals checks a result against values that it has to equal exactly.
func (c *check) equals(t *tensor.Tensor, dt dtype.DType, shape []int, values ...float64) {
	want := reference.New(dt, shape, values...)
	want.Slack = make([]float64, len(want.Data))
	expectation{c, want}.from(t)
}

// allOnes checks a tensor that is too big to be worth a reference array.
func (c *check) allOnes(t *tensor.Tensor, n int) {
	got, err := tensor.Read[float32](c.ctx, t)
	c.ok(err)
	c.require(len(got) == n, "got %d elements, want %d", len(got), n)
	if i := slices.IndexFunc(got, func(v float32) bool { return v != 1 }); i >= 0 {
		c.require(false, "element %d is %v, want 1", i, got[i])
	}
}

func sizeHazards(t *table) {
	addOne := func(n int) func(*check) {
		return func(c *check) { c.allOnes(c.s.Add(c.s.Zeros(dtype.F32, n), c.s.Scalar(1)), n) }
	}
	t.add("Add/more workgroups than a low limit", addOne(300_001))
	t.addHeavy("Add/more than 65,535 workgroups", addOne(17_000_000))
	t.addHeavy("Exp/larger than one binding", func(c *check) {
		c.allOnes(c.s.Exp(c.s.Zeros(dtype.F32, 34_000_000)), 34_000_000)
	})
	t.addHeavy("IndexSelect/larger than one binding", embeddingTableCase)
	t.addHeavy("Sum/long", func(c *check) { c.equals(c.s.Sum(c.s.Ones(dtype.F32, 20_000_000)), dtype.F32, nil, 2e7) })
	t.add("GemmPlan/long loop", longLoopCase)
	t.add("Sum/empty tensors", func(c *check) {
		none := c.literal(dtype.F32)
		c.equals(c.s.Sum(none), dtype.F32, nil, 0)
		c.want(reference.New(dtype.F32, []int{2, 3}, 0)).from(c.s.MatMul(none.View(2, 0), none.View(0, 3)))
		c.equals(c.s.Add(none, c.literal(dtype.F32, 1)), dtype.F32, []int{0})
		c.refuses(c.s.Max(none), tensor.ErrShape)
	})
	t.add("Compile/more inputs than bindings", func(c *check) {
		sum := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) []*tensor.Tensor {
			total := in[0]
			for _, x := range in[1:] {
				total = s.Add(total, x)
			}
			return []*tensor.Tensor{total}
		})
		defer sum.Close()
		ones := mapped(make([]int, 12), func(int) *tensor.Tensor { return c.literal(dtype.F32, 1, 1, 1) })
		c.equals(sum.Run(c.s, ones...)[0], dtype.F32, []int{3}, 12)
	})
}

// embeddingTableCase uses GPT-2's table, of 147 MiB, as its first and last layers do.
func embeddingTableCase(c *check) {
	const words, width = 50257, 768
	ids := c.s.Arange(dtype.F32, 0, words, 1)
	table := c.s.Contiguous(ids.Unsqueeze(1).BroadcastTo(words, width))
	picks := reference.Vector(dtype.I32, 0, words-1, 43690, 43691, 7)
	c.want(picks.As(dtype.F32).Unsqueeze(1).BroadcastTo(5, width)).from(c.s.IndexSelect(table, 0, c.input(dense, picks).dev))
	pair := reference.Pad(reference.Vector(dtype.F32, 3), 0, [2]int{width - 2, 1})
	pair.Data[0] = -2
	c.equals(c.s.MatMul(table, c.input(dense, pair).dev), dtype.F32, []int{words}, counting(dtype.F32, words).Data...)
}

func numberHazards(t *table) {
	const f32, f16, i32 = dtype.F32, dtype.F16, dtype.I32
	one, two := []int{1}, []int{2}
	t.add("Tanh/overflow inside a function", func(c *check) {
		c.equals(c.s.Tanh(c.literal(f32, 100, -100)), f32, two, 1, -1)
		c.equals(c.s.GELU(c.literal(f32, 20, -20)), f32, two, 20, 0)
		c.equals(c.s.GELUTanh(c.literal(f32, 20, -20)), f32, two, 20, 0)
		c.equals(c.s.Sigmoid(c.literal(f32, -200, 200)), f32, two, 0, 1)
	})
	t.add("Pow/negative base", func(c *check) {
		c.equals(c.s.Pow(c.literal(f32, -2, -2), c.literal(f32, 3, 0.5)), f32, two, -8, nan)
	})
	t.add("Max/NaN in comparisons", func(c *check) {
		x := c.literal(f32, 1, nan, 3)
		c.equals(c.s.Max(x), f32, nil, nan)
		c.equals(c.s.ArgMax(x, 0), i32, nil, 1)
	})
	t.add("Attention/all masked", func(c *check) {
		x, mask := c.literal(f32, 1, 2, 3, 4).View(1, 2, 2), c.literal(dtype.Bool, 0, 0, 1, 0).View(2, 2)
		c.equals(c.s.Attention(x, x, x, ops.AttentionOptions{Mask: mask}).Select(1, 0), f32, []int{1, 2}, 0)
	})
	t.add("Mean/narrow accumulators", func(c *check) {
		c.equals(c.s.Mean(c.s.Full(f16, 1000, 100)), f16, nil, 1000)
		c.equals(c.s.MatMul(c.literal(f16, 200, 200, 200, 200), c.literal(f16, 200, 200, -200, -200)), f16, nil, 0)
	})
	t.add("Div/integer division", func(c *check) {
		c.equals(c.s.Rem(c.literal(i32, -1), c.literal(i32, 768)), i32, one, -1)
		c.equals(c.s.Mod(c.literal(i32, -1), c.literal(i32, 768)), i32, one, 767)
		c.equals(c.s.Div(c.literal(i32, -7, 5), c.literal(i32, 2, 0)), i32, two, -3, 0)
		c.equals(c.s.FloorDiv(c.literal(i32, -7), c.literal(i32, 2)), i32, one, -4)
	})
	t.add("Full/constants that WGSL can't spell", func(c *check) {
		const largest = math.MaxFloat32
		c.equals(c.s.Full(f32, -inf, 2), f32, two, -inf)
		c.equals(c.s.Full(f32, nan, 2), f32, two, nan)
		c.equals(c.s.Clamp(c.literal(f32, inf, -inf), c.s.Scalar(-largest), c.s.Scalar(largest)), f32, two, largest, -largest)
	})
	t.add("Gemm/beta 0 ignores C", func(c *check) {
		a, b, bad := c.random(dense, f32, 65, 65), c.random(dense, f32, 65, 65), c.input(dense, poisoned(f32, 65, 65))
		c.want(reference.MatMul(a.ref, b.ref)).from(c.s.Gemm(a.dev, b.dev, ops.GemmOptions{C: bad.dev}))
	})
	t.add("Conv2D/asymmetric padding", func(c *check) {
		options := ops.ConvOptions{Stride: twos, Padding: [2][2]int{{0, 1}, {0, 1}}}
		c.equals(c.s.Conv2D(c.s.Ones(f32, 1, 1, 4, 4), c.s.Ones(f32, 1, 1, 3, 3), options), f32, []int{1, 1, 2, 2}, 9, 6, 6, 4)
	})
}

func memoryHazards(t *table) {
	t.add("AddAssign/one buffer read and written", func(c *check) {
		x := c.destination(bare, reference.Vector(dtype.F32, 1, 2))
		c.ok(c.s.AddAssign(x.dev, x.dev))
		x.becomes(reference.Vector(dtype.F32, 2, 4))
	})
	t.add("Contiguous/unaligned narrow view", func(c *check) {
		tail := c.literal(dtype.F16, 1, 2, 3).Narrow(0, 1, 2)
		c.equals(tail, dtype.F16, []int{2}, 2, 3)
		c.equals(c.s.Contiguous(tail), dtype.F16, []int{2}, 2, 3)
	})
	t.add("Assign/neighbours in a packed word", func(c *check) {
		every2nd := c.destination(bare, c.ordinary(dtype.I8, 4099)).slice(0, 0, math.MaxInt, 2)
		c.ok(c.s.Assign(every2nd.dev, c.s.Scalar(0)))
		every2nd.becomes(reference.New(dtype.I8, every2nd.ref.Shape, 0))
	})
	t.addHeavy("Add/unflushed work", unflushedWorkCase)
	t.add("Add/a write overtaking queued work", overtakingCase)
	t.addHeavy("Zeros/pool leaks", poolLeakCase)
	t.add("Neg/aborts", abortsCase)
}

// held is all the memory that the device has taken.
func (c *check) held() int { return c.dev.Memory().Live + c.dev.Memory().Pooled }

func unflushedWorkCase(c *check) {
	const increments, n = 20_000, 256
	x, one, before := c.s.Zeros(dtype.F32, n), c.s.Ones(dtype.F32, n), c.held()
	for range increments {
		next := c.s.Add(x, one)
		x.Release()
		x = next
	}
	c.require(c.held()-before < 1<<20, "memory grew by %d bytes", c.held()-before)
	c.equals(x, dtype.F32, []int{n}, increments)
}

// overtakingCase frees, reuses and overwrites a buffer while an op that reads it is queued.
func overtakingCase(c *check) {
	const n = 4096
	full := func(v int) []float32 { return slices.Repeat([]float32{float32(v)}, n) }
	var doubled []*tensor.Tensor
	for i := range 8 {
		x := ops.FromSlice(c.s, full(2*i))
		doubled = append(doubled, c.s.Add(x, x))
		c.ok(tensor.Write(x, full(2*i+1)))
		doubled = append(doubled, c.s.Add(x, x))
		x.Release()
	}
	for i, y := range doubled {
		c.equals(y, dtype.F32, []int{n}, float64(2*i))
	}
}

func poolLeakCase(c *check) {
	const rounds, longest = 10_000, 1 << 14
	churn := func() {
		for range rounds / 2 {
			c.s.Zeros(dtype.F32, 1+c.rng.IntN(longest)).Release()
		}
		c.ok(c.dev.Sync(c.ctx))
	}
	c.ok(c.dev.Sync(c.ctx)) // frees the flags of earlier cases' indices
	live := c.dev.Memory().Live
	churn()
	warm := c.held()
	churn()
	c.require(c.dev.Memory().Live == live, "live memory went from %d to %d bytes", live, c.dev.Memory().Live)
	c.require(c.held() <= warm+4*longest, "a warm pool grew from %d to %d bytes", warm, c.held())
}

func abortsCase(c *check) {
	released := c.s.Ones(dtype.F32, 4)
	released.Release()
	c.refuses(c.s.Neg(released), tensor.ErrReleased)

	other, err := cpu.Open(c.ctx, cpu.Options{})
	if !c.ok(err) {
		return
	}
	foreign, err := tensor.FromSlice(other, []float32{1})
	if c.ok(err) {
		c.refuses(c.s.Neg(foreign), tensor.ErrWrongDevice)
	}
	if c.ok(other.Close()) {
		c.refuses(foreign, tensor.ErrClosed)
	}
}
