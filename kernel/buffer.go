package kernel

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	naga "github.com/gogpu/naga/ir"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/internal/core/intmath"
	"github.com/weftgpu/weft/tensor"
)

// A buffer is what a shader expects of the tensor behind a storage variable.
type buffer struct {
	name     string
	writable bool
	scalars  map[dtype.DType]bool // the types that it is made of

	// It takes fixed bytes, and then any number of elements of stride bytes, if
	// it ends in an array of unstated length.
	fixed, stride int
}

func newBuffer(m *naga.Module, v naga.GlobalVariable) *buffer {
	b := &buffer{name: v.Name, writable: v.Access == naga.StorageReadWrite, scalars: map[dtype.DType]bool{}}
	b.addScalars(m.Types, v.Type)
	last := m.Types[v.Type].Inner
	if s, ok := last.(naga.StructType); ok && len(s.Members) > 0 {
		member := s.Members[len(s.Members)-1]
		b.fixed, last = int(member.Offset), m.Types[member.Type].Inner
	}
	if a, ok := last.(naga.ArrayType); ok && a.Size.Constant == nil {
		b.stride = max(int(a.Stride), 1)
	} else {
		b.fixed = int(naga.TypeSize(m, v.Type))
	}
	return b
}

func (b *buffer) addScalars(types []naga.Type, t naga.TypeHandle) {
	switch t := types[t].Inner.(type) {
	case naga.ScalarType:
		b.scalars[dtypes[t]] = true
	case naga.VectorType:
		b.scalars[dtypes[t.Scalar]] = true
	case naga.MatrixType:
		b.scalars[dtypes[t.Scalar]] = true
	case naga.AtomicType:
		b.scalars[dtypes[t.Scalar]] = true
	case naga.ArrayType:
		b.addScalars(types, t.Base)
	case naga.StructType:
		for _, member := range t.Members {
			b.addScalars(types, member.Type)
		}
	}
}

var dtypes = map[naga.ScalarType]dtype.DType{
	{Kind: naga.ScalarFloat, Width: 2}: dtype.F16,
	{Kind: naga.ScalarFloat, Width: 4}: dtype.F32,
	{Kind: naga.ScalarFloat, Width: 8}: dtype.F64,
	{Kind: naga.ScalarSint, Width: 4}:  dtype.I32,
	{Kind: naga.ScalarSint, Width: 8}:  dtype.I64,
	{Kind: naga.ScalarUint, Width: 4}:  dtype.U32,
	{Kind: naga.ScalarUint, Width: 8}:  dtype.I64,
}

// check reports why the shader would misread t. Words of u32 may hold any dtype
// of another size, since that is the only way to reach most of them in WGSL.
func (b *buffer) check(t *engine.Tensor) error {
	dt := t.DType()
	size := t.Layout().Len() * dt.Size()
	if packed := b.scalars[dtype.U32] && dt.Size() != 4; !b.scalars[dt] && !packed {
		return engine.Errorf(tensor.ErrDType, "%s holds %v, but was given %s", b.name, b.elementNames(), t.Signature())
	}
	words := intmath.RoundUp(size, 4)
	switch {
	case size == 0:
		return engine.Errorf(tensor.ErrShape, "%s was given the empty %s, which WebGPU cannot bind", b.name, t.Signature())
	case b.stride == 0 && size != b.fixed && words != b.fixed:
		return engine.Errorf(tensor.ErrShape, "%s takes %d bytes, but %s has %d", b.name, b.fixed, t.Signature(), size)
	case b.stride > 0 && (words < b.fixed+b.stride || (words-b.fixed)%b.stride != 0):
		header := ""
		if b.fixed > 0 {
			header = fmt.Sprintf("%d bytes and then ", b.fixed)
		}
		return engine.Errorf(tensor.ErrShape, "%s takes %swhole elements of %d bytes, but %s has %d bytes",
			b.name, header, b.stride, t.Signature(), size)
	}
	return nil
}

func (b *buffer) elementNames() string {
	var names []string
	for _, dt := range slices.Sorted(maps.Keys(b.scalars)) {
		names = append(names, dt.String())
	}
	return strings.Join(names, " and ")
}
