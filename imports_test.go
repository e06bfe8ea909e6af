package penstock_test

import (
	"bytes"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/laketest"
)

const module = "github.com/penstock/penstock"

// imports maps the folder of each package to what its non-test files import,
// under any build tags. The module's own packages go by their folders.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	all := map[string][]string{}
	laketest.Check(t, fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.IndexAny(entry.Name(), "._") == 0 || entry.Name() == "testdata"):
			return fs.SkipDir
		case name == "internal/test/outside": // a module of its own
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if folder, ours := strings.CutPrefix(imported, module); ours {
				imported = path.Join(".", folder)
			}
			all[path.Dir(name)] = append(all[path.Dir(name)], imported)
		}
		return nil
	}))
	return all
}

func within(name, folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") }

func TestPublicPackagesImportOnlyThoseBelow(t *testing.T) {
	all := imports(t)
	below := map[string][]string{
		".":        {"channel", "pipe", "loadmeta", "table", "format", "stage"},
		"channel":  {"pipe", "loadmeta", "table", "format", "stage"},
		"pipe":     {"loadmeta", "table", "format", "stage"},
		"loadmeta": {"format", "stage"},
		"table":    {"format", "stage"},
		"format":   nil,
		"stage":    nil,
	}
	for top, allowed := range below {
		reached := []string{top}
		for i := 0; i < len(reached); i++ {
			for _, next := range all[reached[i]] {
				if all[next] == nil || slices.Contains(reached, next) {
					continue
				}
				reached = append(reached, next)
				if !slices.Contains(strings.Split(next, "/"), "internal") && !slices.Contains(allowed, next) {
					t.Errorf("%s reaches %s, which %s imports", top, next, reached[i])
				}
			}
		}
		if top == "." && !slices.Contains(reached, "internal/catalog") {
			t.Errorf("the walk from the root found only %v", reached)
		}
	}
}

func TestConfinedImports(t *testing.T) {
	homes := map[string]string{
		"github.com/apache/arrow/go/v17/parquet": "",
		"C":                                      "",
		"unsafe":                                 "internal/raw",
		"database/sql":                           "internal/catalog",
		"modernc.org/sqlite":                     "internal/catalog",
		"github.com/aws":                         "stage/s3",
		"github.com/Azure":                       "stage/azure",
		"cloud.google.com":                       "stage/gcs",
		"github.com/twmb/franz-go":               "channel/kafka",
		"github.com/apache/iceberg-go":           "table/iceberg",
		"internal/test/laketest":                 "internal/test/cloudtest",
		"internal/test/cloudtest":                "internal/test/cloudtest",
	}
	// The first are the driver's side of database/sql, and run no SQL. Then come the clients of the emulators.
	guests := map[string]string{
		".": "database/sql", "internal/test/testenv": "database/sql", "examples/internal/lakeflags": "database/sql",
		"internal/sql/driver":          "database/sql",
		"internal/rowjson":             "database/sql/driver",
		"internal/test/cloudtest/moto": "github.com/aws", "internal/test/cloudtest/azurite": "github.com/Azure",
	}
	for folder, list := range imports(t) {
		for _, imported := range list {
			if within(imported, guests[folder]) {
				continue
			}
			for confined, home := range homes {
				if within(imported, confined) && !within(folder, home) {
					t.Errorf("%s imports %s", folder, imported)
				}
			}
		}
	}
}

func TestTheRootPackageLinksNoCloudSDK(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", ".", "./rest", "./pipe/pipetest", "./examples/load").Output()
	laketest.Check(t, err)
	laketest.Equal(t, bytes.Contains(linked, []byte("modernc.org/sqlite")), true)
	for _, sdk := range []string{"github.com/aws", "github.com/Azure", "cloud.google.com", "google.golang.org/api"} {
		laketest.Equal(t, bytes.Contains(linked, []byte(sdk)), false)
	}
}
