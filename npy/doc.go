// Package npy reads and writes NumPy's .npy files and .npz archives.
//
// It reads format versions 1 to 3, in either byte order and in C or Fortran
// order. Types that Weft lacks change only where no value does: int16 loads as
// I32, uint16 as U32, and uint64 as I64 if every element fits. Likewise BF16
// and the 8-bit floats, which NumPy lacks, are saved as float32. Complex,
// text, date, structured and object arrays are refused; nothing is unpickled.
// [LoadArchiveWith] can leave those out of an archive.
//
// A header cannot make the package allocate for data that is not there. From a
// reader that can seek, such as a file, data streams to the device. From any
// other, and from a compressed archive, each array is first read into host
// memory as it arrives. A header may take up to 1 MiB, and an array up to 8
// axes. The error for a truncated file matches [io.ErrUnexpectedEOF].
package npy
