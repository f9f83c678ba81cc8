package cpu

import (
	"bytes"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/internal/kernels/parallel"
)

// planCustom runs the Go twin of a shader.
func planCustom(k *kernel) {
	kind, _ := k.op.Kind.(ir.Custom)
	k.name = kind.Label
	if routine, ok := kind.Twin.(parallel.Routine); ok {
		k.phases = append(k.phases, func(l *launch) error { return routine.Run(l.ctx, l.device.pool, k.op, operandBytes(l)) })
		return
	}
	twin, _ := kind.Twin.(ir.Twin)
	k.phases = append(k.phases, func(l *launch) error {
		err := runTwin(l, twin)
		if err != nil && l.ctx.Err() != nil {
			return backend.NotStarted{Err: l.ctx.Err()} // only copies were written
		}
		return err
	})
}

// operandBytes returns the memory that each of a launch's operands reaches.
func operandBytes(l *launch) [][]byte {
	operands := make([][]byte, len(l.kernel.operands))
	for i := range operands {
		o := &l.kernel.operands[i]
		lo, hi := o.Bytes()
		operands[i] = whole[byte](l, o)[lo:hi]
	}
	return operands
}

// runTwin gives a user's twin copies of its operands on the Go heap. The operands' own
// memory would let it change the tensors that share an input's block, and a slice
// that it kept would crash the process once the block was unmapped.
func runTwin(l *launch, twin ir.Twin) error {
	k, operands, total := l.kernel, operandBytes(l), 0
	for _, o := range operands {
		total += len(o)
	}
	if err := admit(total); err != nil {
		return err
	}
	defer held.Add(-int64(total))
	copies := make([][]byte, len(operands))
	for i, o := range operands {
		copies[i] = alignedBytes(intmath.RoundUp(len(o), 4))
		l.device.move(copies[i][:len(o)], o)
	}

	if err := twin.Run(l.ctx, k.op, copies); err != nil {
		return err
	}
	for i := range k.op.In {
		if !bytes.HasPrefix(copies[i], operands[i]) {
			return twin.WroteInput(i)
		}
	}
	for i := len(k.op.In); i < len(operands); i++ {
		l.device.move(operands[i], copies[i][:len(operands[i])])
	}
	return nil
}
