package nn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// An assignment is a value for one of a model's tensors.
type assignment struct {
	name     string
	to, from *tensor.Tensor
}

// check reports a value that has failed, and a tensor that cannot be written on dev. A
// tensor whose contents have failed can be, and that is how a run recovers from a bad step.
func (a assignment) check(dev *tensor.Device) error {
	switch {
	case a.from.Err() != nil:
		return fmt.Errorf("%s: %w", a.name, a.from.Err())
	case a.to.Device() != dev || a.from.Device() != dev:
		return engine.Errorf(tensor.ErrWrongDevice, "%s or its value is on another device than the model's first tensor", a.name)
	case a.to.Err() == tensor.ErrReleased: //nolint:errorlint // a wrapped one is a failure of the contents
		return engine.Errorf(tensor.ErrReleased, "the model's %s was released, or its scope was closed", a.name)
	}
	return nil
}

// match finds the values of each weight that has any. A tied one can have several.
func match(weights []weight, values map[string]*tensor.Tensor, opts LoadOptions) (matched [][]assignment, err error) {
	var missing, misshapen, mistyped []string
	unused := maps.Clone(values)
	for _, w := range weights {
		var given []assignment
		for _, m := range w {
			value, found := values[m.Name]
			if delete(unused, m.Name); !found {
				continue
			}
			a := assignment{m.Name, m.Value, value}
			if err := a.check(weights[0][0].Value.Device()); err != nil {
				return nil, err
			}
			if !slices.Equal(value.Shape(), m.Value.Shape()) {
				misshapen = append(misshapen, fmt.Sprintf("%s is %v, not %v", m.Name, value.Shape(), m.Value.Shape()))
			} else if value.DType().IsFloat() != m.Value.DType().IsFloat() {
				mistyped = append(mistyped, fmt.Sprintf("%s is %v, not %v", m.Name, value.DType(), m.Value.DType()))
			}
			given = append(given, a)
		}
		if len(given) > 0 {
			matched = append(matched, given)
		} else if !opts.AllowMissing {
			missing = append(missing, w[0].Name)
		}
	}
	if opts.AllowUnused {
		unused = nil
	}
	err = errors.Join(
		listed(tensor.ErrArgument, "missing", missing), listed(tensor.ErrShape, "of the wrong shape", misshapen),
		listed(tensor.ErrDType, "of the wrong dtype", mistyped), listed(tensor.ErrArgument, "not in the model", slices.Sorted(maps.Keys(unused))))
	if err == nil && len(matched) == 0 {
		err = argumentError("none of the model's tensors, such as %s, has a value", weights[0][0].Name)
	}
	return matched, err
}

// convert returns one assignment for each weight, with a value in s of the weight's dtype.
func convert(ctx context.Context, s *ops.Scope, matched [][]assignment) (writes []assignment, err error) {
	var overflowing, conflicting []string
	for _, given := range matched {
		for i, a := range given {
			given[i].from = s.Cast(a.from, a.to.DType())
			if kept, err := keepsIntegers(ctx, a.from, given[i].from); err != nil {
				return nil, fmt.Errorf("%s: %w", a.name, err)
			} else if !kept {
				overflowing = append(overflowing, fmt.Sprintf("%s is %v, and does not fit %v", a.name, a.from.DType(), a.to.DType()))
			}
		}
		for _, a := range given[1:] {
			if same, err := agree(ctx, s, given[0], a); err != nil {
				return nil, fmt.Errorf("%s: %w", a.name, err)
			} else if !same {
				conflicting = append(conflicting, given[0].name+" and "+a.name)
			}
		}
		writes = append(writes, given[0])
	}
	if err := errors.Join(
		s.Err(),
		listed(tensor.ErrDType, "out of range", overflowing),
		listed(tensor.ErrArgument, "that are tied in the model, but have different values", conflicting)); err != nil {
		return nil, err
	}
	// A value that was still being computed may yet fail, and would then fail its weight.
	if err := s.Device().Sync(ctx); err != nil {
		return nil, err
	}
	for _, a := range writes {
		if err := a.check(s.Device()); err != nil {
			return nil, err
		}
	}
	return writes, nil
}

// keepsIntegers reports whether a cast left each integer as it was. Floats may be rounded.
func keepsIntegers(ctx context.Context, before, after *tensor.Tensor) (bool, error) {
	if before.DType().IsFloat() || before.DType() == after.DType() {
		return true, nil
	}
	want, err := tensor.ReadAs[float64](ctx, before)
	if err != nil {
		return false, err
	}
	got, err := tensor.ReadAs[float64](ctx, after)
	return slices.Equal(got, want), err
}

// agree reports whether two assignments to one tied weight would give it the same elements.
// Their views may differ, as when one is transposed, so it tries the first on a stand-in.
func agree(ctx context.Context, outer *ops.Scope, a, b assignment) (bool, error) {
	s := outer.Child()
	defer s.Close()
	standIn := s.Zeros(a.to.DType(), core(a.to).Whole().Layout().Len())
	viewLike := func(t *tensor.Tensor) *tensor.Tensor { return (*tensor.Tensor)(core(standIn).As(*core(t).Layout())) }
	if err := s.Assign(viewLike(a.to), a.from); err != nil {
		return false, err
	}
	x, y := viewLike(b.to), b.from
	same := s.Equal(x, y)
	if x.DType().IsFloat() {
		same = s.Or(same, s.And(s.IsNaN(x), s.IsNaN(y)))
	}
	return tensor.Item[bool](ctx, s.All(same))
}

// listed returns the error for some tensors that have one fault, or nil if there are none.
func listed(cause error, fault string, tensors []string) error {
	const most = 8
	if len(tensors) == 0 {
		return nil
	}
	if more := len(tensors) - most; more > 0 {
		tensors = append(tensors[:most], fmt.Sprintf("and %d more", more))
	}
	return engine.Errorf(cause, "tensors %s: %s", fault, strings.Join(tensors, "; "))
}
