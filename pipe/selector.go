package pipe

import (
	"context"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/internal/hidden"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// selector finds the files that a Copy's Prefix, Pattern and Files select, loaded or not.
type selector struct {
	stage   *stage.Stage
	prefix  string
	pattern *regexp.Regexp
	names   []string
}

// fileVisitor takes a selected file, and the reason to skip it if it is not data.
type fileVisitor func(file stage.File, skip loadmeta.Reason) error

// selectFiles visits the files that a Copy selects, in order, and keeps none of them. It
// returns the paths that Files names and the stage lacks. The files are fit to load only if
// selectFiles succeeds, since the last path of a listing can show them to be a table's.
func selectFiles(ctx context.Context, from *stage.Stage, c Copy, pattern *regexp.Regexp, visit fileVisitor) (missing []string, err error) {
	s := selector{stage: from, prefix: c.Prefix, pattern: pattern, names: c.Files}
	if len(s.names) > 0 {
		return s.statNamed(ctx, visit)
	}
	return nil, s.list(ctx, visit)
}

// list visits the files that match. It shows the finder of tables every path, since the
// log of a Delta, Hudi or Iceberg table need not match the pattern.
func (s selector) list(ctx context.Context, visit fileVisitor) error {
	tables := tableScreen{Tables: hidden.NewTables(s.stage)}
	for file, err := range wiring.Of[stage.Stage]().NewWithLinks(s.stage).List(ctx, s.prefix) {
		if err != nil {
			return err
		}
		tables.Note(file.Path)
		if err := s.visitListed(ctx, file, &tables, visit); err != nil {
			return err
		}
	}
	tables.Listed(s.prefix)
	return tables.refuse(ctx)
}

func (s selector) visitListed(ctx context.Context, file stage.File, tables *tableScreen, visit fileVisitor) error {
	// A link to a folder is reported whatever the pattern, which its files might fit.
	if link, isLink := strings.CutSuffix(file.Path, "/"); isLink {
		return visit(stage.File{Path: link}, loadmeta.UnusableLink)
	}
	if s.pattern != nil && !s.pattern.MatchString(file.Path) {
		return nil
	}
	rules := hidden.Rules{Prefix: s.prefix, Pattern: s.pattern, Unfinished: access.MayBeUnfinished(s.stage.URL(), file)}
	if skip := rules.Reason(file.Path); skip != "" {
		return visit(file, skip)
	}
	if file.Path == s.prefix {
		return visit(file, "") // a file that Prefix names in full is never taken for another tool's
	}
	isManifest, err := rules.IsManifest(ctx, s.stage.Backend(), file)
	if err != nil {
		return err
	}
	tables.Add(file.Path)
	if isManifest {
		return visit(file, loadmeta.JobFile)
	}
	tables.addData(file.Path)
	return visit(file, "")
}

// tableScreen refuses the files of Delta, Hudi and Iceberg tables.
type tableScreen struct {
	*hidden.Tables
	// firstFiles has the first of each run of files in one folder, since the folder decides.
	firstFiles []string
	folder     string // of the latest run
}

func (t *tableScreen) addData(file string) {
	folder, _ := path.Split(file)
	if len(t.firstFiles) == 0 || folder != t.folder {
		t.firstFiles = append(t.firstFiles, file)
		t.folder = folder
	}
}

// refuse returns an error if a file of addData belongs to a table.
func (t *tableScreen) refuse(ctx context.Context) error {
	if err := t.Search(ctx); err != nil {
		return err
	}
	for _, file := range t.firstFiles {
		if err := t.Check(file); err != nil {
			return err
		}
	}
	return nil
}

// statNamed looks up the files of Copy.Files.
func (s selector) statNamed(ctx context.Context, visit fileVisitor) (missing []string, err error) {
	paths := s.namedPaths()
	files := make([]stage.File, len(paths))
	errs := make([]error, len(paths))
	ahead.Each(s.stage.Backend(), 1, len(paths), func(i int) {
		files[i], errs[i] = s.stage.Stat(ctx, paths[i])
	})
	for i, err := range errs {
		if errors.Is(err, stage.ErrNotFound) {
			missing = append(missing, paths[i])
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := visit(files[i], ""); err != nil {
			return nil, err
		}
	}
	return missing, nil
}

// namedPaths puts the prefix before each name, and drops repeats.
func (s selector) namedPaths() []string {
	prefix := s.prefix
	isFolder := prefix == "" || strings.HasSuffix(prefix, "/")
	if !isFolder && access.IsInternal(s.stage.URL()) {
		prefix += "/" // as Snowflake does, on internal stages alone
		isFolder = true
	}
	var paths []string
	seen := map[string]bool{}
	for _, name := range s.names {
		if isFolder {
			name = strings.TrimPrefix(name, "/")
		}
		path := prefix + name
		if seen[path] {
			continue
		}
		seen[path] = true
		paths = append(paths, path)
	}
	return paths
}
