// Package datafile writes a table's rows to Parquet files and reads them back,
// through a [stage.Backend].
//
// A file has a flat schema with field ids, and version 1 data pages. Each
// column chunk is either wholly dictionary-encoded or wholly plain. The offsets and
// nanoseconds of times lie between the row groups, as package sidecar describes.
//
// Parquet's page CRCs leave page headers and the footer unguarded, where one
// wrong bit can turn into wrong rows. So a file carries two more CRC-32s, which
// other readers pass over: that of each column chunk, in the chunk's key-value
// metadata, and that of the footer, in the four bytes before it. The latter
// covers the file's path too, so that one sound file cannot pass for another.
package datafile

import (
	"cmp"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/penstock/penstock/internal/budget"
	"github.com/penstock/penstock/stage"
)

// RowGroupBytes is the size of rows in memory at which a row group is cut. The
// cut falls between two batches.
const RowGroupBytes = 16 << 20

const defaultTargetSize = 128 << 20

// Codec is the compression of a file's pages.
type Codec uint8

// The codecs.
const (
	Snappy Codec = iota
	Zstd
	Uncompressed
)

// Options says where and how a Writer writes.
type Options struct {
	Backend stage.Backend
	// NextPath returns a fresh path for each file. A Writer calls it from its
	// own goroutines, one call at a time.
	NextPath func() string
	Codec    Codec
	// TargetSize is the file size past which a new file starts. Zero is 128 MiB.
	// Below RowGroupBytes, it limits row groups too.
	TargetSize int64
	// Workers is the most goroutines that encode at once. Zero is one.
	Workers int
	// Share is charged for batches, encoded pages and footers. Nil is no limit.
	Share *budget.Share
	// Scratch is where working memory comes from. Nil is a private one.
	Scratch *Scratch
	// Export is for files that are no table's. JSON is annotated as JSON, and a
	// file ends before the row group that would take it past TargetSize.
	Export bool
	// Single puts all rows in one file, whatever its size or that of its footer.
	Single bool
	// TargetRows is the count of rows past which a new file starts, unless it is zero.
	TargetRows int64
	// MostGroupBytes takes the place of RowGroupBytes, unless it is zero.
	MostGroupBytes int

	rowGroupBytes int
}

// GroupBytes returns the size of rows in memory at which these options cut a row group.
func (o Options) GroupBytes() int {
	size := cmp.Or(o.TargetSize, defaultTargetSize)
	if o.Export {
		size /= 2 // so that one that does not compress still fits
	}
	return cmp.Or(o.rowGroupBytes, int(min(size, int64(cmp.Or(o.MostGroupBytes, RowGroupBytes)))))
}

// identity is what the checksum of a file's footer covers besides the footer.
func (o Options) identity(path string) string {
	if o.Export {
		return "" // equal rows give equal files
	}
	return path
}

// File describes a committed data file.
type File struct {
	Path     string
	Rows     int64
	Size     int64
	Checksum string // XXH3-128 of the file, in hex
	Columns  []Stats
	// Deleted has the positions, from 0, of the rows that are no longer in the table. It
	// may be nil, and may be shared, so it is never changed.
	Deleted *roaring.Bitmap
}

// LiveRows counts the rows that are not deleted.
func (f File) LiveRows() int64 {
	if f.Deleted == nil {
		return f.Rows
	}
	return f.Rows - int64(f.Deleted.GetCardinality())
}

// HasDeleted reports whether any row is deleted.
func (f File) HasDeleted() bool { return f.Deleted != nil && !f.Deleted.IsEmpty() }

// IsDeleted reports whether the row at a position is.
func (f File) IsDeleted(position uint32) bool {
	return f.Deleted != nil && f.Deleted.Contains(position)
}

// Live returns the positions of the rows that are not deleted, in a new bitmap.
func (f File) Live() *roaring.Bitmap {
	live := roaring.New()
	live.AddRange(0, uint64(f.Rows))
	if f.Deleted != nil {
		live.AndNot(f.Deleted)
	}
	return live
}

// Only returns the file as if it had just the rows at those positions, deleted or not.
func (f File) Only(positions *roaring.Bitmap) File {
	f.Deleted = roaring.Flip(positions, 0, uint64(f.Rows))
	return f
}
