package hidden

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/stage"
)

// The folder of a Delta, Hudi or Iceberg table also holds rows that were deleted,
// replaced or never committed. Only the table's log says which rows count, so to
// load the folder's files would give a wrong result.
//
// A table is known by a file in its log's folder. Paths that a listing has given
// anyway show that at no cost. Any other folder above a file is probed, by listing
// where each kind of log would be. Only a file in a format that tables use is worth
// a probe, so loads of CSV and JSON make no request.

// tableKind is a table format.
type tableKind struct {
	name    string         // with its article
	log     string         // the folder of its log, within the table's folder
	logFile *regexp.Regexp // nil if any file in that folder shows a table
}

var hudi = tableKind{name: "a Hudi table", log: ".hoodie/"}

var tableKinds = []tableKind{
	{name: "a Delta table", log: "_delta_log/"},
	hudi,
	{name: "an Iceberg table", log: "metadata/", logFile: regexp.MustCompile(
		`^((v\d+|\d+-` + uuid + `)(\.gz)?\.metadata\.json(\.gz)?|version-hint\.text|(snap-\d+-\d+-` + uuid + `|` + uuid + `-m\d+)\.avro)$`)},
}

// tableExtensions are those of the files that tables keep outside their logs.
var tableExtensions = []string{".parquet", ".orc", ".avro", ".hfile", ".puffin", ".bin"}

// rootOf returns the table's folder, if the path is that of a file of its log.
func (k tableKind) rootOf(file string) (root string, found bool) {
	for from := 0; ; {
		i := strings.Index(file[from:], k.log)
		if i < 0 {
			return "", false
		}
		root = file[:from+i]
		from += i + len(k.log)
		isWholeName := root == "" || strings.HasSuffix(root, "/")
		if isWholeName && (k.logFile == nil || k.logFile.MatchString(file[from:])) {
			return root, true
		}
	}
}

// IsLogFolder reports whether any file in a folder of that name would make a table of the folder above.
func IsLogFolder(name string) bool {
	return slices.ContainsFunc(tableKinds, func(k tableKind) bool { return k.logFile == nil && k.log == name+"/" })
}

// Tables finds which files of a stage belong to another tool's table. Give it
// paths with Note and Add, call Search, and then Check each path that was added.
type Tables struct {
	from     *stage.Stage
	kinds    map[string]string // of the tables found, by folder
	listed   []string          // prefixes whose paths have all been noted
	seen     map[string]bool   // folders that have been added
	unprobed []string          // folders that were added since the last search
}

// NewTables returns a finder that has made no request.
func NewTables(from *stage.Stage) *Tables {
	t := &Tables{from: from, kinds: map[string]string{}, seen: map[string]bool{}}
	for _, k := range tableKinds {
		if _, isInLog := k.rootOf(from.URL()); isInLog {
			t.kinds[""] = k.name
		}
	}
	return t
}

// Note learns from a path that is in the stage.
func (t *Tables) Note(file string) {
	for _, k := range tableKinds {
		if root, found := k.rootOf(file); found {
			t.kinds[root] = k.name
		}
	}
}

// Listed says that every path with the prefix has been noted.
func (t *Tables) Listed(prefix string) { t.listed = append(t.listed, prefix) }

// Add has the next Search cover the folders above a file.
func (t *Tables) Add(file string) {
	if !hasEnding(file, tableExtensions) {
		return
	}
	for folder := range foldersAbove(file) {
		if t.seen[folder] {
			return // and so were those above
		}
		t.seen[folder] = true
		t.unprobed = append(t.unprobed, folder)
	}
}

// foldersAbove yields a path's folders from the innermost. The last is the stage's own, "".
func foldersAbove(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := file; ; {
			folder := rest[:strings.LastIndexByte(rest, '/')+1]
			if !yield(folder) || folder == "" {
				return
			}
			rest = folder[:len(folder)-1]
		}
	}
}

// Search looks for logs in the folders that were added, unless a listing has covered them.
func (t *Tables) Search(ctx context.Context) error {
	folders := t.unprobed
	t.unprobed = nil
	if slices.Contains(folders, "") {
		if err := t.searchAboveStage(ctx); err != nil {
			return err
		}
	}
	folders = slices.DeleteFunc(folders, t.isListed)
	if err := t.listIfCheaper(ctx, folders); err != nil {
		return err
	}
	found, err := probe(ctx, t.from.Backend(), slices.DeleteFunc(folders, t.isListed), tableKinds)
	if err != nil {
		return fmt.Errorf("stage %q: %w", t.from.Name(), err)
	}
	maps.Copy(t.kinds, found)
	return nil
}

