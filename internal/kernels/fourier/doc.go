// Package fourier computes discrete Fourier transforms on the CPU.
//
// A vector holds the same point of several lines, so no butterfly shuffles its lanes, and
// every length is as well vectorised as a power of two. Those lines make a block, which is
// transformed in place, in the cache: by decimation in frequency, or if its length has a large
// prime factor by Bluestein's algorithm. Its results are put back in order as they are stored.
//
// A line that is too long for that, or has no others to share a
// block with, is viewed as a matrix, whose columns and then rows are the lines (Bailey's
// four-step algorithm).
//
// A real line is transformed as a complex one of half its length, whose spectrum is then
// untangled. Lines never mix, so a NaN stays in its own.
package fourier
