package ir

// A Visitor is a table with a method for each kind, of which [Kind.Accept] calls one.
//
// Use it in place of a type switch wherever the cases lead to much code. The
// compiler then checks that the table is whole, and the linker drops the methods
// of the kinds that a program never makes: one that does not convolve carries no
// convolution kernels, which matters when a browser has to download it. That is
// why the methods have no parameters: a kind in a signature would count as made.
type Visitor interface {
	Map()
	Reduce()
	Scan()
	Sort()
	Gemm()
	MatVecs()
	QuantizedGemm()
	Dequantize()
	Conv()
	Pool()
	Gather()
	Scatter()
	Resample()
	Fourier()
	Softmax()
	Norm()
	Attention()
	Custom()
	SoftmaxGradient()
	NormGradient()
	AttentionGradient()
}

func (Map) Accept(v Visitor)       { v.Map() }
func (Reduce) Accept(v Visitor)    { v.Reduce() }
func (Scan) Accept(v Visitor)      { v.Scan() }
func (Sort) Accept(v Visitor)      { v.Sort() }
func (Gemm) Accept(v Visitor)      { v.Gemm() }
func (MatVecs) Accept(v Visitor)   { v.MatVecs() }
func (Conv) Accept(v Visitor)      { v.Conv() }
func (Pool) Accept(v Visitor)      { v.Pool() }
func (Gather) Accept(v Visitor)    { v.Gather() }
func (Scatter) Accept(v Visitor)   { v.Scatter() }
func (Resample) Accept(v Visitor)  { v.Resample() }
func (Fourier) Accept(v Visitor)   { v.Fourier() }
func (Softmax) Accept(v Visitor)   { v.Softmax() }
func (Norm) Accept(v Visitor)      { v.Norm() }
func (Attention) Accept(v Visitor) { v.Attention() }
func (Custom) Accept(v Visitor)    { v.Custom() }

func (QuantizedGemm) Accept(v Visitor) { v.QuantizedGemm() }
func (Dequantize) Accept(v Visitor)    { v.Dequantize() }

func (SoftmaxGradient) Accept(v Visitor)   { v.SoftmaxGradient() }
func (NormGradient) Accept(v Visitor)      { v.NormGradient() }
func (AttentionGradient) Accept(v Visitor) { v.AttentionGradient() }
