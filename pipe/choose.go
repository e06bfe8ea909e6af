package pipe

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/ahead"
	"github.com/penstock/penstock/internal/digest"
	"github.com/penstock/penstock/internal/hidden"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/internal/wiring"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// candidate is a selected file, and the reason to skip it if there is one.
type candidate struct {
	load.File
	skip loadmeta.Reason
}

// purpose is what files are chosen for.
type purpose int

const (
	toLoad       purpose = iota
	toTry                // as toLoad, but the metadata is not renewed
	toTryPartial         // as toTry, and files that loaded in part are not skipped
)

// choose selects the files, and judges each. missing are the named files that are not there.
func (b *bound) choose(ctx context.Context, why purpose) (chosen []candidate, missing []string, err error) {
	chosen, missing, err = b.candidates(ctx)
	if err != nil {
		return nil, nil, err
	}
	verdicts, err := b.judge(ctx, dataFiles(chosen), why)
	if err != nil {
		return nil, nil, err
	}
	root := access.RootOf(b.from.URL())
	for i := range chosen {
		c := &chosen[i]
		if c.skip != "" {
			continue
		}
		v := verdicts[0]
		verdicts = verdicts[1:]
		if v.Err != nil {
			return nil, nil, v.Err
		}
		c.RealURL, c.Digest = root.LinkedURL(c.File.File), v.Digest
		if !b.readsAnyway(v, why) {
			c.skip = v.Skip
		}
		// DeleteWhere takes away the old rows of a file, which must then load whole.
		if b.deletion == nil {
			c.Earlier = load.EarlierOf(v)
		}
	}
	skipSecondPaths(chosen)
	b.applyLimits(chosen)
	return chosen, missing, nil
}

func (b *bound) readsAnyway(v loadmeta.Verdict, why purpose) bool {
	if v.Skip == loadmeta.Uncertain {
		return b.LoadUncertainFiles
	}
	return why == toTryPartial && v.Previous != nil && v.Previous.ErrorsSeen > 0
}

// skipSecondPaths leaves one path to each file that is to be read.
func skipSecondPaths(chosen []candidate) {
	for _, i := range secondPaths(len(chosen), func(i int) (stage.File, bool) { return chosen[i].File.File, chosen[i].skip == "" }) {
		chosen[i].skip = loadmeta.SameFile
	}
}

// secondPaths looks among n files, of which at gives each and whether it counts.
// It returns the links whose target is there itself, or through an earlier link.
func secondPaths(n int, at func(i int) (file stage.File, counts bool)) (links []int) {
	taken := map[string]bool{} // by target
	for i := range n {
		if file, counts := at(i); counts && file.Target != "" {
			taken[file.Target] = false
		}
	}
	for i := range n {
		file, counts := at(i)
		if _, isTarget := taken[file.Path]; counts && isTarget {
			taken[file.Path] = true
		}
	}
	for i := range n {
		file, counts := at(i)
		if !counts || file.Target == "" {
			continue
		}
		if taken[file.Target] {
			links = append(links, i)
		}
		taken[file.Target] = true
	}
	return links
}

// applyLimits acts on SizeLimit and DedupByContent.
func (b *bound) applyLimits(chosen []candidate) {
	var total int64
	contents := map[string]bool{}
	for i := range chosen {
		switch c := &chosen[i]; {
		case c.skip != "":
		case b.SizeLimit > 0 && total > b.SizeLimit:
			c.skip = loadmeta.OverSizeLimit
		case b.DedupByContent && c.Digest != "" && contents[c.Digest]:
			c.skip = loadmeta.TwinNotLoaded // until it is
		default:
			total += c.Size
			contents[c.Digest] = true
		}
	}
}

func (b *bound) judge(ctx context.Context, files []stage.File, why purpose) ([]loadmeta.Verdict, error) {
	if b.Force {
		return b.judgeForced(ctx, files)
	}
	verdicts, err := b.checkMetadata(ctx, files, why)
	if err != nil {
		return nil, err
	}
	return verdicts, b.recallUnpurged(ctx, files, verdicts)
}

func (b *bound) checkMetadata(ctx context.Context, files []stage.File, why purpose) ([]loadmeta.Verdict, error) {
	metadata := inside{}.TableMetadata(b.lake, b.table)
	if why == toLoad {
		return ledgers.CheckAndRenew(ctx, metadata, b.from, b.identity(), files)
	}
	return metadata.Check(ctx, b.from, b.identity(), files...)
}

