//go:build !js

package main

import (
	"cmp"
	"fmt"
	"go/types"
	"iter"
	"strings"
)

// text spells a type without what its users cannot depend on: the names of
// parameters, of type parameters, of aliases and of internal types.
func (l *lister) text(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if t.TypeArgs().Len() > 0 {
			return l.name(t) + "[" + join(t.TypeArgs().Types(), l.text) + "]"
		}
		return l.name(t)
	case *types.TypeParam:
		return fmt.Sprintf("T%d", t.Index())
	case *types.Basic:
		return types.Typ[t.Kind()].String() // byte is uint8
	case *types.Pointer:
		return "*" + l.text(t.Elem())
	case *types.Slice:
		return "[]" + l.text(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), l.text(t.Elem()))
	case *types.Map:
		return "map[" + l.text(t.Key()) + "]" + l.text(t.Elem())
	case *types.Signature:
		return "func" + l.signature(t)
	case *types.Interface:
		if t.Empty() {
			return "any"
		}
	}
	return types.TypeString(t, (*types.Package).Name)
}

func (l *lister) name(t *types.Named) string { return cmp.Or(l.aliases[t.Obj()], qualified(t.Obj())) }

func (l *lister) signature(s *types.Signature) string {
	typeOf := func(v *types.Var) string {
		if s.Variadic() && v == s.Params().At(s.Params().Len()-1) {
			return "..." + strings.TrimPrefix(l.text(v.Type()), "[]")
		}
		return l.text(v.Type())
	}
	text := l.typeParameters(s.TypeParams()) + "(" + join(s.Params().Variables(), typeOf) + ")"
	switch results := join(s.Results().Variables(), typeOf); s.Results().Len() {
	case 0:
		return text
	case 1:
		return text + " " + results
	default:
		return text + " (" + results + ")"
	}
}

func (l *lister) typeParameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	return "[" + join(list.TypeParams(), func(p *types.TypeParam) string { return l.text(p) + " " + l.text(p.Constraint()) }) + "]"
}

func (l *lister) methodsOf(t *types.Interface) []string {
	var methods []string
	for method := range t.Methods() {
		methods = append(methods, method.Name()+l.signature(method.Signature()))
	}
	return methods
}

func join[T any](items iter.Seq[T], text func(T) string) string {
	var parts []string
	for item := range items {
		parts = append(parts, text(item))
	}
	return strings.Join(parts, ", ")
}
