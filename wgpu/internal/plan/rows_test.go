package plan_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/element"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

var rowKinds = map[string]ir.Kind{
	"sum":         ir.Reduce{Fold: ir.FoldSum, Axes: 1},
	"min":         ir.Reduce{Fold: ir.FoldMin, Axes: 1},
	"argmax":      ir.Reduce{Fold: ir.FoldArgMax, Axes: 1},
	"softmax":     ir.Softmax{},
	"log softmax": ir.Softmax{Log: true},
	"layer norm":  ir.Norm{Center: true, Eps: 1e-5},
	"RMS norm":    ir.Norm{Eps: 1e-5},
}

// rowOp applies one of rowKinds to an f32 matrix.
func rowOp(kind ir.Kind, x ir.Operand, algorithm string) *ir.Op {
	op := &ir.Op{Kind: kind, In: operands(x), Out: operands(x), Algorithm: algorithm}
	if reduce, ok := kind.(ir.Reduce); ok {
		op.Expr, op.Out = ir.Expr{node(ir.Input, dtype.F32, 0)}, operands(dense(dtype.F32, x.Dims[0]))
		if reduce.Fold == ir.FoldArgMax {
			op.Out[0].DType = dtype.I32
		}
	}
	return op
}

// floatBytes returns a buffer that holds some floats.
func floatBytes(d dtype.DType, values ...float64) []byte {
	data := make([]byte, (len(values)*d.Size()+15)&^15)
	for i, x := range values {
		element.Put(d, data[i*d.Size():], x)
	}
	return data
}

// hardRows returns rows that go wrong if parts are merged carelessly, or if a
// kernel does arithmetic on a masked element.
func hardRows(cols int) (values []float64, rows int) {
	inf := math.Inf(1)
	only := func(at int, x, others float64) func(int) float64 {
		return func(i int) float64 {
			if i == at {
				return x
			}
			return others
		}
	}
	all := []func(int) float64{
		func(i int) float64 { return float64(i%7 - 3) },
		func(i int) float64 { return float64(i/16 - 20) }, // each part has its own top and mean
		func(i int) float64 { return float64(1<<14 + i%3) },
		func(i int) float64 { return []float64{-inf, float64(i % 5)}[2*i/cols] }, // whole parts are masked
		only(cols-1, 2, -inf),
		only(0, -inf, -inf),
		only(cols/2, inf, 1),
		only(cols-1, math.NaN(), 1),
		only(0, math.NaN(), -inf),
	}
	for _, row := range all {
		for i := range cols {
			values = append(values, row(i))
		}
	}
	return values, len(all)
}

func TestRowAlgorithmsAgreeOnHardRows(t *testing.T) {
	cpu, gpu := backendOf(testenv.CPU(t)), openBackend(t, backend.Downgrade{Class: backend.Discrete})
	for name, kind := range rowKinds {
		for algorithm, cols := range map[string]int{ir.Naive: 300, "team-16": 300, "split-4-8": 301, "stream-8": 301} {
			if _, reduces := kind.(ir.Reduce); reduces && algorithm == "stream-8" {
				continue
			}
			values, rows := hardRows(cols)
			x, data := dense(dtype.F32, rows, cols), floatBytes(dtype.F32, values...)
			op, contents := rowOp(kind, x, algorithm), [][]byte{data, make([]byte, len(data))}
			got, want := execute(t, gpu, op, contents), execute(t, cpu, rowOp(kind, x, ""), contents)
			if got == nil {
				t.Fatalf("%s by %s was declined", name, algorithm)
			}
			if i := firstDifference(op, got, want); i >= 0 {
				t.Errorf("%s by %s: element %d is %x, want %x", name, algorithm, i, got[4*i:][:4], want[4*i:][:4])
			}
		}
	}
	if notices := gpu.Info().Notices(); len(notices) > 0 {
		t.Errorf("a fallback stood in for a kernel: %q", notices)
	}
}

// A known-answer test, or a fallback, runs an algorithm on a smaller op than
// the one that it was listed for.
func TestListedRowAlgorithmsRunOnSmallOps(t *testing.T) {
	for name, kind := range rowKinds {
		for _, class := range []backend.Class{backend.Software, backend.Discrete} {
			caps := plainCaps(class)
			for _, x := range operands(dense(dtype.F32, 4096, 768), dense(dtype.F32, 1, 50257), transposed(dtype.F32, 64, 4096)) {
				listed := plan.Algorithms(rowOp(kind, x, ""), caps)
				if class == backend.Discrete && len(listed) < 3 {
					t.Errorf("%s of %v on a %s has only %v", name, x.Shape(), class, listed)
				}
				for _, a := range listed {
					for _, small := range operands(dense(dtype.F32, 1, 1), dense(dtype.F32, 3, 37)) {
						op := rowOp(kind, small, a.Name)
						p, err := plan.Lower(op, caps)
						must(t, err)
						checkLimits(t, op, caps, p)
					}
				}
			}
		}
	}
}

func TestUnknownRowAlgorithmsAreNamed(t *testing.T) {
	for name, kind := range rowKinds {
		for _, algorithm := range []string{"tiled", "team", "team-3", "team-0", "team-8-2", "split-8-1", "split-8-99999999999"} {
			_, err := plan.Lower(rowOp(kind, dense(dtype.F32, 4, 64), algorithm), plainCaps(backend.Discrete))
			if !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), algorithm) {
				t.Errorf("%s by %s: got %v", name, algorithm, err)
			}
		}
	}
}

func TestOneLongRowSpreadsOverAGPU(t *testing.T) {
	for name, kind := range rowKinds {
		for _, class := range []backend.Class{backend.Integrated, backend.Discrete} {
			p, err := plan.Lower(rowOp(kind, dense(dtype.F32, 1, 50257), ""), plainCaps(class))
			must(t, err)
			if len(p.Dispatches) != 2 || slices.Max(p.Dispatches[0].Groups[:]) < 8 {
				t.Errorf("%s on a %s takes %d dispatches, the first of %v workgroups", name, class, len(p.Dispatches), p.Dispatches[0].Groups)
			}
		}
	}
}
