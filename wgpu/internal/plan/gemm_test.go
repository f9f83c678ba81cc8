package plan_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

var classes = []backend.Class{backend.Discrete, backend.Integrated, backend.Software}

func gemmOp(a, b ir.Operand) *ir.Op {
	shape, sum := withLast(a.Shape(), b.Dim(-1)), ir.Wide(a.DType)
	return &ir.Op{Kind: ir.Gemm{}, Expr: ir.Expr{node(ir.Acc, sum)}, In: operands(a, b), Out: operands(dense(sum, shape...))}
}

func plainGemm(m, n, k int) *ir.Op { return gemmOp(dense(dtype.F32, m, k), dense(dtype.F32, k, n)) }

// linear multiplies by weights that lie as PyTorch stores them.
func linear(m, n, k int) *ir.Op { return gemmOp(dense(dtype.F32, m, k), transposed(dtype.F32, k, n)) }

// convOp is a convolution of square images that keeps their size.
func convOp(images, groups, in, out, side, taps int) *ir.Op {
	one, pad := [2]int{1, 1}, [2]int{taps / 2, taps / 2}
	return &ir.Op{
		Kind: ir.Conv{Window: ir.Window{Stride: one, Dilation: one, Pad: pad}}, Expr: ir.Expr{node(ir.Acc, dtype.F32)},
		In:  operands(dense(dtype.F32, images, groups, in, side, side), dense(dtype.F32, groups, out, in, taps, taps)),
		Out: operands(dense(dtype.F32, images, groups, out, side, side)),
	}
}

func attentionOp(heads, queries, keys int) *ir.Op {
	q, cache := dense(dtype.F32, heads, queries, 64), dense(dtype.F32, heads, keys, 64)
	return &ir.Op{Kind: ir.Attention{Scale: 0.125}, In: operands(q, cache, cache), Out: operands(q)}
}

func mustLower(t *testing.T, op *ir.Op, caps plan.Caps) *plan.Plan {
	t.Helper()
	p, err := plan.Lower(op, caps)
	if err != nil {
		t.Fatal(err)
	}
	checkLimits(t, op, caps, p)
	return p
}

