package manual_test

import (
	"flag"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/testenv"
)

const modulePath = "github.com/penstock/penstock"

var update = flag.Bool("update", false, "rewrite docs/api.txt")

// publicPackages maps the path of each package that a program can import to its files, tests too.
func publicPackages(t *testing.T, positions *token.FileSet) map[string][]*ast.File {
	t.Helper()
	root, packages := testenv.Root(t), map[string][]*ast.File{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (strings.IndexAny(entry.Name(), "._") == 0 || slices.Contains([]string{"internal", "testdata", "cmd", "examples"}, entry.Name())):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		file, err := parser.ParseFile(positions, filepath.Join(root, name), nil, parser.ParseComments)
		importPath := path.Join(modulePath, path.Dir(name))
		packages[importPath] = append(packages[importPath], file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return packages
}

func TestTheAPIIsAsRecorded(t *testing.T) {
	positions, program := token.NewFileSet(), &ast.File{}
	paths := slices.Sorted(maps.Keys(publicPackages(t, positions)))
	for _, importPath := range paths {
		program.Imports = append(program.Imports, &ast.ImportSpec{Path: &ast.BasicLit{Value: strconv.Quote(importPath)}})
	}
	compiled := exports(t, positions, []*ast.File{program})
	var now []string
	for _, importPath := range paths {
		pkg, err := compiled.Import(importPath)
		if err != nil {
			t.Fatal(err)
		}
		s := surfaceOf(pkg)
		for _, name := range s.hidden {
			t.Errorf("the API of %s has the type %s, which a program cannot name", importPath, name)
		}
		now = append(now, s.lines...)
	}
	slices.Sort(now)

	file := filepath.Join(testenv.Root(t), "docs", "api.txt")
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	report := t.Errorf
	if *update {
		report = t.Logf
		if err := os.WriteFile(file, []byte(strings.Join(now, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if gone := without(recorded, now); len(gone) > 0 {
		report("these are removed or changed, which needs an upgrade step in CHANGELOG.md and then -update:\n%s", strings.Join(gone, "\n"))
	}
	if added := without(now, recorded); len(added) > 0 {
		report("these are new; `go test ./internal/test/manual -run API -update` records them:\n%s", strings.Join(added, "\n"))
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func TestTheAPIIsDocumented(t *testing.T) {
	positions := token.NewFileSet()
	for importPath, files := range publicPackages(t, positions) {
		if lacking := undocumented(t, positions, files); len(lacking) > 0 {
			t.Errorf("%s has no %s", importPath, strings.Join(lacking, ", no "))
		}
	}
}

func undocumented(t *testing.T, positions *token.FileSet, files []*ast.File) (lacking []string) {
	t.Helper()
	if len(doc.Examples(files...)) == 0 {
		lacking = append(lacking, "example")
	}
	pkg, err := doc.NewFromFiles(positions, files, modulePath)
	if err != nil {
		t.Fatal(err)
	}
	need := func(name, comment string) {
		if comment == "" {
			lacking = append(lacking, "comment on "+name)
		}
	}
	need("the package", pkg.Doc)
	values, functions := slices.Concat(pkg.Consts, pkg.Vars), pkg.Funcs
	for _, named := range pkg.Types {
		need(named.Name, named.Doc)
		values, functions = slices.Concat(values, named.Consts, named.Vars), slices.Concat(functions, named.Funcs, named.Methods)
	}
	for _, f := range functions {
		need(strings.TrimLeft(f.Recv+"."+f.Name, "*."), f.Doc)
	}
	for _, group := range values {
		for _, spec := range group.Decl.Specs {
			value := spec.(*ast.ValueSpec)
			need(value.Names[0].Name, group.Doc+value.Doc.Text()+value.Comment.Text())
		}
	}
	return lacking
}

func parsed(t *testing.T, positions *token.FileSet, source string) []*ast.File {
	t.Helper()
	file, err := parser.ParseFile(positions, "p.go", "package p\n"+source, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	return []*ast.File{file}
}

// internalPackages gives each package one type, T.
type internalPackages struct{}

func (internalPackages) Import(importPath string) (*types.Package, error) {
	pkg := types.NewPackage(importPath, path.Base(importPath))
	pkg.Scope().Insert(types.NewNamed(types.NewTypeName(token.NoPos, pkg, "T", nil), types.Typ[types.Int], nil).Obj())
	pkg.MarkComplete()
	return pkg, nil
}

func surfaceOfSource(t *testing.T, source string) *surface {
	t.Helper()
	positions := token.NewFileSet()
	pkg, err := (&types.Config{Importer: internalPackages{}}).Check("p", positions, parsed(t, positions, source), nil)
	if err != nil {
		t.Fatal(err)
	}
	return surfaceOf(pkg)
}

func TestABreakIsToldFromAnAddition(t *testing.T) {
	for _, c := range []struct {
		before, after string
		breaks        bool
	}{
		{"func F(a int) {}", "func F(b int) {}; func G() {}", false},
		{"func F([]int) {}", "func F(...int) {}", true},
		{"const C = 1", "const C = 2", true},
		{"type S struct{ A int }", "type S struct{ A, B int }", false},
		{"type S struct{ A int }", "type S struct{ A int; b []int }", true},
		{"type S struct{ A int }", "type S struct{ A int `json:\"a\"` }", true},
		{"type S struct{ *s }; type s struct{ A int }", "type S struct{ *s }; type s struct{}", true},
		{"type S int; func (S) M() {}", "type S int; func (*S) M() {}", true},
		{"type I interface{ A() }", "type I interface{ A(); B() }", true},
		{"type I interface{ A(); x() }", "type I interface{ A(); B(); x() }", false},
	} {
		if gone := without(surfaceOfSource(t, c.before).lines, surfaceOfSource(t, c.after).lines); len(gone) > 0 != c.breaks {
			t.Errorf("from %q to %q, these went: %q", c.before, c.after, gone)
		}
	}
}

func TestHiddenTypesAndMissingCommentsAreFound(t *testing.T) {
	hidden := surfaceOfSource(t, `import "m/internal/x"; type u int; type A = x.T; var V chan x.T; func F(func(map[int]*u)) {}; func g(x.T) {}`).hidden
	if want := []string{"x.T", "p.u", "chan m/internal/x.T"}; !slices.Equal(hidden, want) {
		t.Errorf("the hidden types are %q, want %q", hidden, want)
	}
	positions := token.NewFileSet()
	lacking := undocumented(t, positions, parsed(t, positions, "// S has one.\ntype S int\nfunc (*S) M() {}\nconst (\nA = 1 // has one\nB = 2\n)"))
	if want := []string{"example", "comment on the package", "comment on S.M", "comment on B"}; !slices.Equal(lacking, want) {
		t.Errorf("it lacks %q, want %q", lacking, want)
	}
}
