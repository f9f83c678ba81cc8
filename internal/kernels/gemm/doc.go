// Package gemm multiplies matrices on the CPU.
//
// One kernel does most of the work. It multiplies a strip of up to 6 rows of A,
// which stays in L1, by a block of B, which stays in L2, and walks along the rows
// of C. It wants no special format, only rows whose elements are adjacent. So
// packing is just copying a block into such rows, which is skipped where the
// operand will do as it lies, and is also where other strides and narrow dtypes
// come in. Products with a vector have two kernels of their own, one for each way
// that the matrix can lie, and convolutions have [Indirect].
//
// A product is cut into tasks that share nothing: each has a block of C and packs
// what it needs. Threads therefore never wait for each other, and the order of
// summation, and so the result, does not depend on how many there are.
package gemm
