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

// selection is the files that a bulk COPY is about. In a rerun nearly all of them were
// loaded before, so those are kept apart in a small form, or not at all.
type selection struct {
	candidates  []candidate
	loadedPages [][]loadedFile
	missing     []string // the paths that Files names and the stage lacks

	count      int  // of the files that the stage has, kept or not
	hasDurable bool // some file is not in this process's memory
}

// all yields the files that were kept, in order.
func (s selection) all() iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		next := 0
		yieldCandidates := func(end int) (more bool) {
			for ; next < end; next++ {
				if !yield(s.candidates[next]) {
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
		yieldCandidates(len(s.candidates))
	}
}

// kept returns how many files all yields.
func (s selection) kept() int {
	n := len(s.candidates)
	for _, page := range s.loadedPages {
		n += len(page)
	}
	return n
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
