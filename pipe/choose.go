package pipe

import (
	"context"
	"iter"

	"github.com/penstock/penstock/internal/access"
	"github.com/penstock/penstock/internal/digest"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// purpose is what files are chosen for.
type purpose int

const (
	forLoad              purpose = iota
	forDryRun                    // as forLoad, but the metadata is not renewed
	forDryRunWithPartial         // as forDryRun, and files that loaded in part are not skipped
)

// choose selects a bulk COPY's files, and gives a reason to each file that is not to be read.
func (r *resolvedCopy) choose(ctx context.Context, why purpose) (selection, error) {
	chosen, err := selectFiles(ctx, r.stage, r.copy, r.compiled.pattern)
	if err != nil {
		return selection{}, err
	}
	verdicts, err := r.verdicts(ctx, chosen.stagedToRead(), why)
	if err != nil {
		return selection{}, err
	}
	if err := r.applyVerdicts(chosen.candidates, verdicts, why); err != nil {
		return selection{}, err
	}
	skipRedundantLinks(chosen.candidates)
	r.applyLimits(chosen.candidates)
	return chosen, nil
}

// verdicts asks the load metadata about each file.
func (r *resolvedCopy) verdicts(ctx context.Context, files []stage.File, why purpose) ([]loadmeta.Verdict, error) {
	if r.copy.Force {
		return r.forcedVerdicts(ctx, files)
	}
	newMetadata := ledgers.NewForTable
	if why == forLoad {
		newMetadata = ledgers.NewForCopy
	}
	metadata := newMetadata(r.lake, r.table, pipePeers(r.lake, r.table))
	verdicts, err := metadata.Check(ctx, r.stage, r.copy.bulkIdentity(), files...)
	if err != nil {
		return nil, err
	}
	if err := r.recognizeUnpurged(ctx, files, verdicts); err != nil {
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

// applyVerdicts takes one verdict for each candidate that is not skipped already.
func (r *resolvedCopy) applyVerdicts(candidates []candidate, verdicts []loadmeta.Verdict, why purpose) error {
	root := access.RootOf(r.stage.URL())
	for i := range candidates {
		c := &candidates[i]
		if c.skip != "" {
			continue
		}
		verdict := verdicts[0]
		verdicts = verdicts[1:]
		if verdict.Err != nil {
			return verdict.Err
		}
		c.file.RealURL = root.LinkedURL(c.file.File)
		c.file.Digest = verdict.Digest
		if !r.overridesSkip(verdict, why) {
			c.skip = verdict.Skip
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

// skipRedundantLinks leaves one path to each file that is to be read.
func skipRedundantLinks(candidates []candidate) {
	toRead := func(yield func(int, *stage.File) bool) {
		for i := range candidates {
			c := &candidates[i]
			if c.skip != "" {
				continue
			}
			if !yield(i, &c.file.File) {
				return
			}
		}
	}
	for _, i := range redundantLinks(toRead) {
		candidates[i].skip = loadmeta.SameFile
	}
}

// redundantLinks returns the indexes of the symbolic links whose target is among
// the files itself, or is reached through an earlier link.
func redundantLinks(files iter.Seq2[int, *stage.File]) []int {
	reached := map[string]bool{} // has a key for each target of a link
	for _, file := range files {
		if file.Target != "" {
			reached[file.Target] = false
		}
	}
	for _, file := range files {
		if _, isTarget := reached[file.Path]; isTarget {
			reached[file.Path] = true
		}
	}
	var redundant []int
	for i, file := range files {
		if file.Target == "" {
			continue
		}
		if reached[file.Target] {
			redundant = append(redundant, i)
		}
		reached[file.Target] = true
	}
	return redundant
}

// applyLimits acts on SizeLimit and DedupByContent.
func (r *resolvedCopy) applyLimits(candidates []candidate) {
	var total int64
	digests := map[string]bool{}
	for i := range candidates {
		c := &candidates[i]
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
