package shared

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/weftgpu/weft/wgpu/internal/dynlib"
)

// findDXC looks for Direct3D 12's newer shader compiler, first in wgpu-native's own folder.
func findDXC(libraryFolder string) (path string, notices []string) {
	return chooseDXC(dynlib.Find("dxcompiler", libraryFolder), fileVersion)
}

func fileVersion(path string) (dxcVersion, error) {
	var fixed *windows.VS_FIXEDFILEINFO
	size, err := windows.GetFileVersionInfoSize(path, nil)
	resource := unsafe.Pointer(unsafe.SliceData(make([]byte, size)))
	if err == nil {
		err = windows.GetFileVersionInfo(path, 0, size, resource)
	}
	if err == nil {
		err = windows.VerQueryValue(resource, `\`, unsafe.Pointer(&fixed), &size)
	}
	if err != nil {
		return dxcVersion{}, fmt.Errorf("it states no version: %w", err)
	}
	return dxcVersion{uint16(fixed.FileVersionMS >> 16), uint16(fixed.FileVersionMS), uint16(fixed.FileVersionLS >> 16)}, nil
}
