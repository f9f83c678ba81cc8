package nn

import (
	"slices"
	"strings"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A Parameter is one of a model's tensors, with its name.
type Parameter struct {
	Name  string
	Value *tensor.Tensor
}

// Params lists the parameters that are to be trained.
type Params []Parameter

// Tensors returns the parameters' values, for [ops.Scope.Grad].
func (ps Params) Tensors() []*tensor.Tensor {
	tensors := make([]*tensor.Tensor, len(ps))
	for i, p := range ps {
		tensors[i] = p.Value
	}
	return tensors
}

// Parameters lists the tensors of a model that are to be trained, in the order of its
// fields, and a tied one once. It leaves out those that a tag freezes, and those under any
// of the given names, such as "encoder" or "blocks.0.attn". A name that has no tensors is an error.
func Parameters(model any, freeze ...string) (Params, error) {
	weights, err := weightsOf(model)
	if err != nil {
		return nil, err
	}
	for _, name := range freeze {
		if !slices.ContainsFunc(weights, func(w weight) bool { return w.isUnder(name) }) {
			return nil, argumentError("cannot freeze %q: the model has no tensor by that name, or under it", name)
		}
	}
	var params Params
	for _, w := range weights {
		if w.role() == trained && !slices.ContainsFunc(freeze, w.isUnder) {
			params = append(params, w[0].Parameter)
		}
	}
	return params, nil
}

// Cast converts a model's parameters, frozen ones too, to a float dtype. The new tensors
// belong to s, and take the place of the old ones, which it leaves to their owners. Tied
// ones stay tied. The model must be a pointer. If Cast fails, it changes nothing.
func Cast(s *ops.Scope, model any, dt dtype.DType) error {
	if !dt.IsFloat() {
		return engine.Errorf(tensor.ErrDType, "parameters must be floats, not %v", dt)
	}
	weights, err := weightsOf(model)
	if err != nil {
		return err
	}
	weights = slices.DeleteFunc(weights, func(w weight) bool { return w.role() == buffer })
	work, converted := s.Child(), map[engine.StorageID]*tensor.Tensor{}
	defer work.Close()
	for _, m := range slices.Concat(weights...) {
		if m.set == nil {
			return argumentError("cannot change %s: pass a pointer to the model", m.Name)
		}
		// All of a storage is converted, so that its views stay views of one.
		if id := core(m.Value).StorageID(); converted[id] == nil {
			converted[id] = work.Cast((*tensor.Tensor)(core(m.Value).Whole()), dt)
		}
	}
	if err := work.Err(); err != nil {
		return err
	}
	for _, m := range slices.Concat(weights...) {
		m.set(work.Keep((*tensor.Tensor)(core(converted[core(m.Value).StorageID()]).As(*core(m.Value).Layout()))))
	}
	return nil
}

func core(t *tensor.Tensor) *engine.Tensor { return (*engine.Tensor)(t) }

// A weight is the members of a model that show the same elements: one, unless they are tied.
type weight []member

func (w weight) role() role {
	return slices.MaxFunc(w, func(a, b member) int { return int(a.role - b.role) }).role
}

func (w weight) isUnder(name string) bool {
	return slices.ContainsFunc(w, func(m member) bool { return m.Name == name || strings.HasPrefix(m.Name, name+".") })
}

// weightsOf lists a model's weights in the order of its fields.
func weightsOf(model any) ([]weight, error) {
	all, err := members(model)
	var weights []weight
	inStorage := map[engine.StorageID][]int{}
next:
	for _, m := range all {
		id := core(m.Value).StorageID()
		if core(m.Value).IsConstant() || core(m.Value).Layout().IsBroadcast() {
			return nil, argumentError("%s is a Scalar or is broadcast, so it cannot be trained or loaded: make it with Full or Contiguous", m.Name)
		}
		for _, i := range inStorage[id] {
			other := weights[i][0]
			if shared := overlap(m.Value, other.Value); shared == m.Value.Len() && shared == other.Value.Len() {
				weights[i] = append(weights[i], m)
				continue next
			} else if shared > 0 {
				return nil, argumentError("%s and %s share some of their elements, and tied weights must share all", other.Name, m.Name)
			}
		}
		weights, inStorage[id] = append(weights, weight{m}), append(inStorage[id], len(weights))
	}
	return weights, err
}

// overlap counts the elements that two views of one storage have in common.
func overlap(a, b *tensor.Tensor) (shared int) {
	first, second := core(a).Layout(), core(b).Layout()
	if size := core(a).Whole().Layout().Len(); *first == *second || max(a.Len(), b.Len()) == size || min(a.Len(), b.Len()) == 0 {
		return min(a.Len(), b.Len())
	}
	lo, hi := first.Span()
	if from, to := second.Span(); to <= lo || hi <= from {
		return 0
	}
	inFirst := make([]bool, hi-lo)
	for i := range a.Len() {
		inFirst[first.Position(i)-lo] = true
	}
	for i := range b.Len() {
		if at := second.Position(i); lo <= at && at < hi && inFirst[at-lo] {
			shared++
		}
	}
	return shared
}
