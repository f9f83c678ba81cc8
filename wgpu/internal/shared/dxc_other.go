//go:build (linux || darwin) && (amd64 || arm64)

package shared

// findDXC finds nothing, since only Windows has Direct3D.
func findDXC(string) (path string, notices []string) { return "", nil }
