// Package fxc finds in a shader what would trouble FXC, the old compiler of
// Direct3D 12. FXC cannot run in CI, so tests and the shader report hold shaders
// to rules that were measured on it by hand. See docs/shader-report.md.
package fxc

import (
	"fmt"
	"math"
	"strings"

	"github.com/gogpu/naga/ir"
)

// CheckResults fails if a function returns an array that is not inside a struct.
// naga 0.19 drops the array from such a function's type in HLSL, which no
// compiler then accepts.
func CheckResults(m *ir.Module) error {
	var names []string
	for _, f := range m.Functions {
		if f.Result == nil {
			continue
		}
		if _, bare := m.Types[f.Result.Type].Inner.(ir.ArrayType); bare {
			names = append(names, f.Name)
		}
	}
	if len(names) > 0 {
		return fmt.Errorf("a bare array is returned by %s", strings.Join(names, ", "))
	}
	return nil
}

// naga 0.19 zeroes each workgroup variable in one statement, and the time that
// FXC takes over that grows with the square of the variable's size.
const (
	oneSecondBytes = 1024 // of a variable that takes about a second
	maxSeconds     = 1.5  // half of what a whole shader may take
)

// CheckWorkgroupMemory fails if FXC would be slow to compile the zeroing of the
// shader's workgroup variables.
func CheckWorkgroupMemory(m *ir.Module) error {
	var seconds float64
	var sizes []string
	for _, v := range m.GlobalVariables {
		if v.Space == ir.SpaceWorkGroup {
			size := ir.TypeSize(m, v.Type)
			seconds += math.Pow(float64(size)/oneSecondBytes, 2)
			sizes = append(sizes, fmt.Sprintf("%s has %d bytes", v.Name, size))
		}
	}
	if seconds > maxSeconds {
		return fmt.Errorf("the workgroup variables are too large for FXC: %s", strings.Join(sizes, ", "))
	}
	return nil
}
