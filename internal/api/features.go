package main

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// A feature is one declaration that a program can rely on.
type feature struct {
	name, line string
}

// features lists a package's declarations, so that a compatible change only adds lines.
func features(pkg *types.Package) []feature {
	l := listing{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		switch object := object.(type) {
		case *types.Const:
			l.addf(name, "const %s %s = %s", name, l.spell(object.Type()), object.Val().ExactString())
		case *types.TypeName:
			l.addType(name, types.Unalias(object.Type()))
		case *types.Var:
			l.addf(name, "var %s %s", name, l.spell(object.Type()))
		case *types.Func:
			l.addFunc("", object)
		}
	}
	return l.features
}

type listing struct {
	pkg      *types.Package
	features []feature
}

func shortPath(pkg *types.Package) string { return strings.TrimPrefix(pkg.Path(), module) }

func (l *listing) addf(name, format string, args ...any) {
	l.features = append(l.features, feature{name, shortPath(l.pkg) + ": " + fmt.Sprintf(format, args...)})
}

// addFunc lists a variadic function without its last parameter too, since a call may leave that out.
func (l *listing) addFunc(prefix string, f *types.Func) {
	signature := f.Signature()
	l.addf(f.Name(), "%s%s %s", prefix, f.Name(), l.spell(signature))
	if signature.Variadic() {
		required := slices.Collect(signature.Params().Variables())[:signature.Params().Len()-1]
		shorter := types.NewSignatureType(nil, nil, nil, types.NewTuple(required...), signature.Results(), false)
		l.addf(f.Name(), "%s%s %s", prefix, f.Name(), l.spell(shorter))
	}
}

func (l *listing) addType(name string, t types.Type) {
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		l.addf(name, "type %s struct", name)
		for field := range underlying.Fields() {
			if field.Exported() && field.Embedded() {
				l.addf(field.Name(), "%s embeds %s", name, l.spell(field.Type()))
			} else if field.Exported() {
				l.addf(field.Name(), "field %s.%s %s", name, field.Name(), l.spell(field.Type()))
			}
		}
	case *types.Interface:
		// A further method would break users' own implementations, if they can have any.
		if slices.ContainsFunc(slices.Collect(underlying.Methods()), func(m *types.Func) bool { return !m.Exported() }) {
			l.addf(name, "type %s interface", name)
		} else {
			l.addf(name, "type %s interface of %d methods", name, underlying.NumMethods())
		}
	default:
		l.addf(name, "type %s %s", name, l.spell(underlying))
	}
	l.addMethods(name, t)
	if named, ok := t.(*types.Named); ok {
		l.addMethods("(*"+name+")", types.NewPointer(named))
	}
}

// addMethods leaves out promoted methods, which follow from the embedding, and a
// pointer's share of its element's.
func (l *listing) addMethods(receiver string, t types.Type) {
	for selection := range types.NewMethodSet(t).Methods() {
		method := selection.Obj().(*types.Func)
		if method.Exported() && len(selection.Index()) == 1 && (types.IsInterface(t) || types.Identical(method.Signature().Recv().Type(), t)) {
			l.addFunc(receiver+".", method)
		}
	}
}

// spell writes a type without the names of parameters, which are free to change.
func (l *listing) spell(t types.Type) string {
	return types.TypeString(unnamed(t), func(pkg *types.Package) string {
		// An internal type is known by its parent's name for it.
		parent, _, _ := strings.Cut(shortPath(pkg), "/internal/")
		if parent == shortPath(l.pkg) {
			return ""
		}
		return parent
	})
}

func unnamed(t types.Type) types.Type {
	signature, ok := t.(*types.Signature)
	if !ok || signature.TypeParams() != nil {
		return t
	}
	bare := func(tuple *types.Tuple) *types.Tuple {
		var list []*types.Var
		for v := range tuple.Variables() {
			list = append(list, types.NewParam(v.Pos(), v.Pkg(), "", unnamed(v.Type())))
		}
		return types.NewTuple(list...)
	}
	return types.NewSignatureType(nil, nil, nil, bare(signature.Params()), bare(signature.Results()), signature.Variadic())
}
