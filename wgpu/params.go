package wgpu

import (
	"encoding/binary"
	"strings"

	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/wgpu/internal/driver"
)

const (
	// maxParams is the size of the uniform binding, which bounds a shader's Params.
	maxParams = 4 << 10

	// uniformBytes holds the parameters of a full batch of ordinary dispatches.
	uniformBytes = driver.MaxDispatches*256 + maxParams
)

// uniforms is the one buffer through which all dispatches get the parameters
// that do not travel as immediates, each at its own dynamic offset. It is
// rewritten before each batch, which is safe because the driver orders a write
// after the batches already submitted.
type uniforms struct {
	buffer, layout, group driver.Object
	align                 int
}

func (u *uniforms) create(gpu driver.Device, align int) (err error) {
	u.align = align
	if u.buffer, err = gpu.NewBuffer(uniformBytes+maxParams, driver.Params); err != nil { // with room to bind a receipt
		return err
	}
	if u.layout, err = gpu.NewLayout([]driver.Access{driver.Uniform}); err != nil {
		return err
	}
	u.group, err = gpu.NewBindGroup(u.layout, []driver.Range{{Buffer: u.buffer, Size: maxParams}})
	return err
}

func (u *uniforms) release() { releaseEach(u.group, u.layout, u.buffer) }

// pad extends data to where the next dispatch's parameters may start.
func (u *uniforms) pad(data []byte) []byte {
	return append(data, make([]byte, -len(data)&(u.align-1))...)
}

// packParams lays out words as a Params struct, whose vec4s make its size a
// multiple of 16.
func packParams(words []uint32) []byte {
	data := make([]byte, intmath.RoundUp(4*len(words), 16))
	for i, w := range words {
		binary.LittleEndian.PutUint32(data[4*i:], w)
	}
	return data
}

// appendParams appends the Params struct of one launch of s, given the values
// of the command's parameters.
func (s *step) appendParams(data []byte, values []uint64) []byte {
	data = append(data, s.params...)
	for _, p := range s.patches {
		p.Apply(data[len(data)-len(s.params):], values)
	}
	return data
}

// declareParams appends the variable that a plan.Shader reads but does not
// declare, and reports whether it is an immediate.
func (d *device) declareParams(source string, size int) (_ string, immediate bool) {
	switch {
	case size == 0:
		return source, false
	case size > d.info.Limits.Immediate, d.caps.Browser && paramsHoldArray(source):
		return source + "\n@group(1) @binding(0) var<uniform> params: Params;\n", false
	case d.caps.Browser:
		return source + "\nvar<immediate> params: Params;\n", true
	default:
		return source + "\nvar<push_constant> params: Params;\n", true
	}
}

// paramsHoldArray tells whether Params has an array, which WGSL does not allow
// in an immediate.
func paramsHoldArray(source string) bool {
	_, rest, _ := strings.Cut(source, "struct Params")
	fields, _, _ := strings.Cut(rest, "}")
	return strings.Contains(fields, "array")
}