// judgeForced skips no file. It only finds the digests that DedupByContent compares.
func (b *bound) judgeForced(ctx context.Context, files []stage.File) ([]loadmeta.Verdict, error) {
	verdicts := make([]loadmeta.Verdict, len(files))
	for i := 0; i < len(files) && b.DedupByContent; i++ {
		var err error
		verdicts[i].Digest, err = digest.Of(ctx, b.from.Backend(), files[i])
		// The load reports a file that has changed or gone.
		if err != nil && load.ReasonToSkip(err) == loadmeta.Unreadable {
			return nil, err
		}
	}
	return verdicts, nil
}

func (b *bound) identity() loadmeta.Identity {
	if b.DedupByContent {
		return loadmeta.ByContent
	}
	return loadmeta.ByPathAndContent
}

// files returns the selected files that are data, loaded or not.
func (b *bound) files(ctx context.Context) (files []stage.File, missing []string, err error) {
	all, missing, err := b.candidates(ctx)
	return dataFiles(all), missing, err
}

func dataFiles(all []candidate) []stage.File {
	files := make([]stage.File, 0, len(all))
	for i := range all {
		if all[i].skip == "" {
			files = append(files, all[i].File.File)
		}
	}
	return files
}

// candidates returns the selected files. Those that are no data have a reason to skip them.
func (b *bound) candidates(ctx context.Context) (all []candidate, missing []string, err error) {
	if len(b.Files) == 0 {
		all, err = b.listed(ctx)
		return all, nil, err
	}
	files, missing, err := b.named(ctx)
	for _, file := range files {
		all = append(all, candidate{File: load.File{File: file}})
	}
	return all, missing, err
}

func (b *bound) listed(ctx context.Context) ([]candidate, error) {
	// Pages that are joined once cost less than a long list that is copied as it grows.
	const pageSize = 512
	var pages [][]candidate
	var page []candidate
	names := hidden.Rules{Prefix: b.Prefix, Pattern: b.pattern}
	tables := hidden.NewTables(b.from)
	for file, err := range wiring.Of[stage.Stage]().ListWithLinks(ctx, b.from, b.Prefix) {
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
			page = append(page, candidate{load.File{File: stage.File{Path: link}}, loadmeta.UnusableLink})
			continue
		}
		if b.pattern != nil && !b.pattern.MatchString(file.Path) {
			continue
		}
		names.Unfinished = access.MayBeUnfinished(b.from.URL(), file)
		page = append(page, candidate{load.File{File: file}, names.Reason(file.Path)})
	}
	tables.Listed(b.Prefix)
	all := slices.Concat(append(pages, page)...)
	if err := b.screen(ctx, all, tables); err != nil {
		return nil, err
	}
	return all, nil
}

// holdsNoRows reports whether a reason to skip a path leaves no rows unloaded.
func holdsNoRows(reason loadmeta.Reason) bool {
	switch reason {
	case loadmeta.Unfinished, loadmeta.JobFile, loadmeta.SameFile, loadmeta.UnusableLink:
		return true
	default:
		return false
	}
}

func (b *bound) named(ctx context.Context) (files []stage.File, missing []string, err error) {
	prefix := b.Prefix
	if prefix != "" && !strings.HasSuffix(prefix, "/") && access.IsInternal(b.from.URL()) {
		prefix += "/" // as Snowflake does, on internal stages alone
	}
	var paths []string
	seen := map[string]bool{}
	for _, name := range b.Files {
		if prefix == "" || strings.HasSuffix(prefix, "/") {
			name = strings.TrimPrefix(name, "/")
		}
		if path := prefix + name; !seen[path] {
			seen[path], paths = true, append(paths, path)
		}
	}
	found, faults := make([]stage.File, len(paths)), make([]error, len(paths))
	ahead.Each(b.from.Backend(), 1, len(paths), func(i int) { found[i], faults[i] = b.from.Stat(ctx, paths[i]) })
	for i, err := range faults {
		switch {
		case errors.Is(err, stage.ErrNotFound):
			missing = append(missing, paths[i])
		case err != nil:
			return nil, nil, err
		default:
			files = append(files, found[i])
		}
	}
	return files, missing, nil
}

func missingFile(code, path string) *format.RowError {
	return &format.RowError{Code: code, File: path, Message: "the stage has no such file"}
}

func (b *bound) missingOutcome(path string) loadmeta.Outcome {
	return loadmeta.Outcome{
		Path: path, Status: loadmeta.Failed, ErrorsSeen: 1, ErrorLimit: b.spec.OnError.Limit(0),
		FirstError: missingFile(types.CodeMissingFileRow, path),
	}
}

func compilePattern(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	// Alone first, so that a stray bracket cannot break out of the anchors.
	compiled, err := regexp.Compile(pattern)
	if err == nil {
		compiled, err = regexp.Compile(`^(?s:` + pattern + `)$`)
	}
	if err != nil {
		return nil, fmt.Errorf("the Pattern is not a regular expression such as `.*[.]csv`: %w", err)
	}
	return compiled, nil
}
