package nn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/files/atomicfile"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

// State returns a model's parameters and buffers by name, as PyTorch's state_dict does.
// They are the model's own tensors.
func State(model any) (map[string]*tensor.Tensor, error) {
	all, err := members(model)
	if err != nil {
		return nil, err
	}
	state := map[string]*tensor.Tensor{}
	for _, m := range all {
		state[m.Name] = m.Value
	}
	return state, nil
}

// LoadOptions relax the rule that a model and a file have the same names.
type LoadOptions struct {
	// AllowMissing leaves as they are the model's tensors that the file lacks, such as a new head's.
	AllowMissing bool

	// AllowUnused passes over the file's tensors that the model lacks.
	AllowUnused bool
}

// SetState copies values into a model's tensors, by name, as PyTorch's load_state_dict
// does. It converts between floats, and between integers. The values are on the model's
// device. If any name, shape or dtype does not fit, the error lists them, and the model is
// left as it was.
func SetState(ctx context.Context, model any, values map[string]*tensor.Tensor, opts LoadOptions) error {
	weights, err := weightsOf(model)
	if err != nil {
		return err
	}
	sources, err := match(weights, values, opts)
	if err != nil {
		return err
	}
	s := ops.NewScope(ctx, weights[0][0].Value.Device())
	defer s.Close()
	// Converting is what can fail, or run out of memory, so it all comes before the first write.
	for i, source := range sources {
		sources[i].from = s.Cast(source.from, source.to.DType())
	}
	if err := s.Err(); err != nil {
		return err
	}
	writer := ops.NewScope(context.WithoutCancel(ctx), s.Device())
	defer writer.Close()
	for _, source := range sources {
		if err := writer.Assign(source.to, source.from); err != nil {
			return err
		}
	}
	return nil
}

// An assignment is a value for one of a model's tensors.
type assignment struct{ to, from *tensor.Tensor }

// match pairs a model's weights with their values.
func match(weights []weight, values map[string]*tensor.Tensor, opts LoadOptions) (pairs []assignment, err error) {
	var missing, misshapen, mistyped []string
	unused := maps.Clone(values)
	for _, w := range weights {
		before := len(pairs)
		for _, m := range w {
			value, found := values[m.Name]
			if delete(unused, m.Name); !found {
				continue
			}
			if err := value.Err(); err != nil {
				return nil, fmt.Errorf("%s: %w", m.Name, err)
			}
			if !slices.Equal(value.Shape(), m.Value.Shape()) {
				misshapen = append(misshapen, fmt.Sprintf("%s is %v, not %v", m.Name, value.Shape(), m.Value.Shape()))
			} else if value.DType().IsFloat() != m.Value.DType().IsFloat() {
				mistyped = append(mistyped, fmt.Sprintf("%s is %v, not %v", m.Name, value.DType(), m.Value.DType()))
			}
			pairs = append(pairs[:before], assignment{m.Value, value})
		}
		if len(pairs) == before && !opts.AllowMissing {
			missing = append(missing, w[0].Name)
		}
	}
	if opts.AllowUnused {
		unused = nil
	}
	err = errors.Join(
		listed(tensor.ErrArgument, "missing", missing), listed(tensor.ErrShape, "of the wrong shape", misshapen),
		listed(tensor.ErrDType, "of the wrong dtype", mistyped), listed(tensor.ErrArgument, "not in the model", slices.Sorted(maps.Keys(unused))))
	if err == nil && len(pairs) == 0 {
		err = argumentError("none of the model's tensors, such as %s, has a value", weights[0][0].Name)
	}
	return pairs, err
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

// Save writes a model's [State] to a safetensors file, which PyTorch's load_state_dict
// accepts. It replaces the file in one step, so a failure leaves the old one.
func Save(ctx context.Context, path string, model any) error { return save(ctx, path, model, nil) }

func save(ctx context.Context, path string, model any, metadata map[string]string) error {
	state, err := State(model)
	if err == nil {
		header := map[string]string{"format": "pt"} // without which Transformers refuses a file
		maps.Copy(header, metadata)
		err = atomicfile.Write(path, func(w io.Writer) error { return safetensors.Save(ctx, w, state, header) })
	}
	if err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

// Load is [SetState] from what [safetensors.LoadPath] finds at path. From a [Checkpoint] it
// takes the model's part. For a moment the device holds the weights twice.
func Load(ctx context.Context, path string, model any, opts LoadOptions) error {
	header, err := safetensors.StatPath(ctx, path)
	if err != nil {
		return err
	}
	prefix := ""
	if _, isCheckpoint := header.Metadata[versionKey]; isCheckpoint {
		if err := checkVersion(path, header); err != nil {
			return err
		}
		prefix = modelPrefix
	}
	return load(ctx, path, prefix, model, opts)
}

// load reads the tensors under a prefix.
func load(ctx context.Context, path, prefix string, model any, opts LoadOptions) error {
	all, err := members(model)
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, m := range all {
		wanted[prefix+m.Name] = true
	}
	file, err := safetensors.LoadPath(ctx, all[0].Value.Device(), path, safetensors.Options{Select: func(name string) bool {
		return wanted[name] || !opts.AllowUnused && strings.HasPrefix(name, prefix)
	}})
	if err != nil {
		return err
	}
	defer file.Release()
	values := map[string]*tensor.Tensor{}
	for name, t := range file.Tensors {
		values[strings.TrimPrefix(name, prefix)] = t
	}
	if err := SetState(ctx, model, values, opts); err != nil {
		return fmt.Errorf("loading %s: %w", path, err)
	}
	return nil
}
