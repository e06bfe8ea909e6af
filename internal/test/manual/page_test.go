package manual_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/penstock/penstock/internal/test/testenv"
)

// page is a Markdown file, split into its fenced blocks and the rest.
type page struct {
	name   string   // its path in the checkout
	prose  []string // every line, with those of the blocks left empty
	blocks []block
}

type block struct {
	language string
	line     int // of its first line of text
	text     string
}

func checkout(t *testing.T) fs.FS { return os.DirFS(testenv.Root(t)) }

func pages(t *testing.T, files fs.FS) []page {
	t.Helper()
	var all []page
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		names, err := fs.Glob(files, pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			all = append(all, readPage(t, files, name))
		}
	}
	if len(all) == 0 {
		t.Fatal("found no page")
	}
	return all
}

func readPage(t *testing.T, files fs.FS, name string) page {
	t.Helper()
	content, err := fs.ReadFile(files, name)
	if err != nil {
		t.Fatal(err)
	}
	p := page{name: name, prose: strings.Split(string(content), "\n")}
	var open *block
	for i, line := range p.prose {
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case open == nil && !isFence:
			continue
		case open == nil:
			open = &block{language: language, line: i + 2}
		case isFence:
			p.blocks, open = append(p.blocks, *open), nil
		default:
			open.text += line + "\n"
		}
		p.prose[i] = ""
	}
	if open != nil {
		t.Fatalf("%s:%d: the block is never closed", name, open.line-1)
	}
	return p
}
