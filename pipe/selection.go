package pipe

import (
	"iter"

	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// candidate is a selected file, and the reason to skip it if there is one.
type candidate struct {
	file     load.File
	skip     loadmeta.Reason
	isJudged bool // skip is a verdict of the load metadata
}

// loadedFile is all that a result needs of a file that was loaded before.
type loadedFile struct {
	path   string
	size   int64
	before int // the index of the candidate that follows the file
}

func (f loadedFile) candidate() candidate {
	return candidate{file: load.File{File: stage.File{Path: f.path, Size: f.size}}, skip: loadmeta.AlreadyLoaded}
}

// skippedCandidate is a candidate that is not to be read.
type skippedCandidate struct {
	candidate
	index int // among all the candidates
}

// selection is the files that a bulk COPY is about, each held once. In a rerun nearly all
// of them were loaded before, so those are kept apart in a small form, or not at all.
type selection struct {
	toRead      []load.File // the candidates that have no reason to be skipped
	skipped     []skippedCandidate
	loadedPages [][]loadedFile
	missing     []string // the paths that Files names and the stage lacks

	count      int  // of the files that the stage has, kept or not
	hasDurable bool // some file is not in this process's memory
}

// setCandidates takes the candidates once each has its last verdict.
func (s *selection) setCandidates(candidates []*candidate) {
	s.toRead = make([]load.File, 0, len(candidates))
	for i, c := range candidates {
		if c.skip == "" {
			s.toRead = append(s.toRead, c.file)
		} else {
			s.skipped = append(s.skipped, skippedCandidate{*c, i})
		}
	}
}

// all yields the files that were kept, in order.
func (s selection) all() iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		next, toRead, skipped := 0, s.toRead, s.skipped
		yieldCandidates := func(end int) (more bool) {
			for ; next < end; next++ {
				var c candidate
				if len(skipped) > 0 && skipped[0].index == next {
					c, skipped = skipped[0].candidate, skipped[1:]
				} else {
					c.file, toRead = toRead[0], toRead[1:]
				}
				if !yield(c) {
					return false
				}
			}
			return true
		}
		for _, page := range s.loadedPages {
			for _, f := range page {
				if !yieldCandidates(f.before) || !yield(f.candidate()) {
					return
				}
			}
		}
		yieldCandidates(len(s.toRead) + len(s.skipped))
	}
}

// kept returns how many files all yields.
func (s selection) kept() int {
	n := len(s.toRead) + len(s.skipped)
	for _, page := range s.loadedPages {
		n += len(page)
	}
	return n
}
