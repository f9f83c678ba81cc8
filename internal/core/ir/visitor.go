package ir

// A Visitor has a method for each kind. Backends choose kernels through one,
// and not with a type switch, for the linker's sake: it keeps a method only if
// the program can make an op of that kind. A wasm program that only multiplies
// so ships no code for convolution, sorting or attention.
//
// That holds only while no kind appears in the signature of any method of a type
// that is ever put in an interface, so these methods find theirs in Op.Kind.
type Visitor interface {
	Map()
	Reduce()
	Scan()
	Sort()
	Gemm()
	MatVecs()
	Conv()
	Pool()
	Gather()
	Scatter()
	Softmax()
	Norm()
	Attention()
	Custom()
}

func (Map) Name() string    { return "map" }
func (Map) Visit(v Visitor) { v.Map() }

func (Reduce) Name() string    { return "reduce" }
func (Reduce) Visit(v Visitor) { v.Reduce() }

func (Scan) Name() string    { return "scan" }
func (Scan) Visit(v Visitor) { v.Scan() }

func (Sort) Name() string    { return "sort" }
func (Sort) Visit(v Visitor) { v.Sort() }

func (Gemm) Name() string    { return "gemm" }
func (Gemm) Visit(v Visitor) { v.Gemm() }

func (MatVecs) Name() string    { return "matvecs" }
func (MatVecs) Visit(v Visitor) { v.MatVecs() }

func (Conv) Name() string    { return "conv" }
func (Conv) Visit(v Visitor) { v.Conv() }

func (Pool) Name() string    { return "pool" }
func (Pool) Visit(v Visitor) { v.Pool() }

func (Gather) Name() string    { return "gather" }
func (Gather) Visit(v Visitor) { v.Gather() }

func (Scatter) Name() string    { return "scatter" }
func (Scatter) Visit(v Visitor) { v.Scatter() }

func (Softmax) Name() string    { return "softmax" }
func (Softmax) Visit(v Visitor) { v.Softmax() }

func (Norm) Name() string    { return "norm" }
func (Norm) Visit(v Visitor) { v.Norm() }

func (Attention) Name() string    { return "attention" }
func (Attention) Visit(v Visitor) { v.Attention() }

func (Custom) Name() string    { return "custom" }
func (Custom) Visit(v Visitor) { v.Custom() }
