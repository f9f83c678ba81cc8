package ir

// Traits are the facts about a kind that code for all kinds goes by. The zero
// value describes the plainest kind: it has no expression, sets every element
// of its outputs, and every backend has a kernel for it.
type Traits struct {
	// Expr says what Op.Expr is to the kind.
	Expr ExprRole

	// KeepsOutput is set if an output's earlier contents can outlast the op.
	KeepsOutput bool

	// Aligned is set if operands must start at a multiple of CustomAlign bytes.
	Aligned bool

	// Decomposes is set if a backend may decline the op, which is then run as
	// the simpler ops that it stands for.
	Decomposes bool

	// Tuned is set if a backend may have several algorithms for the op.
	Tuned bool

	// MultiplyAdds is set if the op is a product, whose time goes on arithmetic
	// and not on memory. It returns how many terms the op sums in all.
	MultiplyAdds func(op *Op) float64

	// Weights names the block format of a product's In[1], if that is quantised. Code for
	// all kinds reads it here, since a field of the kind's type would link its kernels.
	Weights string
}

// Kinds lists every kind, for the tests that each table of kinds is whole.
var Kinds = []Kind{
	Map{}, Reduce{}, Scan{}, Sort{}, Gemm{}, MatVecs{}, QuantizedGemm{}, Dequantize{}, Conv{}, Pool{},
	Gather{}, Scatter{}, Resample{}, Fourier{}, Softmax{}, Norm{}, Attention{}, Custom{},
	SoftmaxGradient{}, NormGradient{}, AttentionGradient{},
}

// An ExprRole is the part that an op's expression plays in it.
type ExprRole uint8

// The roles.
const (
	NoExpr   ExprRole = iota
	Body              // it computes each element of the output from the inputs
	Prologue          // it computes the values that the op folds from the inputs
	Epilogue          // it computes the output from a product of In[0] and In[1], and from In[2:]
)

// FirstExprInput returns the index of the first of an op's n inputs that
// belongs to its expression, or n if none does.
func (t Traits) FirstExprInput(n int) int {
	return [...]int{NoExpr: n, Body: 0, Prologue: 0, Epilogue: 2}[t.Expr]
}

// AllowsInPlace reports whether an input of the expression may be the output.
func (t Traits) AllowsInPlace() bool { return t.Expr == Body || t.Expr == Epilogue }

func (Map) Name() string   { return "map" }
func (Map) Traits() Traits { return Traits{Expr: Body} }

func (Reduce) Name() string   { return "reduce" }
func (Reduce) Traits() Traits { return Traits{Expr: Prologue, Tuned: true} }

func (Scan) Name() string   { return "scan" }
func (Scan) Traits() Traits { return Traits{} }

func (Sort) Name() string   { return "sort" }
func (Sort) Traits() Traits { return Traits{} }

func (Gemm) Name() string   { return "gemm" }
func (Gemm) Traits() Traits { return Traits{Expr: Epilogue, Tuned: true, MultiplyAdds: gemmTerms} }

func gemmTerms(op *Op) float64 { return float64(op.Out[0].Len()) * float64(op.In[0].Dim(-1)) }

func (MatVecs) Name() string { return "matvecs" }
func (MatVecs) Traits() Traits {
	return Traits{Decomposes: true, Tuned: true, MultiplyAdds: matVecsTerms}
}

func matVecsTerms(op *Op) (terms float64) {
	for _, matrix := range op.In[1:] {
		terms += float64(matrix.Len())
	}
	return terms
}

func (QuantizedGemm) Name() string { return "quantized_gemm" }
func (q QuantizedGemm) Traits() Traits {
	return Traits{Expr: Epilogue, Tuned: true, MultiplyAdds: gemmTerms, Weights: q.Format.String()}
}

func (Dequantize) Name() string   { return "dequantize" }
func (Dequantize) Traits() Traits { return Traits{} }

func (Conv) Name() string   { return "conv" }
func (Conv) Traits() Traits { return Traits{Expr: Epilogue, Tuned: true, MultiplyAdds: convTerms} }

func convTerms(op *Op) float64 {
	filter := op.In[1].Axes(2, op.In[1].Rank)
	return float64(op.Out[0].Len()) * float64(filter.Len())
}

func (Pool) Name() string   { return "pool" }
func (Pool) Traits() Traits { return Traits{} }

func (Gather) Name() string   { return "gather" }
func (Gather) Traits() Traits { return Traits{} }

func (Scatter) Name() string   { return "scatter" }
func (Scatter) Traits() Traits { return Traits{KeepsOutput: true} }

func (Resample) Name() string   { return "resample" }
func (Resample) Traits() Traits { return Traits{} }

func (Fourier) Name() string   { return "fourier" }
func (Fourier) Traits() Traits { return Traits{} }

func (Softmax) Name() string   { return "softmax" }
func (Softmax) Traits() Traits { return Traits{Decomposes: true, Tuned: true} }

func (Norm) Name() string   { return "norm" }
func (Norm) Traits() Traits { return Traits{Decomposes: true, Tuned: true} }

func (Attention) Name() string { return "attention" }
func (Attention) Traits() Traits {
	return Traits{Decomposes: true, Tuned: true, MultiplyAdds: attentionTerms}
}

// attentionTerms counts both products, as if no key were hidden.
func attentionTerms(op *Op) float64 {
	return float64(op.In[0].Len()+op.Out[0].Len()) * float64(op.In[1].Dim(-2))
}

func (Custom) Name() string     { return "custom" }
func (c Custom) Traits() Traits { return Traits{KeepsOutput: !c.Overwrites, Aligned: true} }

func (SoftmaxGradient) Name() string   { return "softmax_gradient" }
func (SoftmaxGradient) Traits() Traits { return Traits{Decomposes: true} }

func (NormGradient) Name() string   { return "norm_gradient" }
func (NormGradient) Traits() Traits { return Traits{Decomposes: true} }

func (AttentionGradient) Name() string   { return "attention_gradient" }
func (AttentionGradient) Traits() Traits { return Traits{Decomposes: true} }
