package pipe

import (
	"context"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/digest"
	"github.com/penstock/penstock/internal/durable"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// How bulk COPY chooses its files.
//
// The load metadata is asked about each page of the listing as the page comes, so memory
// grows with the new files and not with the stage. A cheap question comes first, and
// settles the files that are unchanged since they loaded. The rest get a verdict.
//
// Symbolic links wait for the end. All the paths to one file share their records, so a
// link is judged together with its target, which any page may have.

// purpose is what files are chosen for.
type purpose int

const (
	forLoad              purpose = iota
	forDryRun                    // as forLoad, but the metadata is not renewed
	forDryRunWithPartial         // as forDryRun, and files that loaded in part are not skipped
)

// filesPerPage is how many files are judged at a time.
const filesPerPage = 2000

// chooser is one call of choose.
type chooser struct {
	*resolvedCopy
	why         purpose
	keepsLoaded bool
	metadata    *loadmeta.LoadMetadata
	unpurged    map[string]string // versions by path; nil until a file is uncertain

	page   []candidate
	kept   []*candidate // of the pages before
	chosen selection
}

// choose selects a bulk COPY's files, and gives a reason to each file that is not to be
// read. Files that were loaded before may be left out, unless keepLoaded is set.
func (r *resolvedCopy) choose(ctx context.Context, why purpose, keepLoaded bool) (selection, error) {
	newMetadata := ledgers.NewForTable
	if why == forLoad {
		newMetadata = ledgers.NewForCopy
	}
	c := &chooser{resolvedCopy: r, why: why, keepsLoaded: keepLoaded}
	c.metadata = newMetadata(r.lake, r.table, pipePeers(r.lake, r.table))

	add := func(file stage.File, skip loadmeta.Reason) error { return c.add(ctx, file, skip) }
	missing, err := selectFiles(ctx, r.stage, r.copy, r.compiled.pattern, add)
	if err != nil {
		return selection{}, err
	}
	if err := c.finishPage(ctx); err != nil {
		return selection{}, err
	}
	if err := c.judge(ctx, linksAndTargets(c.kept)); err != nil {
		return selection{}, err
	}
	skipRedundantLinks(c.kept)
	r.applyLimits(c.kept)
	c.chosen.setCandidates(c.kept)
	c.chosen.missing = missing
	return c.chosen, nil
}

func (c *chooser) add(ctx context.Context, file stage.File, skip loadmeta.Reason) error {
	c.chosen.count++
	if !strings.HasPrefix(file.Version, durable.MemoryVersionPrefix) {
		c.chosen.hasDurable = true
	}
	c.page = append(c.page, candidate{file: load.File{File: file}, skip: skip})
	if len(c.page) < filesPerPage {
		return nil
	}
	return c.finishPage(ctx)
}

// finishPage judges the page's files but for links.
func (c *chooser) finishPage(ctx context.Context) error {
	undecided := make([]*candidate, 0, len(c.page))
	for i := range c.page {
		if f := &c.page[i]; f.skip == "" && f.file.Target == "" {
			undecided = append(undecided, f)
		}
	}
	changed, err := c.skipUnchanged(ctx, undecided)
	if err != nil {
		return err
	}
	if err := c.judge(ctx, changed); err != nil {
		return err
	}
	c.keepPage()
	return nil
}

// keepPage keeps what the COPY needs of a page's files, and starts the next page.
func (c *chooser) keepPage() {
	var loaded []loadedFile
	kept := c.page[:0]
	for _, f := range c.page {
		switch {
		case f.skip != loadmeta.AlreadyLoaded:
			kept = append(kept, f)
		case c.keepsLoaded:
			loaded = append(loaded, loadedFile{path: f.file.Path, size: f.file.Size, before: len(c.kept) + len(kept)})
		}
	}
	c.chosen.loadedPages = append(c.chosen.loadedPages, loaded)
	kept = slices.Clone(kept)
	for i := range kept {
		c.kept = append(c.kept, &kept[i])
	}
	c.page = c.page[:0]
}

// skipUnchanged skips the files that need no verdict, and returns the others.
func (c *chooser) skipUnchanged(ctx context.Context, candidates []*candidate) ([]*candidate, error) {
	mayReadLoaded := c.copy.Force || c.why == forDryRunWithPartial
	areNeighbours := len(c.copy.Files) == 0
	if mayReadLoaded || !areNeighbours || len(candidates) == 0 {
		return candidates, nil
	}
	unchanged, err := ledgers.FindUnchanged(ctx, c.metadata, c.stage, stagedFiles(candidates))
	if err != nil {
		return nil, err
	}
	others := candidates[:0]
	for i, f := range candidates {
		if unchanged[i] {
			f.skip = loadmeta.AlreadyLoaded
		} else {
			others = append(others, f)
		}
	}
	return others, nil
}

func stagedFiles(candidates []*candidate) []stage.File {
	files := make([]stage.File, len(candidates))
	for i, c := range candidates {
		files[i] = c.file.File
	}
	return files
}

// judge gives each candidate the verdict of the load metadata, in place of any earlier verdict.
func (c *chooser) judge(ctx context.Context, candidates []*candidate) error {
	if len(candidates) == 0 {
		return nil
	}
	verdicts, err := c.verdicts(ctx, stagedFiles(candidates))
	if err != nil {
		return err
	}
	return c.applyVerdicts(candidates, verdicts, c.why)
}

// verdicts asks the load metadata about each file.
func (c *chooser) verdicts(ctx context.Context, files []stage.File) ([]loadmeta.Verdict, error) {
	if c.copy.Force {
		return c.forcedVerdicts(ctx, files)
	}
	verdicts, err := c.metadata.Check(ctx, c.stage, c.copy.bulkIdentity(), files...)
	if err != nil {
		return nil, err
	}
	if err := c.recognizeUnpurged(ctx, files, verdicts); err != nil {
		return nil, err
	}
	return verdicts, nil
}

// forcedVerdicts skips no file. It only finds the digests that DedupByContent compares.
func (r *resolvedCopy) forcedVerdicts(ctx context.Context, files []stage.File) ([]loadmeta.Verdict, error) {
	verdicts := make([]loadmeta.Verdict, len(files))
	if !r.copy.DedupByContent {
		return verdicts, nil
	}
	for i, file := range files {
		sum, err := digest.Of(ctx, r.stage.Backend(), file)
		// A file that has changed or gone is left for the load to report.
		if err != nil && load.ReasonToSkip(err) == loadmeta.Unreadable {
			return nil, err
		}
		verdicts[i].Digest = sum
	}
	return verdicts, nil
}

// bulkIdentity is what makes two files the same file to bulk COPY.
func (c Copy) bulkIdentity() loadmeta.Identity {
	if c.DedupByContent {
		return loadmeta.ByContent
	}
	return loadmeta.ByPathAndContent
}

// applyVerdicts takes one verdict for each candidate.
func (r *resolvedCopy) applyVerdicts(candidates []*candidate, verdicts []loadmeta.Verdict, why purpose) error {
	root := access.RootOf(r.stage.URL())
	for i, c := range candidates {
		verdict := verdicts[i]
		if verdict.Err != nil {
			return verdict.Err
		}
		c.file.RealURL = root.LinkedURL(c.file.File)
		c.file.Digest = verdict.Digest
		c.isJudged = true
		c.skip = verdict.Skip
		if r.overridesSkip(verdict, why) {
			c.skip = ""
		}
		// DeleteWhere takes away the old rows of a file, which must then load whole.
		if r.deletion == nil {
			c.file.Earlier = load.EarlierOf(verdict)
		}
	}
	return nil
}

// overridesSkip reports whether the user asked to read a file that the metadata would skip.
func (r *resolvedCopy) overridesSkip(verdict loadmeta.Verdict, why purpose) bool {
	if verdict.Skip == loadmeta.Uncertain {
		return r.copy.LoadUncertainFiles
	}
	hadErrors := verdict.Previous != nil && verdict.Previous.ErrorsSeen > 0
	return why == forDryRunWithPartial && hadErrors
}

// applyLimits acts on SizeLimit and DedupByContent.
func (r *resolvedCopy) applyLimits(candidates []*candidate) {
	var total int64
	digests := map[string]bool{}
	for _, c := range candidates {
		if c.skip != "" {
			continue
		}
		switch {
		case r.copy.SizeLimit > 0 && total > r.copy.SizeLimit:
			c.skip = loadmeta.OverSizeLimit
		case r.copy.DedupByContent && c.file.Digest != "" && digests[c.file.Digest]:
			c.skip = loadmeta.TwinNotLoaded // the result says SameContent if the earlier file loads
		default:
			total += c.file.Size
			digests[c.file.Digest] = true
		}
	}
}
