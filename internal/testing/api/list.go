//go:build !js

package main

import (
	"fmt"
	"go/types"
	"strings"
)

// A lister gathers the facts that programs may rely on.
type lister struct {
	facts map[string]bool

	// aliases has the public names of internal types, whose own names may change.
	aliases map[*types.TypeName]string
}

func list(packages []*types.Package) map[string]bool {
	l := lister{facts: map[string]bool{}, aliases: map[*types.TypeName]string{}}
	var objects []types.Object
	for _, pkg := range packages {
		l.add("package %s", pkg.Path())
		for _, name := range pkg.Scope().Names() {
			if o := pkg.Scope().Lookup(name); o.Exported() {
				objects = append(objects, o)
			}
		}
	}
	for _, o := range objects {
		if named, ok := types.Unalias(o.Type()).(*types.Named); ok && isAlias(o) && isHidden(named.Obj()) && l.aliases[named.Obj()] == "" {
			l.aliases[named.Obj()] = qualified(o)
		}
	}
	for _, o := range objects {
		switch o := o.(type) {
		case *types.Const:
			l.add("%s: const %s = %s", qualified(o), l.text(o.Type()), o.Val().ExactString())
		case *types.Var:
			l.add("%s: var %s", qualified(o), l.text(o.Type()))
		case *types.Func:
			l.add("%s: %s", qualified(o), l.text(o.Type()))
		case *types.TypeName:
			l.addType(qualified(o), types.Unalias(o.Type()))
		}
	}
	return l.facts
}

func (l *lister) add(format string, args ...any) { l.facts[fmt.Sprintf(format, args...)] = true }

func qualified(o types.Object) string {
	if o.Pkg() == nil {
		return o.Name()
	}
	return o.Pkg().Name() + "." + o.Name()
}

func isAlias(o types.Object) bool {
	name, ok := o.(*types.TypeName)
	return ok && name.IsAlias()
}

func isHidden(o types.Object) bool {
	return o.Pkg() != nil && (isPrivate(o.Pkg().Path()) || !o.Exported())
}

func (l *lister) addType(name string, t types.Type) {
	named, ok := t.(*types.Named)
	if !ok || l.name(named) != name {
		l.add("%s: type = %s", name, l.text(t))
		return
	}
	if types.Comparable(t) && !types.IsInterface(t) {
		l.add("%s: comparable", name)
	}
	declared := "type" + l.typeParameters(named.TypeParams())
	switch under := t.Underlying().(type) {
	case *types.Struct:
		l.add("%s: %s struct", name, declared)
		for field := range under.Fields() {
			if field.Exported() {
				l.add("%s.%s: field %s", name, field.Name(), l.text(field.Type()))
			}
		}
	case *types.Interface:
		// All the methods share a line, since a new one breaks the implementations.
		l.add("%s: %s interface{%s}", name, declared, strings.Join(l.methodsOf(under), "; "))
		l.addTerms(name, under)
		return
	default:
		l.add("%s: %s %s", name, declared, l.text(under))
	}
	for receiver, t := range map[string]types.Type{"value": t, "pointer": types.NewPointer(t)} {
		for method := range types.NewMethodSet(t).Methods() {
			if method.Obj().Exported() {
				l.add("%s.%s: %s method %s", name, method.Obj().Name(), receiver, l.text(method.Type()))
			}
		}
	}
}

// addTerms lists the types that a constraint admits one by one, so that it may grow.
func (l *lister) addTerms(name string, t types.Type) {
	switch t := t.(type) {
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			l.addTerms(name, embedded)
		}
	case *types.Union:
		for term := range t.Terms() {
			if term.Tilde() {
				l.add("%s: admits ~%s", name, l.text(term.Type()))
			}
			l.addTerms(name, term.Type())
		}
	default:
		if types.IsInterface(t) {
			l.addTerms(name, t.Underlying())
		} else {
			l.add("%s: admits %s", name, l.text(t))
		}
	}
}
