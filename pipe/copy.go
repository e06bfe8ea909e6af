// Package pipe loads staged files into tables.
//
// A [Copy] says which files, how to read them, and what to do about bad rows.
// Run one once with penstock.DB.Copy. A [Pipe] keeps a Copy with a durable queue,
// and runs it on files as they arrive. Package pipetest helps to test either.
package pipe

import (
	"fmt"
	"strconv"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/stage"
)

// MaxFiles limits [Copy.Files].
const MaxFiles = 1000

// Copy is Snowflake's COPY INTO a table. Only Into is required.
type Copy struct {
	// Into names the table.
	Into string
	// Columns lists the columns that the file fills: by position, field n goes
	// to the nth of them, and a CSV record must have that many fields unless its format
	// is Ragged. The other columns get their defaults.
	Columns []string
	// Select transforms each record, with an SQL expression for each of the
	// Columns, or else of the table's: "$2", "$1:order.id::INT", "UPPER($3)",
	// "METADATA$FILENAME". $n is field n of CSV, and $1 a whole record of any other
	// format. An expression that fails rejects its row.
	Select []string

	// From is a stage's name, "~" for the user stage, "%orders" for a table's
	// stage, or a URL. The default is the stage of the table Into.
	From string
	// Access is how a From that is a URL is reached. A pipe needs a named stage for that.
	Access stage.Access `json:"-"`
	// Prefix selects the files whose path starts with it. It is no folder:
	// "orders" selects "orders_old/1.csv" too.
	Prefix string
	// Pattern is a regular expression that the whole of a file's path within
	// the stage must match. In a pipe, it is matched with what follows Prefix.
	//
	// A listing skips the markers and uncommitted files of Spark and Hadoop and,
	// in a local folder, hidden and unfinished names such as "a.csv.part". Bulk
	// COPY loads them if Files or Prefix names them, or Pattern spells out what
	// marks them, as ".*[.]part" does.
	Pattern string
	// Files names the files to load, each after Prefix, in place of a listing
	// and of Pattern. One that is missing is an error under OnError.
	Files []string

	// Format is how the files are read. The default is the FILE_FORMAT that a
	// statement gave the stage, else the table, else format.CSV{}. format.Auto{}
	// detects the format of each file, and reads the key=value folders of its path as fields.
	Format format.Format
	// Match is how fields find their columns.
	Match format.Match
	// IncludeMetadata fills the named columns with where each row came from.
	// The file's fields go to the other columns.
	IncludeMetadata map[string]Metadata
	// TruncateColumns cuts text to its column's length, rather than reject its
	// row. It is Snowflake's ENFORCE_LENGTH = FALSE too.
	TruncateColumns bool
	// TimeZone is the IANA zone of zoned timestamps that name no offset, and of
	// the current time in defaults. The default is UTC.
	TimeZone string
	// AnyEpoch reads every integer in a date or a timestamp as time since 1970, as
	// Snowflake and statements do. By default only one of 9, 10, 13, 16 or 19 digits is
	// that, 20240115 is that day, and any other is rejected. A DateOrder overrides it.
	AnyEpoch bool

	// OnError is what a bad row does. The default is Abort, and in a pipe SkipFile.
	OnError OnError

	// Force loads files whole, whatever the load metadata says, and so can double
	// rows. Without it, a file that has only grown loads only its new records.
	Force bool
	// DeleteWhere is an SQL condition on the table's rows, such as
	// "origin = ?". Those that match are deleted in the same commit,
	// before the new ones are added. With Force, that reloads a file. A file
	// that has grown loads whole.
	//
	// If there is no file to read, nothing is deleted. Otherwise every selected
	// file must load, if only in part: one that fails, is missing or is skipped
	// fails the COPY, which then changes nothing. Validate and Preview only check it.
	DeleteWhere string `json:"-"`
	// DeleteArgs has the values of DeleteWhere's parameters, as for penstock.DB.Exec.
	// A slice binds to IN (?).
	DeleteArgs []any `json:"-"`
	// LoadUncertainFiles loads files that are too old for the load metadata to
	// tell whether they were loaded. In a pipe, it acts on Refresh.
	LoadUncertainFiles bool
	// DedupByContent skips a file whose bytes were loaded under another name.
	// It reads each new file twice. With Force, it compares this COPY's files only.
	DedupByContent bool
	// SizeLimit starts no more files once those before total more staged bytes
	// than this. Zero is no limit.
	SizeLimit int64
	// Purge deletes each file that loaded, even in part, after the commit. A
	// file that has changed since it was read is spared. One that cannot be deleted,
	// or whose writer may not have finished, gets a warning, and is deleted by a
	// later COPY into the table from the stage that has Purge. A lake in memory
	// refuses to purge any stage that is not in memory too.
	Purge bool

	// ReturnFailedOnly keeps in the result only the files that [Result.Err] counts.
	ReturnFailedOnly bool
	// Progress is called as files are read, one call at a time, from the COPY's
	// own goroutines. It must be quick, and must not close the DB. It starts
	// again from zero if another COPY loads some of the files first, or if
	// the table evolves.
	Progress func(Progress) `json:"-"`
}

// OnError is what a bad row does, as Snowflake spells it. Bad rows are counted
// by file. Whatever the mode, a file that cannot be read to its end loads nothing.
type OnError string

const (
	// Abort fails the COPY, which then loads nothing.
	Abort OnError = "ABORT_STATEMENT"
	// Continue loads the good rows.
	Continue OnError = "CONTINUE"
	// SkipFile fails the file, and loads the others.
	SkipFile OnError = "SKIP_FILE"
)

// SkipFileAt fails a file that has n bad rows or more, and else is Continue.
func SkipFileAt(n int) OnError { return OnError(fmt.Sprintf("SKIP_FILE_%d", n)) }

// SkipFileAbove fails a file of which more than that percentage of the rows is
// bad, and else is Continue.
func SkipFileAbove(percent float64) OnError {
	return OnError("SKIP_FILE_" + strconv.FormatFloat(percent, 'f', -1, 64) + "%")
}

// Metadata is something known about each row besides its fields.
type Metadata string

// The metadata. Each also fits a VARCHAR column.
const (
	FileName         Metadata = "METADATA$FILENAME"           // the path within the stage
	FileRowNumber    Metadata = "METADATA$FILE_ROW_NUMBER"    // from 1, not counting the header
	FileContentKey   Metadata = "METADATA$FILE_CONTENT_KEY"   // a digest of the staged bytes, which costs a second read
	FileLastModified Metadata = "METADATA$FILE_LAST_MODIFIED" // a timestamp, in UTC
	StartScanTime    Metadata = "METADATA$START_SCAN_TIME"    // when the COPY began on the file
)

// Progress is how far a COPY has read. Nothing is committed until it returns.
type Progress struct {
	Files, FilesDone       int   // of the files to load
	Bytes, BytesRead       int64 // as staged
	RowsParsed, ErrorsSeen int64 // as in loadmeta.Outcome
}
