package plan

import (
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/onnx/internal/graph"
	"github.com/weftgpu/weft/onnx/internal/operator"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// maxVariants bounds the combinations of shapes and arrays for which a segment stays compiled.
const maxVariants = 32

// A segment compiles a step's nodes.
type segment struct {
	*step
	host   *tensor.Device
	onHost map[*graph.Node]bool

	mu       sync.Mutex
	variants *simplelru.LRU[string, *variant]
	closed   bool
}

// A variant is a segment's program for some shapes of its tensors and some values of its arrays.
type variant struct {
	program *ops.Program // from the inputs that are tensors to the outputs that are

	// arrays holds the other outputs, in their places, once the program has been traced.
	arrays atomic.Pointer[[]operator.Value]
}

func newSegment(st *step, host *tensor.Device, onHost map[*graph.Node]bool) *segment {
	variants, _ := simplelru.NewLRU(maxVariants, func(_ string, v *variant) { v.program.Close() }) // the size is valid
	return &segment{step: st, host: host, onHost: onHost, variants: variants}
}

func (g *segment) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.variants.Purge()
	g.closed = true
}

func (g *segment) run(s *ops.Scope, inputs []operator.Value) ([]operator.Value, error) {
	arrays, tensors := separate(inputs)
	v := g.variant(keyOf(inputs), arrays)
	results := v.program.Run(s, tensors...)
	for _, t := range results {
		if t.Device() == nil {
			return nil, t.Err()
		}
	}
	if err := operator.Context(s).Err(); err != nil {
		return nil, err
	}
	return combine(*v.arrays.Load(), results), nil
}

func (g *segment) variant(key string, arrays []operator.Value) *variant {
	g.mu.Lock()
	defer g.mu.Unlock()
	if v, ok := g.variants.Get(key); ok {
		return v
	}
	v := &variant{}
	v.program = ops.Compile(func(s *ops.Scope, tensors ...*tensor.Tensor) []*tensor.Tensor {
		outputs, err := g.interpret(s, combine(arrays, tensors))
		if err != nil {
			return []*tensor.Tensor{(*tensor.Tensor)(engine.Failed(err))}
		}
		arrays, results := separate(outputs)
		v.arrays.Store(&arrays)
		return results
	})
	if g.closed {
		v.program.Close()
	}
	g.variants.Add(key, v)
	return v
}

// interpret runs the nodes one by one.
func (g *segment) interpret(s *ops.Scope, inputs []operator.Value) ([]operator.Value, error) {
	host := ops.NewScope(operator.Context(s), g.host)
	defer host.Close()
	b := bindings{}
	b.set(g.inputs, inputs)
	for _, n := range g.nodes {
		var outputs []operator.Value
		var err error
		if in := b.get(n.In); g.onHost[n] && operator.AreArrays(in) {
			outputs, err = n.Kernel.RunOnHost(host, in)
		} else {
			outputs, err = n.Kernel.Run(s, in, nil)
		}
		if err != nil {
			return nil, err
		}
		b.set(n.Out, outputs)
	}
	return b.get(g.outputs), nil
}

// placeholder marks the place of a tensor in a list of arrays.
var placeholder = operator.Value{Tensor: new(tensor.Tensor)}

// separate takes the tensors out of a list of values. combine puts them back.
func separate(values []operator.Value) (arrays []operator.Value, tensors []*tensor.Tensor) {
	arrays = slices.Clone(values)
	for i, v := range values {
		if v.Tensor != nil {
			arrays[i], tensors = placeholder, append(tensors, v.Tensor)
		}
	}
	return arrays, tensors
}

func combine(arrays []operator.Value, tensors []*tensor.Tensor) []operator.Value {
	values := slices.Clone(arrays)
	for i, v := range values {
		if v == placeholder {
			values[i].Tensor, tensors = tensors[0], tensors[1:]
		}
	}
	return values
}

// keyOf returns all that a trace can know of some inputs.
func keyOf(inputs []operator.Value) string {
	var key []byte
	for _, v := range inputs {
		shape := v.Shape()
		key = append(key, byte(v.DType()), byte(len(shape)))
		for _, size := range shape {
			key = binary.AppendUvarint(key, uint64(size))
		}
		if v.Array != nil {
			key = append(append(key, 1), v.Array.Data...)
		} else {
			key = append(key, 0)
		}
	}
	return string(key)
}
