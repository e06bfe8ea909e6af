package scan

import (
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/datafile"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/rejects"
)

// Rejects returns a reader of every column of a reject file.
func Rejects(l *lake.Lake, f catalog.RejectFile) *Reader {
	return Files(l, []datafile.File{f.File}, rejects.ColumnsOf(f.IsOfChannels()))
}
