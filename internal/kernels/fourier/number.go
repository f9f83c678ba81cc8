package fourier

import "github.com/weftgpu/weft/internal/kernels/simd"

// A number is a complex number of either precision.
type number[T simd.Float] struct{ re, im T }

func (a number[T]) plus(b number[T]) number[T]  { return number[T]{a.re + b.re, a.im + b.im} }
func (a number[T]) minus(b number[T]) number[T] { return number[T]{a.re - b.re, a.im - b.im} }
func (a number[T]) scaled(by T) number[T]       { return number[T]{a.re * by, a.im * by} }
func (a number[T]) timesI() number[T]           { return number[T]{-a.im, a.re} }
func (a number[T]) conjugate() number[T]        { return number[T]{a.re, -a.im} }

func (a number[T]) times(b number[T]) number[T] {
	return number[T]{a.re*b.re - a.im*b.im, a.re*b.im + a.im*b.re}
}

// numberAt returns the number whose parts are side by side from s[i] on.
func numberAt[T simd.Float](s []T, i int) number[T] { return number[T]{s[i], s[i+1]} }

func (a number[T]) put(s []T, i int) { s[i], s[i+1] = a.re, a.im }

// laneAt returns the number whose real part is block[i].
func laneAt[T simd.Float](block []T, i int) number[T] {
	return number[T]{block[i], block[i+simd.Lanes[T]()]}
}

func (a number[T]) putLane(block []T, i int) { block[i], block[i+simd.Lanes[T]()] = a.re, a.im }

// pointSize returns how many elements a point of a block has.
func pointSize[T simd.Float]() int { return 2 * simd.Lanes[T]() }

// laneIndex returns where the k'th number lies in a block whose lanes are filled in turn.
func laneIndex[T simd.Float](k int) int { return 2*k - k%simd.Lanes[T]() }

func rounded[T simd.Float](z complex128) number[T] { return number[T]{T(real(z)), T(imag(z))} }

func appendNumber[T simd.Float](table []T, z complex128) []T {
	return append(table, T(real(z)), T(imag(z)))
}
