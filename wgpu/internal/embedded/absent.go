//go:build !(cgo && (((linux || darwin) && (amd64 || arm64)) || (windows && amd64)))

package embedded

import "github.com/weftgpu/weft/wgpu/internal/driver"

// Linked tells whether this build holds the library.
const Linked = false

// Adapters finds nothing without the library.
func Adapters(int) []driver.Adapter { return nil }
