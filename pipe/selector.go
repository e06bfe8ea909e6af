package pipe

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/internal/hidden"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// candidate is a selected file, and the reason to skip it if there is one.
type candidate struct {
	file load.File
	skip loadmeta.Reason
}

// selection is the files that a bulk COPY is about.
type selection struct {
	candidates []candidate
	missing    []string // the paths that Files names and the stage lacks
}

// toRead returns the files that have no reason to be skipped.
func (s selection) toRead() []load.File {
	files := make([]load.File, 0, len(s.candidates))
	for i := range s.candidates {
		if c := &s.candidates[i]; c.skip == "" {
			files = append(files, c.file)
		}
	}
	return files
}

// stagedToRead is toRead, as the stage describes the files.
func (s selection) stagedToRead() []stage.File {
	files := make([]stage.File, 0, len(s.candidates))
	for i := range s.candidates {
		if c := &s.candidates[i]; c.skip == "" {
			files = append(files, c.file.File)
		}
	}
	return files
}

// selector finds the files that a Copy's Prefix, Pattern and Files select, loaded or not.
type selector struct {
	stage   *stage.Stage
	prefix  string
	pattern *regexp.Regexp
	names   []string
}

// selectFiles returns the files that a Copy selects. A file that is not data has a reason to skip it.
func selectFiles(ctx context.Context, from *stage.Stage, c Copy, pattern *regexp.Regexp) (selection, error) {
	s := selector{stage: from, prefix: c.Prefix, pattern: pattern, names: c.Files}
	if len(s.names) > 0 {
		return s.statNamed(ctx)
	}
	tables := hidden.NewTables(from)
	listed, err := s.list(ctx, tables)
	if err != nil {
		return selection{}, err
	}
	if err := s.skipManifests(ctx, listed, tables); err != nil {
		return selection{}, err
	}
	if err := s.refuseTableFiles(ctx, listed, tables); err != nil {
		return selection{}, err
	}
	return selection{candidates: listed}, nil
}

// list returns the files that match. It shows tables every path, since the log of
// a Delta, Hudi or Iceberg table need not match the pattern.
func (s selector) list(ctx context.Context, tables *hidden.Tables) ([]candidate, error) {
	// Pages that are joined once cost less than a long list that is copied as it grows.
	const pageSize = 512
	var pages [][]candidate
	var page []candidate
	rules := hidden.Rules{Prefix: s.prefix, Pattern: s.pattern}
	for file, err := range wiring.Of[stage.Stage]().NewWithLinks(s.stage).List(ctx, s.prefix) {
		if err != nil {
			return nil, err
		}
		tables.Note(file.Path)
		if len(page) == pageSize {
			pages = append(pages, page)
			page = make([]candidate, 0, pageSize)
		}
		// A link to a folder is reported whatever the pattern, which its files might fit.
		if link, isLink := strings.CutSuffix(file.Path, "/"); isLink {
			page = append(page, candidate{file: load.File{File: stage.File{Path: link}}, skip: loadmeta.UnusableLink})
			continue
		}
		if s.pattern != nil && !s.pattern.MatchString(file.Path) {
			continue
		}
		rules.Unfinished = access.MayBeUnfinished(s.stage.URL(), file)
		page = append(page, candidate{file: load.File{File: file}, skip: rules.Reason(file.Path)})
	}
	tables.Listed(s.prefix)
	pages = append(pages, page)
	return slices.Concat(pages...), nil
}

// needsScreening reports whether a listed file may turn out to be another tool's,
// although its name does not show that. A file that Prefix names in full is exempt.
func (s selector) needsScreening(c *candidate) bool {
	return c.skip == "" && c.file.Path != s.prefix
}

// skipManifests skips other tools' manifests, and tells tables which files to ask about.
func (s selector) skipManifests(ctx context.Context, listed []candidate, tables *hidden.Tables) error {
	rules := hidden.Rules{Prefix: s.prefix, Pattern: s.pattern}
	for i := range listed {
		c := &listed[i]
		if !s.needsScreening(c) {
			continue
		}
		isManifest, err := rules.IsManifest(ctx, s.stage.Backend(), c.file.File)
		if err != nil {
			return err
		}
		if isManifest {
			c.skip = loadmeta.JobFile
		}
		tables.Add(c.file.Path)
	}
	return nil
}

// refuseTableFiles returns an error if a file belongs to a Delta, Hudi or Iceberg table.
func (s selector) refuseTableFiles(ctx context.Context, listed []candidate, tables *hidden.Tables) error {
	if err := tables.Search(ctx); err != nil {
		return err
	}
	for i := range listed {
		c := &listed[i]
		if !s.needsScreening(c) {
			continue
		}
		if err := tables.Check(c.file.Path); err != nil {
			return err
		}
	}
	return nil
}

// statNamed looks up the files of Copy.Files.
func (s selector) statNamed(ctx context.Context) (selection, error) {
	paths := s.namedPaths()
	files := make([]stage.File, len(paths))
	errs := make([]error, len(paths))
	ahead.Each(s.stage.Backend(), 1, len(paths), func(i int) {
		files[i], errs[i] = s.stage.Stat(ctx, paths[i])
	})
	var named selection
	for i, err := range errs {
		switch {
		case errors.Is(err, stage.ErrNotFound):
			named.missing = append(named.missing, paths[i])
		case err != nil:
			return selection{}, err
		default:
			named.candidates = append(named.candidates, candidate{file: load.File{File: files[i]}})
		}
	}
	return named, nil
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
