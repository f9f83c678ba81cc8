package onnx

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/onnx/internal/graph"
	"github.com/weftgpu/weft/onnx/internal/operator"
	"github.com/weftgpu/weft/onnx/internal/plan"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Run returns the model's outputs for some inputs, both by name. The inputs lie on the model's
// device, and have the dtypes and shapes that [Info] gives. The outputs are new tensors of s.
//
// Like an op, Run may return before the device has finished, and an index that is out of
// range may be reported only when an output is read. It waits for the device where a
// shape or a branch depends on data. It stops once the context of s has ended.
func (m *Model) Run(s *ops.Scope, inputs map[string]*tensor.Tensor) (map[string]*tensor.Tensor, error) {
	values, err := m.checkArguments(s, inputs)
	if err != nil {
		return nil, inFunction("Run", "", err)
	}
	child := s.Child()
	defer child.Close()
	if values, err = m.plan.Run(child, values, nil); err != nil {
		return nil, inFunction("Run", "", m.explain(err))
	}
	outputs := make(map[string]*tensor.Tensor, len(values))
	for i, v := range values {
		declared := m.info.Outputs[i]
		if v.IsZero() && declared.Optional {
			continue
		}
		if v.IsZero() || v.Sequence != nil {
			return nil, fmt.Errorf("onnx.Run: output %q is not a tensor", declared.Name)
		}
		t := child.Keep(child.Contiguous(v.ToDevice(child).Tensor)) // which aliases no input or weight
		if t.Device() == nil {
			return nil, inFunction("Run", "", m.explain(t.Err()))
		}
		outputs[declared.Name] = t
	}
	return outputs, nil
}

var errClosed = engine.Errorf(tensor.ErrClosed, "the model is closed")

// explain returns the reason for a failure, which may be that the model was closed meanwhile.
func (m *Model) explain(err error) error {
	if m.closed.Load() {
		return errClosed
	}
	return err
}

// checkArguments checks a run's arguments, and returns its inputs in the graph's order.
func (m *Model) checkArguments(s *ops.Scope, inputs map[string]*tensor.Tensor) ([]operator.Value, error) {
	switch {
	case m == nil || m.plan == nil:
		return nil, engine.Errorf(tensor.ErrArgument, "the model is nil, or was not loaded")
	case m.closed.Load():
		return nil, errClosed
	case s == nil || s.Device() == nil:
		return nil, engine.Errorf(tensor.ErrArgument, "the scope is nil")
	case s.Device() != m.weights.Device():
		return nil, engine.Errorf(tensor.ErrWrongDevice, "the scope is not on the model's device")
	}
	var faults []error
	values, unknown := make([]operator.Value, len(m.info.Inputs)), maps.Clone(inputs)
	for i, declared := range m.info.Inputs {
		values[i].Tensor = inputs[declared.Name]
		faults = append(faults, declared.check(values[i].Tensor, s.Device()))
		delete(unknown, declared.Name)
	}
	if len(unknown) > 0 {
		names := make([]string, len(m.info.Inputs))
		for i, declared := range m.info.Inputs {
			names[i] = declared.String()
		}
		return nil, engine.Errorf(tensor.ErrArgument, "the model has no input %q: it takes %s",
			slices.Min(slices.Collect(maps.Keys(unknown))), strings.Join(names, ", "))
	}
	return values, errors.Join(faults...)
}

// check returns why t cannot be the input v, if that is so.
func (v Value) check(t *tensor.Tensor, dev *tensor.Device) error {
	mismatch := func(cause error) error {
		return engine.Errorf(cause, "input %q must be %s, not %v%v", v.Name, v.signature(), t.DType(), t.Shape())
	}
	switch {
	case t == nil && v.Optional:
		return nil
	case t == nil:
		return engine.Errorf(tensor.ErrArgument, "input %q is missing, and must be %s", v.Name, v.signature())
	case t.Err() != nil:
		return fmt.Errorf("input %q: %w", v.Name, t.Err())
	case t.Device() != dev:
		return engine.Errorf(tensor.ErrWrongDevice, "input %q is not on the model's device", v.Name)
	case v.DType != 0 && t.DType() != v.DType:
		return mismatch(tensor.ErrDType)
	case v.Shape != nil && !slices.EqualFunc(v.Shape, t.Shape(), func(d Dim, size int) bool { return d.Size < 0 || d.Size == size }):
		return mismatch(tensor.ErrShape)
	}
	return nil
}

// A NodeTime is how long one node took.
type NodeTime struct {
	Name     string // the node's, or else that of its first output
	Operator string // which begins with "Fused" if the node stands for several of the file's
	Time     time.Duration
}

// Profile times the nodes of one run, in their order. It leaves out those that were folded at
// load, and counts a subgraph as part of its node. Each node is compiled and awaited alone,
// after one run that is not timed, so the times add up to more than that of [Model.Run].
func (m *Model) Profile(s *ops.Scope, inputs map[string]*tensor.Tensor) ([]NodeTime, error) {
	values, err := m.checkArguments(s, inputs)
	if err != nil {
		return nil, inFunction("Profile", "", err)
	}
	p := plan.NewPerNode(m.graph, m.host)
	defer p.Close()
	var times []NodeTime
	for range 2 {
		if times, err = timeNodes(s, p, values); err != nil {
			return nil, inFunction("Profile", "", m.explain(err))
		}
	}
	return times, nil
}

func timeNodes(parent *ops.Scope, p *plan.Plan, inputs []operator.Value) (times []NodeTime, err error) {
	s := parent.Child()
	defer s.Close()
	start := time.Now()
	outputs, err := p.Run(s, inputs, func(nodes []*graph.Node) error {
		err := s.Device().Sync(operator.Context(s))
		times, start = append(times, NodeTime{nodes[0].Name, nodes[0].Operator, time.Since(start)}), time.Now()
		return err
	})
	for _, v := range outputs {
		if v.Tensor != nil && err == nil {
			err = v.Tensor.Err() // a late one, which Sync has settled
		}
	}
	return times, err
}
