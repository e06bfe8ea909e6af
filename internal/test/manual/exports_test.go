package manual_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"go/ast"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/testenv"
)

// exports has the go command compile what the files import, and gives the types of that. Nothing is linked.
func exports(t *testing.T, positions *token.FileSet, files []*ast.File) types.Importer {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-e", "-export", "-deps", "-json=ImportPath,Export,Dir,GoFiles,Module")
	for _, file := range files {
		for _, spec := range file.Imports {
			list.Args = append(list.Args, importPath(spec))
		}
	}
	var complaints strings.Builder
	list.Stderr = &complaints
	listing, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &complaints)
	}

	dependOn(t, filepath.Join(testenv.Root(t), "go.mod"))
	compiled := map[string]string{}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var listed struct {
			ImportPath, Export, Dir string
			GoFiles                 []string
			Module                  struct{ Main bool }
		}
		if err := decoder.Decode(&listed); err != nil {
			t.Fatal(err)
		}
		compiled[listed.ImportPath] = listed.Export
		if listed.Module.Main {
			for _, name := range listed.GoFiles {
				dependOn(t, filepath.Join(listed.Dir, name))
			}
		}
	}
	return importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) {
		if compiled[path] == "" {
			return nil, errors.New("there is no such package, or it does not compile")
		}
		return os.Open(compiled[path])
	})
}

// dependOn makes a change to the file void this test's cached result. The cache
// sees the files that a test looks at, but not those that its commands read.
func dependOn(t *testing.T, file string) {
	t.Helper()
	if _, err := os.Stat(file); err != nil {
		t.Fatal(err)
	}
}

func importPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, `"`) }
