package ir

// A Visitor has a method for each kind. Backends choose kernels through one,
// and not with a type switch, for the linker's sake: it keeps a method only if
// the program can make an op of that kind. A wasm program that only multiplies
// so ships no code for convolution, sorting or attention.
type Visitor interface {
	Map(Map)
	Reduce(Reduce)
	Scan(Scan)
	Sort(Sort)
	Gemm(Gemm)
	MatVecs(MatVecs)
	Conv(Conv)
	Pool(Pool)
	Gather(Gather)
	Scatter(Scatter)
	Softmax(Softmax)
	Norm(Norm)
	Attention(Attention)
	Custom(Custom)
}

func (Map) Name() string      { return "map" }
func (k Map) Visit(v Visitor) { v.Map(k) }

func (Reduce) Name() string      { return "reduce" }
func (k Reduce) Visit(v Visitor) { v.Reduce(k) }

func (Scan) Name() string      { return "scan" }
func (k Scan) Visit(v Visitor) { v.Scan(k) }

func (Sort) Name() string      { return "sort" }
func (k Sort) Visit(v Visitor) { v.Sort(k) }

func (Gemm) Name() string      { return "gemm" }
func (k Gemm) Visit(v Visitor) { v.Gemm(k) }

func (MatVecs) Name() string      { return "matvecs" }
func (k MatVecs) Visit(v Visitor) { v.MatVecs(k) }

func (Conv) Name() string      { return "conv" }
func (k Conv) Visit(v Visitor) { v.Conv(k) }

func (Pool) Name() string      { return "pool" }
func (k Pool) Visit(v Visitor) { v.Pool(k) }

func (Gather) Name() string      { return "gather" }
func (k Gather) Visit(v Visitor) { v.Gather(k) }

func (Scatter) Name() string      { return "scatter" }
func (k Scatter) Visit(v Visitor) { v.Scatter(k) }

func (Softmax) Name() string      { return "softmax" }
func (k Softmax) Visit(v Visitor) { v.Softmax(k) }

func (Norm) Name() string      { return "norm" }
func (k Norm) Visit(v Visitor) { v.Norm(k) }

func (Attention) Name() string      { return "attention" }
func (k Attention) Visit(v Visitor) { v.Attention(k) }

func (Custom) Name() string      { return "custom" }
func (k Custom) Visit(v Visitor) { v.Custom(k) }
