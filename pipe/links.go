package pipe

import (
	"iter"

	"github.com/penstock/penstock/loadmeta"
	"github.com/penstock/penstock/stage"
)

// linksAndTargets returns the links that are data, and the files they lead to that had a verdict.
func linksAndTargets(candidates []*candidate) []*candidate {
	isDataLink := func(c *candidate) bool { return c.skip == "" && c.file.Target != "" }
	targets := map[string]bool{}
	for _, c := range candidates {
		if isDataLink(c) {
			targets[c.file.Target] = true
		}
	}
	var linked []*candidate
	for _, c := range candidates {
		if isDataLink(c) || (c.isJudged && targets[c.file.Path]) {
			linked = append(linked, c)
		}
	}
	return linked
}

// skipRedundantLinks leaves one path to each file that is to be read.
func skipRedundantLinks(candidates []*candidate) {
	toRead := func(yield func(int, *stage.File) bool) {
		for i, c := range candidates {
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
