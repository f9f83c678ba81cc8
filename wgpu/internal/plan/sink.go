package plan

import (
	"slices"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

// A sink is an output and its epilogue, as shaders/sink.wgsl writes it.
type sink struct {
	out    view
	counts []int // how many of the axes belong to the batch, the rows and the columns
	expr   ir.Expr
	inputs []view // of out's shape
	single bool   // the shader emits one sum at a time
}

// bareSum returns the epilogue that stores a sum as it is.
func bareSum(d dtype.DType) ir.Expr { return ir.Expr{{Func: ir.Acc, DType: d}} }

// matrixSink returns the sink that stores sums in v's last two axes as they are.
func matrixSink(v view) sink {
	return sink{out: v, counts: []int{v.Rank - 2, 1, 1}, expr: bareSum(v.DType)}
}

func (s *sink) views() []view { return append([]view{s.out}, s.inputs...) }

// sink gives the shader shaders/sink.wgsl for s. The shader has params.rows,
// and cols is WGSL for the number of columns.
func (k *kernel) sink(name string, s sink, cols string) {
	views := s.views()
	counts := mergeEach(s.counts, views)
	coords := []coord{{"batch", counts[0]}, {"row", counts[1]}, {"col", counts[2]}}
	lanes := 1
	if !s.single && counts[2] > 0 && views[0].Dim(-1)%4 == 0 && k.caps.vectorizes(s.expr) {
		lanes = 4
	}
	k.shortEpilogue = lanes == 4 && !k.caps.software() && !k.caps.FXC && isShort(s.expr)
	k.output(name, views[0], lanes, coords...)
	k.fuse(name+"_epilogue", s.expr, views[1:], lanes, coords...)

	var vars wgsl.Vars
	vars.Set("X", name)
	vars.Set("T", k.caps.typeOf(s.expr[slices.IndexFunc(s.expr, isAcc)].DType))
	vars.Set("LANES", lanes)
	vars.Set("COLS", cols)
	k.include("sink", vars)
}

// isShort reports whether an epilogue is no more than a bias, a residual and a ReLU.
func isShort(e ir.Expr) bool {
	return !slices.ContainsFunc(e, func(n ir.Node) bool {
		return n.DType.Size() != 4 || n.Func >= ir.Neg && n.Func != ir.Add && n.Func != ir.Mul && n.Func != ir.ReLU
	})
}

func isAcc(n ir.Node) bool { return n.Func == ir.Acc }
