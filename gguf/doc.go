// Package gguf reads and writes GGUF, the format in which llama.cpp keeps a
// model's weights, settings and vocabulary.
//
// [Open] reads a file's header, and those of the other parts of a split file.
// Tensors are then loaded one at a time, by name, and stream to the device. It
// reads versions 2 and 3, little-endian. [Save] writes version 3.
//
// Floats and integers load as tensors, and the formats of [ops.BlockFormat] as
// [ops.Quantized] matrices. Any other type, such as IQ4_XS, is refused by name,
// but does not block the rest of the file.
//
// GGUF lists a tensor's axes innermost first. This package lists them outermost
// first, as the rest of Weft does, so a layer's weights are [outputs, inputs].
//
// A header cannot make the package allocate for data that is not there. It may
// take up to 100 MB, and have 65,536 keys and 1,048,576 tensors. The error for
// a truncated file matches [io.ErrUnexpectedEOF].
package gguf