func sourceOf(t *testing.T, op *ir.Op, caps plan.Caps) string {
	t.Helper()
	source, err := mustLower(t, op, caps).Dispatches[0].Shader.Source()
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func total(sizes []int) (sum int) {
	for _, n := range sizes {
		sum += n
	}
	return sum
}

// No GPU runs these tests, so this table is all that keeps a change made for a
// software adapter from moving real ones off the designs that suit them.
func TestBestGuesses(t *testing.T) {
	for name, c := range map[string]struct {
		op   *ir.Op
		want [3]string // the start of the name, for each of classes
	}{
		"huge":              {plainGemm(4096, 4096, 4096), [3]string{"shared-128x128", "shared-128x128", "subgroup-32x64"}},
		"large":             {plainGemm(1024, 1024, 1024), [3]string{"shared-64x64", "shared-128x128", "subgroup-32x64"}},
		"small":             {plainGemm(128, 128, 128), [3]string{"shared-32x32", "shared-32x32", "subgroup-32x64"}},
		"long":              {plainGemm(64, 64, 50_000), [3]string{"shared-32x32-split", "shared-32x32-split", "subgroup-32x64"}},
		"few rows":          {linear(16, 3072, 768), [3]string{"shared-32x32", "shared-32x32", "register-16x16"}},
		"vector by rows":    {linear(1, 4096, 4096), [3]string{"matvec-4x256", "matvec-16x64", "matvec-16x4"}},
		"vector by cols":    {plainGemm(1, 4096, 4096), [3]string{"matvec-32x128", "matvec-32x128", "matvec-16x4"}},
		"dot":               {plainGemm(1, 1, 200_000), [3]string{"matvec-4x1024", "matvec-4x1024", "matvec-4x4-split"}},
		"many tiny":         {gemmOp(dense(dtype.F32, 100_000, 4, 4), dense(dtype.F32, 100_000, 4, 4)), [3]string{"register-4x4", "register-4x4", "register-4x4"}},
		"convolution":       {convOp(8, 1, 128, 128, 28, 3), [3]string{"shared-64x64", "shared-128x128", "subgroup-32x64"}},
		"channel by itself": {convOp(1, 96, 1, 1, 56, 3), [3]string{"depthwise", "depthwise", "depthwise"}},
	} {
		for i, class := range classes {
			if got := plan.Algorithms(c.op, richCaps(class))[0].Name; !strings.HasPrefix(got, c.want[i]) {
				t.Errorf("%s on a %s: got %s, want %s", name, class, got, c.want[i])
			}
		}
	}
}

func TestFirstAlgorithmIsTheDefault(t *testing.T) {
	shape := func(p *plan.Plan) (keys []any) {
		for _, d := range p.Dispatches {
			keys = append(keys, d.Shader.Key, d.Params)
		}
		return keys
	}
	for _, draw := range []func(*sample){(*sample).drawGemm, (*sample).drawMatVecs, (*sample).drawConv} {
		for seed := range 30 {
			s := newSample(seed, draw)
			op, caps := s.op, richCaps(pick(s, classes...))
			op.Algorithm = ""
			unasked, listed := mustLower(t, &op, caps), plan.Algorithms(&op, caps)
			op.Algorithm = listed[0].Name
			if !reflect.DeepEqual(shape(unasked), shape(mustLower(t, &op, caps))) || total(unasked.Scratch) != listed[0].Workspace {
				t.Fatalf("%v: the default is not %+v", s, listed[0])
			}
			if !slices.ContainsFunc(listed, func(a backend.Algorithm) bool { return a.Name == ir.Naive }) {
				t.Fatalf("%v: naive is not among %v", s, listed)
			}
		}
	}
}

func TestEveryClassListsEveryDesign(t *testing.T) {
	for _, class := range classes {
		var names []string
		for _, op := range []*ir.Op{plainGemm(130, 130, 130), linear(1, 200, 1100)} {
			for _, a := range plan.Algorithms(op, richCaps(class)) {
				names = append(names, a.Name)
			}
		}
		for _, name := range gemmNames {
			if !slices.Contains(names, name) {
				t.Errorf("a %s does not list %s", class, name)
			}
		}
	}
}

func TestBadAlgorithmIsNamed(t *testing.T) {
	for _, name := range []string{"fast", "naive-split", "naive-split1", "naive-split02", "naive-split-2", "naive-split65", "depthwise", "shared-128x128"} {
		op := plainGemm(200, 200, 200)
		op.Algorithm = name
		if _, err := plan.Lower(op, plainCaps(backend.Discrete)); !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLargeProductsTakeLittleMemory(t *testing.T) {
	const vocabulary, width, mebibyte = 50257, 768, 1 << 20
	for name, c := range map[string]struct {
		op                  *ir.Op
		dispatches, scratch int
	}{
		"logits":        {linear(1, vocabulary, width), 2, 0},
		"logits of all": {linear(64, vocabulary, width), 2, 0},
		"wide weights":  {plainGemm(1, vocabulary, width), 3, mebibyte},
		"long rows":     {gemmOp(transposed(dtype.F32, width, vocabulary), dense(dtype.F32, vocabulary, 16)), 5, 8 * mebibyte},
		"large image":   {convOp(1, 1, 4, 4, 4000, 3), 12, 256 * mebibyte},
		"convolution":   {convOp(32, 1, 64, 64, 56, 3), 1, 0},
		"long prompt":   {attentionOp(1, 40_000, 40_000), 64, 12 * mebibyte},
		"long cache":    {attentionOp(8, 1, 200_000), 8, 2 * mebibyte},
	} {
		for _, class := range classes {
			caps := plainCaps(class)
			caps.MaxWork = 1 << 35
			p := mustLower(t, c.op, caps)
			if len(p.Dispatches) > c.dispatches || total(p.Scratch) > c.scratch {
				t.Errorf("%s on a %s takes %d dispatches and %d bytes, want at most %d and %d",
					name, class, len(p.Dispatches), total(p.Scratch), c.dispatches, c.scratch)
			}
		}
	}
}

// Thin strips would each read all of the other factor from main memory.
func TestLongProductFallsIntoSquarishParts(t *testing.T) {
	const side = 4096
	caps := richCaps(backend.Integrated)
	for _, d := range mustLower(t, plainGemm(side, side, side), caps).Dispatches {
		if rows := d.Bindings[0].Size / (4 * side); rows < 256 {
			t.Fatalf("a dispatch takes only %d rows", rows)
		}
	}
}

func TestBatchAgainstOneMatrixFoldsIntoRows(t *testing.T) {
	weights := dense(dtype.F32, 96, 128)
	flat := gemmOp(dense(dtype.F32, 50*3, 96), weights)
	weights.Layout, _ = weights.BroadcastTo(50, 96, 128)
	batched := gemmOp(dense(dtype.F32, 50, 3, 96), weights)
	a, b := mustLower(t, flat, plainCaps(backend.Discrete)).Dispatches[0], mustLower(t, batched, plainCaps(backend.Discrete)).Dispatches[0]
	if a.Shader.Key != b.Shader.Key || a.Groups != b.Groups || !slices.Equal(a.Params, b.Params) || len(a.Params) > 16 {
		t.Errorf("flat: %v in %v; batched: %v in %v", a.Params, a.Groups, b.Params, b.Groups)
	}
}

func TestMatVecsIsOneDispatch(t *testing.T) {
	q, kv := dense(dtype.F16, 512, 512), dense(dtype.F16, 130, 512)
	op := &ir.Op{
		Kind: ir.MatVecs{}, In: operands(dense(dtype.F32, 512), q, kv, kv),
		Out: operands(dense(dtype.F32, 512), dense(dtype.F32, 130), dense(dtype.F32, 130)),
	}
	for _, class := range classes {
		if n := len(mustLower(t, op, plainCaps(class)).Dispatches); n != 1 {
			t.Errorf("a %s takes %d dispatches", class, n)
		}
	}
}

func TestFeaturesAreUsedOnlyWhereOffered(t *testing.T) {
	byRows := linear(1, 4096, 4096)
	for word, op := range map[string]*ir.Op{
		"dot4I8Packed": gemmOp(dense(dtype.I8, 64, 64), transposed(dtype.I8, 64, 64)),
		"subgroupAdd":  byRows,
		"vec4<f16>":    gemmOp(dense(dtype.F32, 64, 64), dense(dtype.F16, 64, 64)),
	} {
		if !strings.Contains(sourceOf(t, op, richCaps(backend.Discrete)), word) || strings.Contains(sourceOf(t, op, plainCaps(backend.Discrete)), word) {
			t.Errorf("%s does not follow the adapter's features", word)
		}
	}
}
