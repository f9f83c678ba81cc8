// Package onnx runs ONNX models on any of Weft's devices, with no C library.
//
//	model, err := onnx.LoadPath(ctx, dev, "model.onnx", onnx.Options{})
//	...
//	defer model.Close()
//	outputs, err := model.Run(s, map[string]*tensor.Tensor{"pixels": x})
//
// It has the operators of the default domain, in opsets 7 to 29, and the functions that a
// model defines. A model that asks for anything else is refused when it is loaded, with an
// error that lists it all and matches [tensor.ErrUnsupported]. No attribute is ignored.
//
// The first run for each combination of input shapes compiles the model, so later ones are
// faster. A model stays compiled for the 32 combinations that it met last.
//
// A file's sizes are checked against its length before any memory is given to them. From a
// reader that can seek, such as a file, weights stream to the device. From any other, each
// is first read into host memory as it arrives. Graphs and functions may be nested 32 deep,
// and may come to 2²⁰ nodes. The error for a truncated file matches [io.ErrUnexpectedEOF].
//
// docs/onnx.md has the table of operators.
package onnx
