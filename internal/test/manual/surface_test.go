package manual_test

import (
	"fmt"
	"go/types"
	"path"
	"slices"
	"strings"
)

// surface is what a package exports, a line for each thing that a program can depend on.
type surface struct {
	pkg    *types.Package
	lines  []string
	hidden []string // the types in those lines that a program cannot name
}

func surfaceOf(pkg *types.Package) *surface {
	s := &surface{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		switch object := object.(type) {
		case *types.Const:
			s.add("const %s %s = %s", name, s.spell(object.Type()), object.Val().ExactString())
		case *types.Var:
			s.add("var %s %s", name, s.spell(object.Type()))
		case *types.Func:
			s.add("func %s%s", name, s.signature(object.Signature()))
		case *types.TypeName:
			s.addType(object)
		}
	}
	return s
}

func (s *surface) add(format string, args ...any) {
	name := strings.TrimPrefix(s.pkg.Path(), modulePath+"/")
	if s.pkg.Path() == modulePath {
		name = s.pkg.Name()
	}
	s.lines = append(s.lines, "pkg "+name+", "+fmt.Sprintf(format, args...))
}

func (s *surface) addType(object *types.TypeName) {
	named, isNamed := object.Type().(*types.Named)
	if !isNamed {
		s.add("type %s = %s", object.Name(), s.spell(types.Unalias(object.Type())))
		return
	}
	name := object.Name() + s.typeParameters(named.TypeParams())
	switch underlying := named.Underlying().(type) {
	case *types.Interface:
		s.addInterface(name, underlying)
		return
	case *types.Struct:
		s.add("type %s struct", name)
		// Programs hold the others by pointer, and compare only those.
		if s.addFields(name, underlying) > 0 && types.Comparable(named) {
			s.add("type %s struct, comparable", name)
		}
	default:
		s.add("type %s %s", name, s.spell(underlying))
	}
	ofValues := types.NewMethodSet(named)
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if f := method.Obj().(*types.Func); f.Exported() {
			receiver := name
			if ofValues.Lookup(f.Pkg(), f.Name()) == nil {
				receiver = "*" + name
			}
			s.add("method (%s) %s%s", receiver, f.Name(), s.signature(f.Signature()))
		}
	}
}

func (s *surface) addFields(owner string, fields *types.Struct) (added int) {
	for i := range fields.NumFields() {
		field := fields.Field(i)
		if !field.Exported() {
			if promoted, ok := structOf(field.Type()); ok && field.Embedded() {
				added += s.addFields(owner, promoted)
			}
			continue
		}
		name, tag := field.Name(), fields.Tag(i)
		if field.Embedded() {
			name = "embedded"
		}
		if tag != "" {
			tag = " `" + tag + "`"
		}
		s.add("type %s struct, %s %s%s", owner, name, s.spell(field.Type()), tag)
		added++
	}
	return added
}

func structOf(t types.Type) (*types.Struct, bool) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	fields, ok := t.Underlying().(*types.Struct)
	return fields, ok
}

// addInterface lists on one line the methods of one that programs can implement, so that to add one changes that line.
func (s *surface) addInterface(name string, methods *types.Interface) {
	var names []string
	for method := range methods.Methods() {
		if method.Exported() {
			names = append(names, method.Name())
			s.add("type %s interface, %s%s", name, method.Name(), s.signature(method.Signature()))
		}
	}
	if slices.Sort(names); len(names) == methods.NumMethods() {
		s.add("type %s interface { %s }", name, strings.Join(names, ", "))
	} else {
		s.add("type %s interface, unexported methods", name)
	}
}

// spell leaves out the names of parameters, which no program depends on.
func (s *surface) spell(t types.Type) string {
	switch t := t.(type) {
	case *types.Signature:
		return "func" + s.signature(t)
	case *types.Pointer:
		return "*" + s.spell(t.Elem())
	case *types.Slice:
		return "[]" + s.spell(t.Elem())
	case *types.Map:
		return "map[" + s.spell(t.Key()) + "]" + s.spell(t.Elem())
	case *types.Alias:
		return s.name(t.Obj(), t.TypeArgs())
	case *types.Named:
		return s.name(t.Obj(), t.TypeArgs())
	}
	return types.TypeString(t, func(pkg *types.Package) string {
		if isInternal(pkg.Path()) {
			s.hidden = append(s.hidden, t.String())
		}
		return s.qualifier(pkg)
	})
}

func (s *surface) name(object *types.TypeName, arguments *types.TypeList) string {
	name := object.Name()
	if pkg := object.Pkg(); pkg != nil {
		if !object.Exported() || isInternal(pkg.Path()) {
			s.hidden = append(s.hidden, pkg.Name()+"."+name)
		}
		if pkg != s.pkg {
			name = s.qualifier(pkg) + "." + name
		}
	}
	var spelled []string
	for argument := range arguments.Types() {
		spelled = append(spelled, s.spell(argument))
	}
	return name + bracketed(spelled)
}

// qualifier gives another module's package in full, since its path has its major version.
func (s *surface) qualifier(pkg *types.Package) string {
	host, _, _ := strings.Cut(pkg.Path(), "/")
	if strings.Contains(host, ".") && !strings.HasPrefix(pkg.Path(), modulePath) {
		return pkg.Path()
	}
	return path.Base(pkg.Path())
}

func (s *surface) signature(f *types.Signature) string {
	parameters, results := s.tuple(f.Params()), s.tuple(f.Results())
	if last := len(parameters) - 1; f.Variadic() {
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	text := s.typeParameters(f.TypeParams()) + "(" + strings.Join(parameters, ", ") + ")"
	switch len(results) {
	case 0:
		return text
	case 1:
		return text + " " + results[0]
	}
	return text + " (" + strings.Join(results, ", ") + ")"
}

func (s *surface) tuple(variables *types.Tuple) (spelled []string) {
	for variable := range variables.Variables() {
		spelled = append(spelled, s.spell(variable.Type()))
	}
	return spelled
}

func (s *surface) typeParameters(parameters *types.TypeParamList) string {
	var spelled []string
	for parameter := range parameters.TypeParams() {
		spelled = append(spelled, parameter.Obj().Name()+" "+s.spell(parameter.Constraint()))
	}
	return bracketed(spelled)
}

func bracketed(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return "[" + strings.Join(list, ", ") + "]"
}

func isInternal(importPath string) bool {
	return slices.Contains(strings.Split(importPath, "/"), "internal")
}
