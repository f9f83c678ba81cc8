// Package vector holds vector loops for the scalar functions and casts of
// package ir, and a sort. Package simd has the commonest functions of floats,
// which matrix products and softmax share; this one has the rest, for each dtype.
//
// There is code for AVX-512, AVX2, NEON and WebAssembly SIMD, and no portable code:
// a look-up returns nil where this program has no such loop, and package cpu then
// runs the plain-Go twin.
//
// An element's result does not depend on its position or on its neighbours.
package vector
