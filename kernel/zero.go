package kernel

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	naga "github.com/gogpu/naga/ir"
)

// zeroWorkgroupMemory returns a source whose entry point first clears its
// workgroup variables. WGSL promises that they start as zeros, but wgpu-native
// turns that off, and leaves in them whatever ran before.
func zeroWorkgroupMemory(source string, m *naga.Module) string {
	var statements strings.Builder
	for _, v := range m.GlobalVariables {
		if v.Space == naga.SpaceWorkGroup {
			statements.WriteString(zero(m.Types, m.Types[v.Type].Inner, v.Name, 0))
		}
	}
	entry := &m.EntryPoints[0]
	head := regexp.MustCompile(`\bfn\s+` + regexp.QuoteMeta(entry.Name) + `\s*(\()[^{]*\{`).FindStringSubmatchIndex(source)
	if statements.Len() == 0 || head == nil {
		return source
	}
	parameter, index := "", invocationIndex(m.Types, entry.Function.Arguments)
	if index == "" {
		parameter, index = "@builtin(local_invocation_index) weft_index: u32, ", "weft_index"
	}
	open, body := head[3], head[1]
	return source[:open] + parameter + source[open:body] + " weft_clear(" + index + "); " + source[body:] +
		"\nfn weft_clear(weft_index: u32) { if (weft_index == 0u) { " + statements.String() + "} workgroupBarrier(); }\n"
}

// invocationIndex returns the expression for the local_invocation_index among
// an entry point's arguments, or "" if there is none.
func invocationIndex(types []naga.Type, arguments []naga.FunctionArgument) string {
	isIndex := func(b *naga.Binding) bool {
		if b == nil {
			return false
		}
		builtin, ok := (*b).(naga.BuiltinBinding)
		return ok && builtin.Builtin == naga.BuiltinLocalInvocationIndex
	}
	for _, a := range arguments {
		if isIndex(a.Binding) {
			return a.Name
		}
		s, _ := types[a.Type].Inner.(naga.StructType)
		if i := slices.IndexFunc(s.Members, func(m naga.StructMember) bool { return isIndex(m.Binding) }); i >= 0 {
			return a.Name + "." + s.Members[i].Name
		}
	}
	return ""
}

// zero returns statements that clear a place. It goes down to scalars and
// vectors, since a type with an atomic in it has no zero value to assign.
func zero(types []naga.Type, t naga.TypeInner, place string, depth int) string {
	each := func(n uint32, element naga.TypeInner) string {
		i := fmt.Sprintf("weft_%d", depth)
		return fmt.Sprintf("for (var %[1]s = 0u; %[1]s < %[2]du; %[1]s++) { %[3]s} ", i, n, zero(types, element, place+"["+i+"]", depth+1))
	}
	switch t := t.(type) {
	case naga.ScalarType:
		return fmt.Sprintf("%s = %s(); ", place, scalarName(t))
	case naga.AtomicType:
		return fmt.Sprintf("atomicStore(&%s, %s()); ", place, scalarName(t.Scalar))
	case naga.VectorType:
		return fmt.Sprintf("%s = vec%d<%s>(); ", place, t.Size, scalarName(t.Scalar))
	case naga.MatrixType:
		return each(uint32(t.Columns), naga.VectorType{Size: t.Rows, Scalar: t.Scalar})
	case naga.ArrayType:
		if t.Size.Constant != nil {
			return each(*t.Size.Constant, types[t.Base].Inner)
		}
	case naga.StructType:
		var all string
		for _, m := range t.Members {
			all += zero(types, types[m.Type].Inner, place+"."+m.Name, depth)
		}
		return all
	}
	return ""
}

func scalarName(s naga.ScalarType) string {
	prefix, ok := map[naga.ScalarKind]string{naga.ScalarFloat: "f", naga.ScalarSint: "i", naga.ScalarUint: "u"}[s.Kind]
	if !ok {
		return "bool"
	}
	return fmt.Sprint(prefix, 8*int(s.Width))
}
