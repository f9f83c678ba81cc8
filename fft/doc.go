// Package fft computes discrete Fourier transforms, as numpy.fft does.
//
// A complex number is a last axis of 2, its real part and then its imaginary part, as in
// ONNX. The axes that a transform is given do not count that one: axis −1 of a complex
// tensor [4, 256, 2] is the 256. [Mul] multiplies such tensors.
//
//	spectrum := fft.Real(s, x)            // [..., n] to [..., n/2+1, 2]
//	magnitudes := s.Norm(spectrum, -1)
//	again := fft.InverseReal(s, spectrum) // [..., n], if n is even
//
// Any length takes time in proportion to n·log n, though those with only small prime
// factors are several times faster: see [FastLength]. A transform keeps its operand's float
// dtype, and computes the narrow ones in F32.
//
// The functions are ops like the methods of [ops.Scope]. They run on the scope's device and
// never wait for it, work inside [ops.Compile], have gradients of every order, and report
// errors through their results.
package fft
