package ops_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

type scalarFunction = func(s *ops.Scope) *tensor.Tensor

// gradient returns the gradient for x of the sum of f's result.
func gradient(s *ops.Scope, x *tensor.Tensor, f scalarFunction) *tensor.Tensor {
	_, grads := s.Grad(tensors{x}, func(s *ops.Scope) *tensor.Tensor { return s.Sum(f(s)) })
	return grads[0]
}

func cube(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor { return s.Mul(s.Mul(x, x), x) }

func TestGradOfViewsAndOfWhatIsUnused(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x, unused, empty := ops.FromSlice(s, []float32{1, 2, 3, 4}, 2, 2), s.Ones(dtype.F16, 3), s.Zeros(dtype.F32, 0, 2)
	value, grads := s.Grad(tensors{x.T(), x.Select(0, 1), x, unused, empty}, func(s *ops.Scope) *tensor.Tensor {
		return s.Add(s.SquaredNorm(x), s.Sum(s.MatMul(empty, x)))
	})
	expect(t, value, 30)
	expect(t, grads[0], 2, 6, 4, 8)
	expect(t, grads[1], 6, 8)
	expect(t, s.Cast(grads[3], dtype.F32), 0, 0, 0)
	if grads[3].DType() != dtype.F16 || !slices.Equal(grads[4].Shape(), []int{0, 2}) {
		t.Errorf("the gradients of f16[3] and f32[0 2] are %v and %v", grads[3], grads[4])
	}
	must(t, s.Assign(grads[0], s.Scalar(0)))
	expect(t, grads[2], 2, 4, 6, 8) // each result is a tensor of its own
}

func TestKeepSavesOtherResults(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x := vector(s, 1, 2)
	var kept, lost *tensor.Tensor
	expect(t, gradient(s, x, func(s *ops.Scope) *tensor.Tensor {
		kept, lost = s.Keep(s.Mul(x, x)), s.Neg(x)
		return kept
	}), 2, 4)
	expect(t, kept, 1, 4)
	expectError(t, lost.Err(), tensor.ErrReleased)
}

func TestGradNests(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x := vector(s, 2, 3)
	f := func(s *ops.Scope) *tensor.Tensor { return s.Mul(cube(s, x), x) }
	for _, want := range [][]float32{{32, 108}, {48, 108}, {48, 72}, {24, 24}, {0, 0}} {
		inner := f
		f = func(s *ops.Scope) *tensor.Tensor { return gradient(s, x, inner) }
		expect(t, f(s), want...)
	}
	// The inner derivative of x + y by y is 1, so this is the derivative of x·1.
	y := vector(s, 5, 5)
	expect(t, gradient(s, x, func(s *ops.Scope) *tensor.Tensor {
		return s.Mul(x, gradient(s, y, func(s *ops.Scope) *tensor.Tensor { return s.Add(x, y) }))
	}), 1, 1)
}

func TestGradIsOfTheValuesBeforeAnyWrite(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x, factor := vector(s, 2, 3), vector(s, 5, 7)
	expect(t, gradient(s, x, func(s *ops.Scope) *tensor.Tensor {
		child := s.Child()
		y := child.Keep(child.Mul(child.Mul(x, x), factor))
		child.Close()
		must(t, tensor.Write(factor, []float32{0, 0}))
		must(t, s.MulAssign(x, s.Scalar(10)))
		return s.Add(y, x)
	}), 30, 52)
	expect(t, x, 20, 30)
}

func TestGradRefusesWhatItCannotDifferentiate(t *testing.T) {
	dev := testenv.CPU(t)
	s := scope(t, dev)
	x := vector(s, 1, 2)
	sum := func(s *ops.Scope) *tensor.Tensor { return s.Sum(x) }
	for _, c := range []struct {
		wrt   *tensor.Tensor
		f     scalarFunction
		cause error
		text  string
	}{
		{index(s, 1), sum, tensor.ErrDType, "Grad: wrt[0] is i32"},
		{s.Scalar(1), sum, tensor.ErrArgument, "Grad: wrt[0] is a Scalar"},
		{x, func(*ops.Scope) *tensor.Tensor { return x }, tensor.ErrShape, "must have one element"},
		{x, func(s *ops.Scope) *tensor.Tensor { return s.ArgMax(x, 0) }, tensor.ErrDType, "only floats have gradients"},
		{x, func(s *ops.Scope) *tensor.Tensor { return s.MatMul(x, vector(s, 1)) }, tensor.ErrShape, "MatMul: inner sizes differ"},
		{x, func(*ops.Scope) *tensor.Tensor { return nil }, tensor.ErrArgument, "tensor is nil"},
		{vector(scope(t, testenv.CPU(t)), 1), sum, tensor.ErrWrongDevice, "Grad: "},
	} {
		live := dev.Memory().Live
		child := s.Child()
		value, grads := child.Grad(tensors{c.wrt}, c.f)
		for _, err := range []error{value.Err(), grads[0].Err(), child.Err()} {
			if !errors.Is(err, c.cause) || !strings.Contains(err.Error(), c.text) || !strings.Contains(err.Error(), "grad_test.go") {
				t.Errorf("got %v, want %q at a line of this file", err, c.text)
			}
		}
		if dev.Memory().Live != live {
			t.Errorf("%q left memory behind", c.text)
		}
	}
	_, grads := s.VJP(tensors{x}, tensors{vector(s, 1, 2, 3)}, func(*ops.Scope) tensors { return tensors{x} })
	expectError(t, grads[0].Err(), tensor.ErrShape)
	_, grads = s.VJP(tensors{x}, tensors{x, x}, func(*ops.Scope) tensors { return tensors{x} })
	expectError(t, grads[0].Err(), tensor.ErrArgument)
}

// A forgotten scope must not give a gradient that silently lacks a part.
func TestWorkOutsideTheScopeOfGradIsAnError(t *testing.T) {
	outer := scope(t, testenv.CPU(t))
	x := vector(outer, 1, 2)
	double := ops.Compile(func(s *ops.Scope, _ ...*tensor.Tensor) tensors { return tensors{s.Add(x, x)} })
	defer double.Close()
	double.Run(outer)
	for op, f := range map[string]scalarFunction{
		"Mul": func(*ops.Scope) *tensor.Tensor { return outer.Mul(x, x) },
		"Neg": func(s *ops.Scope) *tensor.Tensor { return scope(t, s.Device()).Neg(s.Exp(x)) },
		"Run": func(*ops.Scope) *tensor.Tensor { return double.Run(outer)[0] },
		"Write": func(s *ops.Scope) *tensor.Tensor {
			y := s.Exp(x)
			must(t, tensor.Write(y.Narrow(0, 0, 1), []float32{0}))
			return y
		},
		"Sin": func(s *ops.Scope) *tensor.Tensor {
			return gradient(s, x, func(*ops.Scope) *tensor.Tensor { return s.Sin(x) })
		},
		"Grad": func(*ops.Scope) *tensor.Tensor {
			return gradient(outer, x, func(s *ops.Scope) *tensor.Tensor { return cube(s, x) })
		},
		"VJP": func(s *ops.Scope) *tensor.Tensor {
			y := vector(s, 3, 4)
			_, grads := outer.VJP(tensors{y}, tensors{x}, func(s *ops.Scope) tensors { return tensors{s.Exp(y)} })
			return grads[0]
		},
		"Tan": func(*ops.Scope) (kept *tensor.Tensor) {
			gradient(outer, x, func(s *ops.Scope) *tensor.Tensor { kept = s.Keep(s.Tan(x)); return kept })
			return kept
		},
		"Cos": func(s *ops.Scope) *tensor.Tensor {
			return s.Recompute(func(inner *ops.Scope) *tensor.Tensor { return s.Cos(inner.Exp(x)) })
		},
	} {
		err := gradient(outer, x, func(s *ops.Scope) *tensor.Tensor { return s.Add(x, f(s)) }).Err()
		if !errors.Is(err, tensor.ErrNoGradient) || !strings.HasPrefix(err.Error(), op+": it ran outside") || !strings.Contains(err.Error(), "grad_test.go") {
			t.Errorf("%s: got %v", op, err)
		}
	}
	expect(t, gradient(outer, x, func(s *ops.Scope) *tensor.Tensor { return s.Mul(x, s.Detach(outer.Mul(x, x))) }), 1, 4)
}

func TestGradAmongGoroutines(t *testing.T) {
	dev := testenv.CPU(t)
	w := vector(scope(t, dev), 1, 2)
	var all sync.WaitGroup
	for i := range 6 {
		all.Go(func() {
			s, factor := scope(t, dev), float32(i)
			for range 50 {
				s.Exp(w) // inference beside the others' gradients
				got := read(t, gradient(s, w, func(s *ops.Scope) *tensor.Tensor {
					var branches sync.WaitGroup
					parts := make(tensors, 2)
					for b := range parts {
						child := s.Child()
						branches.Go(func() { parts[b] = child.Mul(cube(child, w), child.Scalar(float64(factor))) })
					}
					branches.Wait()
					return s.Add(parts[0], parts[1])
				}))
				if want := []float32{6 * factor, 24 * factor}; !slices.Equal(got, want) {
					t.Errorf("got %v, want %v", got, want)
				}
			}
		})
	}
	all.Wait()
}

func TestGradEndsWithItsContext(t *testing.T) {
	dev := testenv.CPU(t)
	ctx, cancel := context.WithCancel(t.Context())
	s := ops.NewScope(ctx, dev)
	x := vector(s, 1, 2)
	_, grads := s.Grad(tensors{x}, func(s *ops.Scope) *tensor.Tensor { defer cancel(); return s.Sum(cube(s, x)) })
	expectError(t, grads[0].Err(), context.Canceled)
	s.Close()
	expectNothingLive(t, dev)
}

// Wherever memory runs out, the result is that error, and all that was taken is given back.
func TestGradRunsOutOfMemoryCleanly(t *testing.T) {
	succeeded := false
	for budget := 8 << 10; !succeeded; budget += 1 << 9 {
		dev, _ := spyDevice(t, engine.Config{MemoryBudget: budget})
		s := ops.NewScope(t.Context(), dev)
		x := s.Ones(dtype.F32, 2, 2, 8, 16)
		err := readError(t, gradient(s, x, func(s *ops.Scope) *tensor.Tensor {
			y := s.Recompute(func(s *ops.Scope) *tensor.Tensor {
				return s.Attention(s.LayerNorm(x, ops.NormOptions{Weight: x}), x, x, ops.AttentionOptions{Mask: x.Narrow(-1, 0, 8)})
			})
			y, _, _ = s.BatchNormTraining(s.Conv2D(y, x.Narrow(2, 0, 3).Narrow(3, 0, 3), ops.ConvOptions{}), ops.NormOptions{})
			y = s.Concat(0, s.MaxPool2D(y, ops.PoolOptions{Size: [2]int{2, 2}}), s.Sort(s.AvgPool2D(y, ops.PoolOptions{Size: [2]int{2, 2}}), -1))
			y = s.Scatter(y, 0, s.Zeros(dtype.I32, 2, 1, 1, 1), s.IndexSelect(y, 0, index(s, 1, 1)))
			return s.Add(s.CrossEntropy(s.Prod(y, 0), s.Zeros(dtype.I32, 2, 3), ops.CrossEntropyOptions{}), s.Std(s.Max(y, 0)))
		}))
		if succeeded = err == nil; !succeeded {
			expectError(t, err, tensor.ErrOutOfMemory)
		}
		s.Close()
		expectNothingLive(t, dev)
	}
}

func TestFunctionHasItsOwnRule(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x, outside := vector(s, 1.5, 2.5), vector(s, 3, 4)
	// It rounds, and passes on x times the gradient, as if it had been x²/2.
	round := ops.Function{
		Name: "round",
		Forward: func(s *ops.Scope, in ...*tensor.Tensor) tensors {
			return tensors{s.Mul(s.Round(in[0]), outside), s.ArgMax(in[0], 0), s.Exp(in[0])}
		},
		Backward: func(s *ops.Scope, in, _, grads tensors) tensors {
			if grads[1] != nil || slices.Max(read(t, grads[2])) != 0 {
				t.Error("an integer result needs a nil gradient, and an unused one zeros")
			}
			return tensors{s.Mul(in[0], grads[0])}
		},
	}
	f := func(s *ops.Scope) *tensor.Tensor { return round.Run(s, x)[0] }
	expect(t, f(s), 6, 8)
	expect(t, gradient(s, x, f), 1.5, 2.5)
	expect(t, gradient(s, x, func(s *ops.Scope) *tensor.Tensor { return s.Recompute(f) }), 1.5, 2.5)
	expect(t, gradient(s, outside, f), 2, 2)
	expect(t, gradient(s, x, func(s *ops.Scope) *tensor.Tensor { return cube(s, gradient(s, x, f)) }), 6.75, 18.75)

	for text, backward := range map[string]func(s *ops.Scope) tensors{
		"round: Backward returned 0 gradients":                              func(*ops.Scope) tensors { return nil },
		"round: Backward returned a gradient of shape [1]":                  func(s *ops.Scope) tensors { return tensors{vector(s, 1)} },
		"round: Backward returned a gradient of i32":                        func(s *ops.Scope) tensors { return tensors{index(s, 1, 2)} },
		"round: Backward returned a gradient for input 0 on another device": func(*ops.Scope) tensors { return tensors{vector(scope(t, testenv.CPU(t)), 1, 2)} },
		"round: Backward returned a gradient for input 0 that was released": func(s *ops.Scope) tensors { defer s.Close(); return tensors{vector(s, 1, 2)} },
		"Add: shapes do not broadcast":                                      func(s *ops.Scope) tensors { return tensors{s.Add(x, vector(s, 1, 2, 3))} },
	} {
		round.Backward = func(s *ops.Scope, _, _, _ tensors) tensors { return backward(s) }
		if err := gradient(s, x, f).Err(); !strings.HasPrefix(fmt.Sprint(err), text) || !strings.Contains(err.Error(), "grad_test.go") {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}

func TestRecomputeRepeatsNoWrite(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	x, seed, calls := s.Ones(dtype.F32, 64), index(s, 1), 0
	var kept *tensor.Tensor
	got := gradient(s, x, func(outer *ops.Scope) *tensor.Tensor {
		y := outer.Recompute(func(s *ops.Scope) *tensor.Tensor {
			calls++
			must(t, s.AddAssign(seed, s.Scalar(1)))
			kept = s.Keep(s.Dropout(x, 0.5, seed))
			return s.Recompute(func(s *ops.Scope) *tensor.Tensor {
				return s.Mul(kept, gradient(s, x, func(s *ops.Scope) *tensor.Tensor { return cube(s, x) }))
			})
		})
		must(t, outer.AddAssign(seed, outer.Scalar(10)))
		return outer.Add(y, kept)
	})
	expect(t, got, read(t, s.Mul(s.Dropout(x, 0.5, s.Scalar(2)), s.Scalar(10)))...) // of m·x·3x² + m·x
	expect(t, s.Cast(seed, dtype.F32), 12)
	if calls != 1 {
		t.Errorf("the function was called %d times", calls)
	}
}

// peakOf returns the most memory that a gradient takes, in units of its tensor's size.
func peakOf(t *testing.T, compiled bool, shape []int, f func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor) int {
	dev := testenv.CPU(t)
	s := scope(t, dev)
	x := s.Ones(dtype.F32, shape...)
	run := func(s *ops.Scope, _ ...*tensor.Tensor) tensors {
		return tensors{gradient(s, x, func(s *ops.Scope) *tensor.Tensor { return f(s, x) })}
	}
	if compiled {
		p := ops.Compile(run)
		defer p.Close()
		run = p.Run
	}
	must(t, run(s)[0].Err())
	return dev.Memory().Peak / (4 * x.Len())
}

func TestMemoryOfGradients(t *testing.T) {
	block := func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
		for range 8 {
			x = s.Softmax(x, -1)
		}
		return x
	}
	deep := func(wrap func(s *ops.Scope, f scalarFunction) *tensor.Tensor) func(*ops.Scope, *tensor.Tensor) *tensor.Tensor {
		return func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
			for range 8 {
				x = wrap(s, func(s *ops.Scope) *tensor.Tensor { return block(s, x) })
			}
			return x
		}
	}
	for _, compiled := range []bool{false, true} {
		saved := peakOf(t, compiled, []int{64, 1024}, deep(func(s *ops.Scope, f scalarFunction) *tensor.Tensor { return f(s) }))
		if recomputed := peakOf(t, compiled, []int{64, 1024}, deep((*ops.Scope).Recompute)); saved < 64 || saved > 68 || recomputed > 22 {
			t.Errorf("compiled %v: 64 layers take %d tensors, and %d in 8 recomputed blocks", compiled, saved, recomputed)
		}
		for _, heads := range []int{1, 8} { // the steps, and the fused kernel
			attend := func(s *ops.Scope, x *tensor.Tensor) *tensor.Tensor {
				return s.Attention(x, x, x, ops.AttentionOptions{Causal: true})
			}
			if short, long := peakOf(t, compiled, []int{heads, 600, 8}, attend), peakOf(t, compiled, []int{heads, 2400, 8}, attend); long > short*5/4 {
				t.Errorf("compiled %v, %d heads: attention takes %d times its input, and %d at 4 times the length", compiled, heads, short, long)
			}
		}
		lookUps := func(s *ops.Scope, table *tensor.Tensor) *tensor.Tensor {
			return s.Add(s.IndexSelect(table, 0, index(s, 1, 2)), s.IndexSelect(table, 0, index(s, 2, 3)))
		}
		if tables := peakOf(t, compiled, []int{1 << 14, 16}, lookUps); tables > 2 {
			t.Errorf("compiled %v: two look-ups take the memory of %d tables", compiled, tables)
		}
	}
}

// A loop that fills a tensor a row at a time must not cost the whole tensor each time.
func TestGradOfALoopOfWritesIsLinear(t *testing.T) {
	const rows, width = 200, 16
	dev, spy := spyDevice(t, engine.Config{})
	s := scope(t, dev)
	x := s.Ones(dtype.F32, width)
	expect(t, gradient(s, x, func(s *ops.Scope) *tensor.Tensor {
		y := s.Zeros(dtype.F32, rows, width)
		for i := 1; i < rows; i++ {
			must(t, s.AddAssign(y.Select(0, i), s.Add(s.Abs(y.Select(0, i-1)), x)))
		}
		return y
	}), slices.Repeat([]float32{rows * (rows - 1) / 2}, width)...)
	written := 0
	for _, op := range spy.launched {
		written += op.Out[0].Len()
	}
	if written > 20*rows*width {
		t.Errorf("kernels wrote %d times the tensor's elements", written/(rows*width))
	}
}

func TestCompiledStepCopiesNoWeights(t *testing.T) {
	dev, spy := spyDevice(t, engine.Config{})
	s := scope(t, dev)
	w, bias := whole(s, 1, 32, 32), whole(s, 2, 32)
	step := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		_, grads := s.Grad(tensors{w, in[0]}, func(s *ops.Scope) *tensor.Tensor { return s.SquaredNorm(s.ReLU(s.Linear(in[0], w, bias))) })
		must(t, s.SubAssign(w, grads[0]))
		return grads[1:]
	})
	defer step.Close()
	x := whole(s, 3, 32, 32)
	got := spy.kinds(func() { step.Run(s, x) })
	if want := []string{"gemm", "reduce", "map", "map", "gemm", "gemm", "map"}; len(got) > len(want) {
		t.Errorf("a step launched %v, want no more than %v", got, want)
	}
}

