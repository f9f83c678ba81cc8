package nn

import (
	"context"
	"fmt"
	"io"
	"maps"
	"strings"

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
// does. It converts between floats, and between integers if they fit. The values are on the
// model's device, which it waits for. If any name, shape or dtype does not fit, or tied
// weights are given different values, the error lists them, and the model is left as it was.
func SetState(ctx context.Context, model any, values map[string]*tensor.Tensor, opts LoadOptions) error {
	weights, err := weightsOf(model)
	if err != nil {
		return err
	}
	matched, err := match(weights, values, opts)
	if err != nil {
		return err
	}
	s := ops.NewScope(ctx, weights[0][0].Value.Device())
	defer s.Close()
	// All that can fail, or run out of memory, comes before the first write.
	writes, err := convert(ctx, s, matched)
	if err != nil {
		return err
	}
	writer := ops.NewScope(context.WithoutCancel(ctx), s.Device())
	defer writer.Close()
	for _, a := range writes {
		if err := writer.Assign(a.to, a.from); err != nil {
			return fmt.Errorf("%s: %w", a.name, err)
		}
	}
	return nil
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
