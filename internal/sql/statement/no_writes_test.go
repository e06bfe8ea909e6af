package statement_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
)

// A rule that lived beside a write here would not hold for the Go API.
func TestStatementsWriteNothingToTheCatalogThemselves(t *testing.T) {
	positions := token.NewFileSet()
	writers := writersIn(parseSources(t, positions, "../../catalog"))
	for name, writes := range map[string]bool{"Apply": true, "Create": true, "Redefine": true, "Drop": true, "Find": false} {
		if writers[name] != writes {
			t.Fatalf("the search for writers is wrong about catalog.%s", name)
		}
	}
	for _, file := range parseSources(t, positions, ".") {
		for n := range ast.Preorder(file) {
			use, ok := n.(*ast.SelectorExpr)
			if ok && writers[use.Sel.Name] && strings.EqualFold(lastName(use.X), "catalog") {
				t.Errorf("%s: the catalog's %s writes; call a layer below, such as change or define", positions.Position(use.Pos()), use.Sel.Name)
			}
		}
	}
}

func parseSources(t *testing.T, positions *token.FileSet, folder string) (files []*ast.File) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
	laketest.Check(t, err)
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		laketest.Check(t, err)
		files = append(files, file)
	}
	return files
}

// writersIn returns the names of the catalog's functions that lead to a writing transaction.
func writersIn(files []*ast.File) map[string]bool {
	calls := map[string][]string{}
	for _, file := range files {
		for _, declaration := range file.Decls {
			f, ok := declaration.(*ast.FuncDecl)
			if !ok {
				continue
			}
			for n := range ast.Preorder(f) {
				if call, ok := n.(*ast.CallExpr); ok {
					calls[f.Name.Name] = append(calls[f.Name.Name], lastName(call.Fun))
				}
			}
		}
	}
	writers := map[string]bool{"write": true, "writeAs": true}
	for known := 0; known < len(writers); {
		known = len(writers)
		for caller, called := range calls {
			if slices.ContainsFunc(called, func(name string) bool { return writers[name] }) {
				writers[caller] = true
			}
		}
	}
	return writers
}

// lastName returns c for each of c, a.b.c and a.c[T].
func lastName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.IndexExpr:
		return lastName(e.X)
	default:
		return ""
	}
}
