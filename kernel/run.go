package kernel

import (
	"errors"
	"slices"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/ir"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// Args gives a value to each of a shader's variables, by name.
//
// A storage buffer takes a *tensor.Tensor of the dtype that it is declared with.
// One of u32 also takes any dtype of another size, packed into its words.
//
// A uniform takes Go values of its shape: a number for a scalar, an array or
// slice for a vector or array, one of columns for a matrix, and a struct or an
// Args for a struct. Members are matched by name, ignoring case and underscores,
// and padding is added as WGSL requires.
type Args map[string]any

// Run queues the kernel on the scope's device. It reads and writes the tensors
// of read_write variables in place, also through views. Where tensors overlap,
// each variable starts with the values from before the run.
//
// On the CPU it calls the kernel's twin: see [Kernel.WithTwin].
//
// If Run fails, so do the tensors that it would have written.
func (k *Kernel) Run(s *ops.Scope, grid Grid, args Args) error {
	scope := (*engine.Scope)(s).OrBroken()
	if k == nil || k.entry == "" {
		return scope.Begin("kernel.Run").Write(func() error {
			return engine.Errorf(tensor.ErrArgument, "the kernel is not from a successful Parse")
		})
	}
	var in, out []*engine.Tensor
	for _, b := range k.buffers {
		if t, ok := args[b.name].(*tensor.Tensor); ok && b.writable {
			out = append(out, (*engine.Tensor)(t))
		} else if ok {
			in = append(in, (*engine.Tensor)(t))
		}
	}
	return scope.Begin("kernel.Run", in...).Write(func() error {
		custom, err := k.describe(grid, args)
		if err != nil || slices.Contains(custom.Workgroups[:], 0) {
			return err
		}
		return k.submit(scope, custom, in, out)
	}, out...)
}

// describe checks all that does not depend on the tensors' shapes.
func (k *Kernel) describe(grid Grid, args Args) (c ir.Custom, err error) {
	for name := range args {
		if !slices.Contains(k.declared, name) {
			return c, engine.Errorf(tensor.ErrArgument, "%s has no variable %q, only %q", k.name, name, k.declared)
		}
	}
	for _, b := range k.buffers {
		if _, ok := args[b.name].(*tensor.Tensor); !ok {
			return c, engine.Errorf(tensor.ErrArgument, "%s needs a *tensor.Tensor for %s, but was given %T", k.name, b.name, args[b.name])
		}
	}
	c = ir.Custom{
		Label: k.name, Entry: k.entry,
		Invocations: k.workgroup[0] * k.workgroup[1] * k.workgroup[2],
		SharedBytes: k.sharedBytes,
	}
	if k.uniform != nil {
		if c.Uniform, err = k.packUniform(args[k.uniform.Name]); err != nil {
			return c, err
		}
	}
	c.Workgroups, err = grid.workgroups(k.workgroup)
	return c, err
}

func (k *Kernel) submit(s *engine.Scope, custom ir.Custom, in, out []*engine.Tensor) error {
	switch s.Device().Info().API {
	case "cpu":
		if k.twin == nil {
			return engine.Errorf(tensor.ErrUnsupported,
				"%s is WGSL, which runs only on a WebGPU device: to run it on the CPU, give it a Go twin with Kernel.WithTwin", k.name)
		}
		custom.Twin = ir.Twin(twinRunner{k, s.Device()})
	case "browser":
		custom.Source = k.bound
	default:
		custom.Source = k.native
	}
	tensors := slices.Concat(in, out)
	for i, t := range tensors {
		if err := k.buffers[i].check(t); err != nil {
			return err
		}
		// WebGPU forbids writing a buffer through two bindings. The engine sees
		// to inputs that share one with an output.
		twice := i > len(in) && slices.ContainsFunc(out[:i-len(in)], t.Aliases)
		if twice || !bindable(t) {
			tensors[i] = s.Copy(t)
		}
	}
	err := s.Submit(engine.Call{Kind: custom, In: tensors[:len(in)], Out: tensors[len(in):]})
	if rejection, ok := errors.AsType[*ir.CompileError](err); ok {
		return k.diagnose(rejection.Log)
	}
	for i, result := range tensors[len(in):] {
		if err == nil && result != out[i] {
			err = (*ops.Scope)(s).Assign((*tensor.Tensor)(out[i]), (*tensor.Tensor)(result))
		}
	}
	return err
}

// bindable reports whether a binding can show exactly t's elements, in order.
func bindable(t *engine.Tensor) bool {
	l, size := t.Layout(), t.DType().Size()
	return l.IsDense() && l.Offset*size%ir.CustomAlign == 0 && l.Len()*size%4 == 0
}
