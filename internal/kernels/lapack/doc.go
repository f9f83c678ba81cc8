// Package lapack holds the CPU kernels of package linalg: the dense factorisations that
// LAPACK is known for, written over Weft's GEMM.
//
// A large matrix is cut into blocks, so that nearly all the arithmetic is in products,
// which use every thread. The matrices of a large batch take a thread each. Either way,
// the result does not depend on how many threads there are.
//
// No routine reports a bad matrix. It leaves a zero or a NaN in its result, where package
// linalg looks for one on any device. Every loop is bounded, whatever the values.
package lapack
