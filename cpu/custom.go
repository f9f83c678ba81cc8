package cpu

import (
	"bytes"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/internal/core/ir"
)

// planCustom runs the Go twin of a user's shader.
func planCustom(k *kernel) {
	kind, _ := k.op.Kind.(ir.Custom)
	twin, _ := kind.Twin.(ir.Twin)
	k.name = kind.Label
	k.phases = append(k.phases, func(l *launch) error {
		err := runTwin(l, twin)
		if err != nil && l.ctx.Err() != nil {
			return backend.NotStarted{Err: l.ctx.Err()} // only copies were written
		}
		return err
	})
}

// runTwin gives a twin copies of its operands on the Go heap. The operands' own
// memory would let it change the tensors that share an input's block, and a slice
// that it kept would crash the process once the block was unmapped.
func runTwin(l *launch, twin ir.Twin) error {
	k, total := l.kernel, 0
	operands := make([][]byte, len(k.operands))
	for i := range operands {
		lo, hi := k.operands[i].Bytes()
		operands[i] = whole[byte](l, &k.operands[i])[lo:hi]
		total += hi - lo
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
