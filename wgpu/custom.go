package wgpu

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/wgpu/internal/driver"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// A customKey is the plan.Shader.Key of a user's shader, which names its own
// entry point and declares its own uniform.
type customKey struct {
	source, entry string
}

// invocationWork is a guess at the work in one invocation of a user's shader.
// It decides only how many of them share a batch.
const invocationWork = 64

func (d *device) prepareCustom(ctx context.Context, op *ir.Op, c ir.Custom) (backend.Kernel, error) {
	dispatch, err := lowerCustom(op, c, &d.caps)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", backend.ErrUnsupported, err)
	}
	k, err := d.build(ctx, &plan.Plan{Dispatches: []plan.Dispatch{dispatch}})
	if rejection, ok := errors.AsType[*driver.Rejection](err); ok {
		return nil, &ir.CompileError{Log: rejection.Message}
	}
	return k, err
}

func lowerCustom(op *ir.Op, c ir.Custom, caps *plan.Caps) (plan.Dispatch, error) {
	switch {
	case c.SharedBytes > caps.MaxSharedMemory: // wgpu-native would pass it on unchecked
		return plan.Dispatch{}, fmt.Errorf("%d bytes of workgroup memory, where the limit is %d", c.SharedBytes, caps.MaxSharedMemory)
	case c.Invocations > caps.MaxInvocations:
		return plan.Dispatch{}, fmt.Errorf("%d invocations in a workgroup, where the limit is %d", c.Invocations, caps.MaxInvocations)
	case slices.Max(c.Workgroups[:]) > caps.MaxWorkgroups:
		return plan.Dispatch{}, fmt.Errorf("%v workgroups, where the limit is %d an axis", c.Workgroups, caps.MaxWorkgroups)
	}
	source := func() (string, error) { return adaptDirectives(c.Source, caps), nil }
	d := plan.Dispatch{Shader: plan.Shader{Name: c.Label, Key: customKey{c.Source, c.Entry}, Source: source}}
	work := float64(invocationWork * c.Invocations)
	for axis, n := range c.Workgroups {
		d.Groups[axis] = uint32(n)
		work *= float64(n)
	}
	d.Work = int64(min(cmp.Or(float64(c.Work), work), float64(caps.MaxWork)))
	for word := range slices.Chunk([]byte(c.Uniform), 4) {
		d.Params = append(d.Params, binary.LittleEndian.Uint32(word))
	}
	for i, o := range slices.Concat(op.In, op.Out) {
		lo, hi := o.Bytes()
		d.Bindings = append(d.Bindings, plan.Binding{Buffer: i, Offset: lo, Size: intmath.RoundUp(hi-lo, 4), Writable: i >= len(op.In)})
	}
	return d, nil
}

// adaptDirectives lets one source run everywhere: browsers need subgroups to be
// enabled, and wgpu-native has them but rejects the directive.
func adaptDirectives(source string, caps *plan.Caps) string {
	const directive = "enable subgroups;"
	if caps.Browser || !caps.Subgroups {
		return source
	}
	return strings.ReplaceAll(source, directive, strings.Repeat(" ", len(directive)))
}
