package manual_test

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	codeSpan    = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`^#+ +(.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksResolve(t *testing.T) {
	for _, fault := range brokenLinks(t, checkout(t)) {
		t.Error(fault)
	}
}

func TestABrokenLinkIsFound(t *testing.T) {
	got := brokenLinks(t, fstest.MapFS{
		"README.md": {Data: []byte("# Top\n[a](docs/a.md#a-bc) [b](docs/b.md) `[c](c)`\n[d](docs/a.md#comment) [e](https://example.com)")},
		"docs/a.md": {Data: []byte("## A `b.c`\n```sh\n# comment\n```\n[a](../README.md#top) [b](#a-bc) [c](#top)")},
	})
	want := []string{
		"README.md:2: there is no docs/b.md",
		"README.md:3: docs/a.md has no heading #comment",
		"docs/a.md:5: docs/a.md has no heading #top",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func brokenLinks(t *testing.T, files fs.FS) (faults []string) {
	t.Helper()
	for _, p := range pages(t, files) {
		for i, line := range p.prose {
			for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, ""), -1) {
				if strings.Contains(match[1], "://") {
					continue
				}
				relative, anchor, _ := strings.Cut(match[1], "#")
				target := p.name
				if relative != "" {
					target = path.Join(path.Dir(p.name), relative)
				}
				if _, err := fs.Stat(files, target); err != nil {
					faults = append(faults, fmt.Sprintf("%s:%d: there is no %s", p.name, i+1, target))
				} else if anchor != "" && !slices.Contains(anchors(readPage(t, files, target)), anchor) {
					faults = append(faults, fmt.Sprintf("%s:%d: %s has no heading #%s", p.name, i+1, target, anchor))
				}
			}
		}
	}
	return faults
}

// anchors spells the page's headings as GitHub does in links.
func anchors(p page) (all []string) {
	for _, line := range p.prose {
		if match := heading.FindStringSubmatch(line); match != nil {
			all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
		}
	}
	return all
}