// A trace sees each input as a tensor apart, but a gradient belongs to the elements.
func TestCompiledGradOfAliasedInputs(t *testing.T) {
	s := scope(t, testenv.CPU(t))
	w, a, b := vector(s, 1, 2), vector(s, 3, 4), vector(s, 5, 6, 7)
	for name, f := range map[string]func(s *ops.Scope, in ...*tensor.Tensor) tensors{
		"an input": func(s *ops.Scope, in ...*tensor.Tensor) tensors {
			return tensors{gradient(s, in[0], func(s *ops.Scope) *tensor.Tensor { return s.Mul(s.Mul(in[0], in[1]), w) })}
		},
		"a tensor from outside": func(s *ops.Scope, in ...*tensor.Tensor) tensors {
			return tensors{gradient(s, w, func(s *ops.Scope) *tensor.Tensor { return s.Mul(in[0], in[1]) })}
		},
	} {
		p := ops.Compile(f)
		t.Cleanup(p.Close)
		for i, in := range []tensors{
			{a, b.Narrow(0, 0, 2)}, {a, a}, {w, a}, {a, w}, {b.Narrow(0, 0, 2), b.Narrow(0, 1, 2)}, {b.Narrow(0, 0, 1).BroadcastTo(2), a},
		} {
			if got, want := read(t, p.Run(s, in...)[0]), read(t, f(s, in...)[0]); !slices.Equal(got, want) {
				t.Errorf("the gradient for %s, with inputs %d: got %v compiled, and %v eagerly", name, i, got, want)
			}
		}
	}

	// Inputs that only overlap each other, as tokens and their targets do, are still replayed.
	calls := 0
	p := ops.Compile(func(s *ops.Scope, in ...*tensor.Tensor) tensors {
		calls++
		return tensors{gradient(s, w, func(s *ops.Scope) *tensor.Tensor { return s.Mul(s.Mul(in[0], in[1]), w) })}
	})
	defer p.Close()
	expect(t, p.Run(s, b.Narrow(0, 0, 2), b.Narrow(0, 1, 2))[0], 30, 42)
	if calls != 1 {
		t.Errorf("the function was called %d times", calls)
	}
}

func TestGradLeavesNothingBehind(t *testing.T) {
	dev := testenv.CPU(t)
	s := scope(t, dev)
	x := vector(s, 1, 2)
	heap := func(steps int) uint64 {
		for range steps {
			child := s.Child()
			gradient(child, x, func(s *ops.Scope) *tensor.Tensor {
				return s.Recompute(func(s *ops.Scope) *tensor.Tensor { return cube(s, x) })
			})
			child.Close()
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	before, live := heap(100), dev.Memory().Live
	if after := heap(3000); after > before+100<<10 || dev.Memory().Live != live {
		t.Errorf("the heap went from %d to %d bytes, and the device from %d to %d", before, after, live, dev.Memory().Live)
	}
}
