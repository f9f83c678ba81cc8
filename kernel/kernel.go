package kernel

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	naga "github.com/gogpu/naga/ir"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/tensor"
)

// A Kernel is a compute shader. It belongs to no device, holds nothing that
// needs closing, and is safe to share between goroutines.
type Kernel struct {
	name   string
	source string // as the user wrote it
	bound  string // with the binding numbers that ir.Custom asks for
	native string // and with what wgpu-native leaves out
	entry  string
	twin   func(context.Context, *Call) error // nil if it has none

	types       []naga.Type
	buffers     []*buffer // the read-only ones first
	uniform     *naga.GlobalVariable
	declared    []string // every buffer and uniform, even if the entry point has no use for it
	workgroup   [3]int   // zeros if unknown
	sharedBytes int
}

// Options configure [Parse].
type Options struct {
	// Name stands for the shader in errors and profiles; its file's name serves
	// well. The default is the entry point's.
	Name string

	// Entry names the @compute function to run, if the source has several.
	Entry string
}

// Parse reads a shader's entry point and bindings. The shader may bind storage
// buffers and one uniform, with any group and binding numbers.
//
// A device compiles the shader when it first runs it, so an error other than
// one of syntax may come only from [Kernel.Run]. Either way it gives the line.
func Parse(source string, opts Options) (_ *Kernel, err error) {
	defer survive(&err)
	k := &Kernel{name: cmp.Or(opts.Name, opts.Entry, "kernel"), source: source}
	module, err := k.parse()
	if err != nil {
		return nil, err
	}
	err = k.chooseEntry(module, opts.Entry)
	if err == nil {
		k.name = cmp.Or(opts.Name, k.entry)
		err = k.readGlobals(module)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.name, err)
	}
	k.bound = renumber(source, k.slot)
	k.native = zeroWorkgroupMemory(k.bound, module.Module)
	return k, nil
}

// chooseEntry leaves a module with one entry point.
func (k *Kernel) chooseEntry(m *module, name string) error {
	var names []string
	m.EntryPoints = slices.DeleteFunc(m.EntryPoints, func(e naga.EntryPoint) bool {
		if e.Stage == naga.StageCompute {
			names = append(names, e.Name)
		}
		return e.Stage != naga.StageCompute || name != "" && e.Name != name
	})
	switch {
	case len(names) == 0:
		return engine.Errorf(tensor.ErrArgument, "the source has no @compute function")
	case len(m.EntryPoints) != 1:
		return engine.Errorf(tensor.ErrArgument, "Options.Entry is %q, and must be one of %q", name, names)
	}
	k.entry = m.EntryPoints[0].Name
	k.workgroup = workgroupSize(k.source, k.entry)
	return nil
}

func (k *Kernel) readGlobals(m *module) error {
	for _, v := range m.GlobalVariables {
		if v.Binding != nil {
			k.declared = append(k.declared, v.Name)
		}
	}
	if m.hasBodies {
		naga.CompactUnused(m.Module)
	}
	k.types = m.Types
	var written []*buffer
	for _, v := range m.GlobalVariables {
		switch {
		case v.Space == naga.SpacePrivate:
		case v.Space == naga.SpaceWorkGroup:
			k.sharedBytes += int(naga.TypeSize(m.Module, v.Type))
		case v.Space == naga.SpaceStorage && v.Access == naga.StorageRead:
			k.buffers = append(k.buffers, newBuffer(m.Module, v))
		case v.Space == naga.SpaceStorage:
			written = append(written, newBuffer(m.Module, v))
		case v.Space != naga.SpaceUniform:
			return engine.Errorf(tensor.ErrArgument, "%s is neither a storage buffer nor a uniform", v.Name)
		case k.uniform != nil:
			return engine.Errorf(tensor.ErrArgument, "%s and %s are both uniforms: put them in one struct", k.uniform.Name, v.Name)
		default:
			k.uniform = &v
		}
	}
	if len(written) == 0 {
		return engine.Errorf(tensor.ErrArgument, "%s uses no var<storage, read_write>, so it can have no result", k.entry)
	}
	k.buffers = append(k.buffers, written...)
	return nil
}

// slot returns the group and binding that a variable must have.
func (k *Kernel) slot(name string) (group, binding int) {
	if i := slices.IndexFunc(k.buffers, func(b *buffer) bool { return b.name == name }); i >= 0 {
		return 0, i
	}
	if k.uniform != nil && k.uniform.Name == name {
		return 1, 0
	}
	return 2, slices.Index(k.declared, name) // out of the way, since nothing uses it
}
