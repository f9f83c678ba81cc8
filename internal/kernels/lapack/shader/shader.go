// Package shader holds the WebGPU kernels of package linalg, as sources for ir.Custom.
//
// Each factors a small matrix, or a narrow panel of a large one, and leaves the rest to
// GEMM. A matrix belongs to a team, which is one thread or one workgroup.
package shader

import (
	"embed"
	"errors"
	"sync"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/kernels/wgsl"
)

//go:embed *.wgsl
var templates embed.FS

// The kernels. The template of each says what its buffers and parameters are.
const (
	LU             = "lu"
	Cholesky       = "cholesky"
	QR             = "qr"
	Substitute     = "substitute"
	JacobiTwoSided = "jacobi_two_sided"
	JacobiOneSided = "jacobi_one_sided"
)

// Invocations is the size of every workgroup. With more, LU's workgroup memory would take
// Direct3D's older compiler too long.
const Invocations = 128

// A Shader is a kernel for one dtype and one kind of team.
type Shader struct {
	Kernel string
	DType  dtype.DType // F32 or F64
	Alone  bool        // whether a team is one thread, as it must be for Substitute
}

// All lists the shaders that package linalg uses.
func All() []Shader {
	var all []Shader
	for _, dt := range []dtype.DType{dtype.F32, dtype.F64} {
		all = append(all, Shader{Substitute, dt, true})
		for _, kernel := range []string{LU, Cholesky, QR, JacobiTwoSided, JacobiOneSided} {
			all = append(all, Shader{kernel, dt, true}, Shader{kernel, dt, false})
		}
	}
	return all
}

// Team returns how many threads share a matrix.
func (s Shader) Team() int {
	if s.Alone {
		return 1
	}
	return Invocations
}

var sources sync.Map // by Shader

// Source returns the WGSL, whose entry point is main. Its uniform starts with the first
// team of a dispatch and the end of its teams.
func (s Shader) Source() (string, error) {
	if source, ok := sources.Load(s); ok {
		return source.(string), nil
	}
	file := s.Kernel
	if file == JacobiTwoSided || file == JacobiOneSided {
		file = "jacobi"
	}
	kernel, kernelErr := templates.ReadFile(file + ".wgsl")
	team, teamErr := templates.ReadFile("team.wgsl")
	var vars wgsl.Vars
	vars.Set("T", s.DType.String())
	vars.Set("TEAM", s.Team())
	vars.Set("INVOCATIONS", Invocations)
	vars.Set("TWOSIDED", s.Kernel == JacobiTwoSided)
	source, err := wgsl.Expand(string(kernel)+string(team), vars)
	if err := errors.Join(kernelErr, teamErr, err); err != nil {
		return "", err
	}
	source = wgsl.NewLibrary("").Link(source)
	sources.Store(s, source)
	return source, nil
}