func (t *Tables) isListed(folder string) bool {
	return slices.ContainsFunc(t.listed, func(prefix string) bool { return strings.HasPrefix(folder, prefix) })
}

// listIfCheaper spares the probes of many folders, as when each file has its own,
// by one listing of what they share. It gives up once probes would cost less.
func (t *Tables) listIfCheaper(ctx context.Context, folders []string) error {
	const fewFolders, filesWorthAProbe = 16, 100
	if len(folders) <= fewFolders {
		return nil
	}
	prefix := sharedFolder(folders)
	left := filesWorthAProbe * len(folders)
	for file, err := range t.from.List(ctx, prefix) {
		if left == 0 || showsNothing(err) {
			return nil
		}
		if err != nil {
			return err
		}
		t.Note(file.Path)
		left--
	}
	t.Listed(prefix)
	return nil
}

// sharedFolder returns the innermost folder that holds each of the folders, but for those above it.
func sharedFolder(folders []string) string {
	slices.Sort(folders)
	last := folders[len(folders)-1]
	for _, folder := range folders {
		if !strings.HasPrefix(last, folder) {
			for above := range foldersAbove(folder) {
				if strings.HasPrefix(last, above) {
					return above
				}
			}
		}
	}
	return last
}

// searchAboveStage finds the table that a local stage is a part of, as one at
// sales/year=2026 or sales/data is. Remote access ends at the stage's URL.
func (t *Tables) searchAboveStage(ctx context.Context) error {
	// Hudi's partitions may be plain folders, as deep as 2026/01/31.
	const plainPartitions = 3
	if !access.IsLocal(t.from.URL()) {
		return nil
	}
	folder := path.Clean(strings.TrimPrefix(access.RootOf(t.from.URL()).Real, "file://"))
	for plain := 0; folder != path.Dir(folder); {
		if path.Base(folder) != "data" && !strings.Contains(path.Base(folder), "=") {
			plain++
		}
		if plain > plainPartitions {
			break
		}
		kinds := tableKinds
		if plain > 0 {
			kinds = []tableKind{hudi}
		}
		folder = path.Dir(folder)
		found, err := probe(ctx, stage.Local(filepath.Clean(access.LocalPath(folder)), nil), []string{""}, kinds)
		if err != nil {
			return fmt.Errorf("above the stage %q: %w", t.from.Name(), err)
		}
		maps.Copy(t.kinds, found)
	}
	return nil
}

// probe returns the kinds of those folders that are tables.
func probe(ctx context.Context, backend stage.Backend, folders []string, kinds []tableKind) (map[string]string, error) {
	n := len(folders) * len(kinds)
	isTable, failures := make([]bool, n), make([]error, n)
	at := func(i int) (string, tableKind) { return folders[i/len(kinds)], kinds[i%len(kinds)] }
	ahead.Each(backend, 1, n, func(i int) {
		folder, kind := at(i)
		isTable[i], failures[i] = kind.isAt(ctx, backend, folder)
	})
	found := map[string]string{}
	for i, err := range failures {
		folder, kind := at(i)
		if err != nil {
			return nil, fmt.Errorf("look for the log of a table at %q: %w", folder+kind.log, err)
		}
		if isTable[i] {
			found[folder] = kind.name
		}
	}
	return found, nil
}

// isAt reads one page, since nearly every file of a log shows what it is.
func (k tableKind) isAt(ctx context.Context, backend stage.Backend, folder string) (bool, error) {
	page, _, err := backend.List(ctx, folder+k.log, "")
	if showsNothing(err) {
		return false, nil
	}
	return slices.ContainsFunc(page, func(file stage.File) bool {
		root, found := k.rootOf(strings.TrimPrefix(file.Path, folder))
		return found && root == ""
	}), err
}

// showsNothing reports whether a listing failed in a way that will last. Access
// may end at a prefix, and a pipe with events needs no right to list at all.
func showsNothing(err error) bool {
	return errors.Is(err, stage.ErrDenied) || errors.Is(err, stage.ErrInvalidPath) || errors.Is(err, stage.ErrNotFound)
}

// Check returns an error if the file is in a table that has been found.
func (t *Tables) Check(file string) error {
	if len(t.kinds) == 0 {
		return nil
	}
	for folder := range foldersAbove(file) {
		if kind, found := t.kinds[folder]; found {
			return fmt.Errorf("%q belongs to %s, whose files are not its rows, since they may hold rows that were deleted or replaced; "+
				"export the table with an engine that reads its log, or name each file in full to load it as it is", file, kind)
		}
	}
	return nil
}
