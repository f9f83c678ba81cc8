// Package safetensors reads and writes the safetensors format, in which most
// published models keep their weights.
//
// Every dtype of Weft is stored as it is. Of the others, I16 loads as I32, U16
// as U32, and U64 as I64 if every element fits. The rest (complex numbers, and
// floats of 4, 6 or 8 bits that Weft lacks) are refused by name, though [Stat]
// lists them and [Options.Select] can leave them out. The same goes for a tensor
// of more than 8 axes.
//
// A header cannot make the package allocate for data that is not there. From a
// reader that can seek, such as a file, data streams to the device. From any
// other, each tensor is first read into host memory as it arrives. A header or
// an index may take up to 100 MB. The error for a truncated file matches
// [io.ErrUnexpectedEOF].
package safetensors
