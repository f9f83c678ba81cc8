package shared

import (
	"fmt"
	"slices"
)

// A dxcVersion is the major, minor and release numbers of a dxcompiler.dll.
type dxcVersion [3]uint16

// oldestDXC is the first release that signs its own output, and the oldest that
// wgpu 27 supports. Direct3D refuses shaders that are not signed.
var oldestDXC = dxcVersion{1, 8, 2502}

func (v dxcVersion) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// chooseDXC returns the first of some copies of dxcompiler.dll that is new
// enough, or "", and a notice for each that it passed over.
func chooseDXC(paths []string, versionOf func(path string) (dxcVersion, error)) (chosen string, notices []string) {
	for _, path := range paths {
		version, err := versionOf(path)
		if err == nil && slices.Compare(version[:], oldestDXC[:]) < 0 {
			err = fmt.Errorf("it is DXC %v, and wgpu-native needs %v or later", version, oldestDXC)
		}
		if err == nil {
			return path, notices
		}
		notices = append(notices, fmt.Sprintf("Passed over %s: %v", path, err))
	}
	return "", notices
}
