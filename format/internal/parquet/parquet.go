// Package parquet reads Apache Parquet files.
//
// A row group is a columnar.Part. It has a reader for each wanted leaf of the
// schema, which holds one page and the dictionary, and moves them all forward
// in steps of whole rows.
package parquet

import (
	"fmt"
	"io"

	"github.com/penstock/penstock/format/internal/columnar"
	"github.com/penstock/penstock/format/internal/decode"
	"github.com/penstock/penstock/internal/filetype"
)

// A file beyond these limits is refused.
const (
	maxFooter     = 256 << 20
	maxFields     = 100_000 // elements of the schema
	maxPageHeader = 16 << 20
	maxPage       = 256 << 20
	maxHeld       = 1 << 30 // the current pages and dictionaries of a row group's columns
)

// Format is Parquet with its options.
type Format struct {
	BinaryAsText bool
}

// Kind implements columnar.Format.
func (Format) Kind() filetype.Kind { return filetype.Parquet }

// Open implements columnar.Format.
func (f Format) Open(in *decode.Input) (columnar.File, error) {
	source, size, err := in.Ranges()
	if err != nil {
		return nil, err
	}
	footer, dataEnd, err := readFooter(in, source, size)
	if err != nil {
		return nil, err
	}
	root, err := newSchema(footer, f)
	if err != nil {
		return nil, err
	}
	if err := findSidecars(root, footer.RowGroups); err != nil {
		return nil, err
	}
	return &file{source: source, dataEnd: dataEnd, root: root, groups: footer.RowGroups, likelyPage: footer.likelyPage()}, nil
}

type file struct {
	source     io.ReaderAt
	dataEnd    int64 // where the footer starts
	root       *node
	groups     []groupMetadata // those still to read
	likelyPage int64
}

func (f *file) Schema() *columnar.Type { return f.root.Type }

func (f *file) NextPart(fields []int) (columnar.Part, error) {
	for len(f.groups) > 0 {
		group := &f.groups[0]
		if f.groups = f.groups[1:]; group.NumRows == 0 {
			continue
		}
		if len(fields) == 0 {
			return nil, fmt.Errorf("a row group has %d rows and no columns", group.NumRows)
		}
		return newRowGroup(f, group, fields), nil
	}
	return nil, io.EOF
}
