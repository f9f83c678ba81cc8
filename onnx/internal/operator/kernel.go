package operator

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/onnx/internal/wire"
	"github.com/weftgpu/weft/ops"
)

// Traits are what the planner and [Kernel.Run] need to know of an operator.
type Traits uint16

const (
	// Eager operators run outside Compile: they wait for the device, draw random
	// numbers, run subgraphs, or handle sequences and optionals.
	Eager Traits = 1 << iota

	// ShapeOnly operators read no elements of their input, and give arrays.
	ShapeOnly

	// Cheap operators take time in proportion to their result, which is no larger than the
	// product of their inputs' sizes. They are worth folding when their inputs are known.
	Cheap

	// NoBroadcast marks the Cheap operators whose results are no larger than their inputs together.
	NoBroadcast

	// Random operators give other results at each run.
	Random

	// widens makes an operator of several steps see narrow floats as f32, and so round once.
	widens

	// needsInt64 marks an operator that computes with int64 inputs, and whose results fit int32
	// if those do. mayOverflow marks one whose results might not. See int64.go.
	needsInt64
	mayOverflow
)

// Has reports whether t includes any of the others.
func (t Traits) Has(others Traits) bool { return t&others != 0 }

// A Kernel is an operator with its attributes.
type Kernel struct {
	Label   string // names the node in errors
	Traits  Traits
	Host    []int // the inputs whose elements decide shapes, and so must be known to the host
	Outputs int

	Graphs   []*wire.Graph // the bodies of control flow
	Constant *wire.Tensor  // the result of a Constant, which is never run
	Packer   *Packer       // set if constant weights are better kept in another form

	function function
}

// A function runs an operator, and returns its first output. It gives other outputs, or one
// that is not a tensor, to the call.
type function func(c *call) *Tensor

// A Body runs one of [Kernel.Graphs]. Its results belong to the scope.
type Body func(s *ops.Scope, inputs []Value) ([]Value, error)

// Run returns the node's outputs, which belong to s.
func (k *Kernel) Run(s *ops.Scope, inputs []Value, bodies []Body) ([]Value, error) {
	if k.Traits.Has(Eager) {
		return k.runEagerly(s, inputs, bodies)
	}
	var operands []*engine.Tensor
	for _, v := range inputs {
		if v.Tensor != nil {
			operands = append(operands, (*engine.Tensor)(v.Tensor))
		}
	}
	// As an op of the engine, the node has its temporaries released, and its errors bear its name.
	var outputs []Value
	results := core(s).Begin(k.Label, operands...).Results(k.Outputs, func(results []*engine.Tensor) (err error) {
		outputs, err = k.evaluate(s, inputs, nil)
		for i, v := range outputs {
			if results[i] = (*engine.Tensor)(v.Tensor); v.Tensor == nil {
				results[i] = core(s).Device().Scalar(0) // a stand-in, since every result must be a tensor
			}
		}
		return err
	})
	for i, t := range results {
		if t.Device() == nil {
			return nil, t.Err()
		}
		if outputs[i].Tensor != nil {
			outputs[i].Tensor = (*Tensor)(t)
		}
	}
	return outputs, nil
}

// AreArrays reports whether the host knows all of some inputs.
func AreArrays(inputs []Value) bool {
	return !slices.ContainsFunc(inputs, func(v Value) bool { return v.Array == nil && !v.IsZero() })
}

// RunOnHost is Run from arrays to arrays, by way of a scope on the CPU.
func (k *Kernel) RunOnHost(host *ops.Scope, inputs []Value) ([]Value, error) {
	s := host.Child()
	defer s.Close()
	outputs, err := k.Run(s, inputs, nil)
	for i := 0; i < len(outputs) && err == nil; i++ {
		outputs[i], err = outputs[i].ToHost(Context(s))
	}
	return outputs, err
}

func (k *Kernel) runEagerly(s *ops.Scope, inputs []Value, bodies []Body) ([]Value, error) {
	child := s.Child()
	defer child.Close()
	outputs, err := k.evaluate(child, inputs, bodies)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.Label, err)
	}
	return mapped(outputs, func(v Value) Value { return v.RetainIn(s) }), nil
}

// evaluate calls the kernel's function, and turns a [failure] back into an error.
func (k *Kernel) evaluate(s *ops.Scope, inputs []Value, bodies []Body) (outputs []Value, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		case runtime.Error: // a model's shapes are outside input, which must not end the program
			err = fmt.Errorf("internal error: %w", cause)
		default:
			panic(cause)
		}
	}()
	c := &call{Scope: s, kernel: k, inputs: inputs, bodies: bodies}
	if k.Traits.Has(needsInt64|mayOverflow) && c.lacksInt64() {
		return c.runInInt32(), nil
	}
	return c.run(), nil
}
