// Package qgemm multiplies by quantised weights on the CPU, with integer dot products.
//
// The weights lie in [quant.Panels], where each of a vector's eight lanes belongs to one
// row. The other factor is first quantised to bytes, with a scale for every 32. A kernel
// unpacks 32 columns of a panel into registers, and runs every row of the other factor
// past them. So one kernel serves one row and many, and no sum crosses lanes.
package qgemm
