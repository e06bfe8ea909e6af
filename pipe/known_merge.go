package pipe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/penstock/penstock/internal/catalog"
)

// knownMerge pairs the paths of a listing with a pipe's known files that are not absent.
//
// Both come in byte order, so the merge holds one page of known files, and those that the
// listing has passed over. A backend that lists out of order finds its files among the
// latter, and gets the same result with more memory.
type knownMerge struct {
	catalog *catalog.Catalog
	pipe    catalog.Pipe
	prefix  string

	page       []catalog.KnownFile
	ahead      []catalog.KnownFile // the part of the page that the listing has not reached
	nextPage   string              // the least path that the next page can have
	isLastPage bool
	passed     map[string]catalog.KnownFile // by path
}

func newKnownMerge(c *catalog.Catalog, pipe catalog.Pipe, prefix string) *knownMerge {
	return &knownMerge{catalog: c, pipe: pipe, prefix: prefix, nextPage: prefix, passed: map[string]catalog.KnownFile{}}
}

// take returns the known file of a listed path, or zero if there is none.
func (m *knownMerge) take(ctx context.Context, path string) (catalog.KnownFile, error) {
	for {
		if err := m.fill(ctx); err != nil {
			return catalog.KnownFile{}, err
		}
		if len(m.ahead) == 0 || m.ahead[0].Path > path {
			break
		}
		known := m.ahead[0]
		m.ahead = m.ahead[1:]
		if known.Path == path {
			return known, nil
		}
		m.passed[known.Path] = known
	}
	known := m.passed[path]
	delete(m.passed, path)
	return known, nil
}

// untaken ends the merge, and returns the known paths that the listing lacked.
func (m *knownMerge) untaken(ctx context.Context) ([]string, error) {
	paths := slices.Sorted(maps.Keys(m.passed))
	for {
		if err := m.fill(ctx); err != nil {
			return nil, err
		}
		if len(m.ahead) == 0 {
			return paths, nil
		}
		for _, known := range m.ahead {
			paths = append(paths, known.Path)
		}
		m.ahead = nil
	}
}

// fill leaves ahead empty only if there are no more known files.
func (m *knownMerge) fill(ctx context.Context) error {
	if len(m.ahead) > 0 || m.isLastPage {
		return nil
	}
	page, err := m.catalog.KnownFrom(ctx, m.pipe, m.nextPage, m.page)
	if err != nil {
		return fmt.Errorf("read the known files: %w", err)
	}
	m.page = page
	m.ahead = slices.DeleteFunc(page, func(f catalog.KnownFile) bool { return !strings.HasPrefix(f.Path, m.prefix) })
	m.isLastPage = len(m.ahead) < catalog.KnownPage
	if !m.isLastPage {
		m.nextPage = m.ahead[len(m.ahead)-1].Path + "\x00" // the least path after the page
	}
	return nil
}
