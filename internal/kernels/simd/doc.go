// Package simd holds the CPU's vector kernels: AVX-512 or AVX2 on amd64, NEON on
// arm64, WebAssembly SIMD in browsers, and a portable twin of each for anywhere
// else and under the noasm build tag. The choice is made once, at start-up.
//
// The length of dst, or of the first argument where there is none, says how
// many elements a function works on. The other slices must be at least that
// long, and nothing outside them is read or written. A source may be dst itself,
// but must not overlap it otherwise. An element's result does not depend on its
// position in the slice.
//
// Arithmetic and square roots are correctly rounded; a product followed by a
// sum may be rounded once or twice. The other functions state a bound in ulps,
// units in the last place of the exact result. NaN, infinities and signed zeros
// behave as in package math.
package simd
