package shaders

import "embed"

// FS holds the templates: a kernel in each top-level file, and under lib the
// functions that kernels share. Their names and contents may change in any release.
//
//go:embed *.wgsl lib/*.wgsl
var FS embed.FS
