package loadmeta

import "github.com/penstock/penstock/format"

// Status is what became of a file, in Snowflake's words.
type Status string

// The statuses.
const (
	// Loaded means that every row was loaded, if there were any.
	Loaded Status = "LOADED"
	// PartiallyLoaded means that some rows were loaded and some rejected. The
	// file counts as loaded.
	PartiallyLoaded Status = "PARTIALLY_LOADED"
	// Failed means that no row was loaded. The next bulk COPY tries the file
	// again; a pipe does only when asked to.
	Failed Status = "LOAD_FAILED"
	// Skipped means that the file was passed over, for a [Reason].
	Skipped Status = "LOAD_SKIPPED"
)

// Reason says why a file is skipped.
type Reason string

// The reasons. Compare with the constants, since their words may change.
const (
	AlreadyLoaded Reason = "it was loaded before"
	FailedBefore  Reason = "it failed before"
	NameTaken     Reason = "other content was taken under the same name"
	Unreadable    Reason = "it could not be read"
	SameContent   Reason = "the same content was loaded under another name"
	TwinNotLoaded Reason = "a file of the same content, earlier in this COPY, did not load"
	Uncertain     Reason = "it is older than the load metadata, so it may have been loaded before"
	OverSizeLimit Reason = "the size limit was reached"
	Vanished      Reason = "it was removed before it was read"
	Changed       Reason = "it changed while it was read"
	BeingWritten  Reason = "a program still has it open for writing"
	Unfinished    Reason = "its name is that of a hidden or unfinished file"
	JobFile       Reason = "it is a marker, a checksum, a manifest or an uncommitted file of another tool"
	SameFile      Reason = "it is a link to another file of this COPY"
	UnusableLink  Reason = "it is a link to a folder, or to no file inside the stage"
)

// Upserts counts what loaded rows did to a keyed table. A row is in no count if a later
// row of its own commit took its place, or if it deleted a key that had no row.
type Upserts struct {
	Inserted int64 `json:"inserted"` // rows of a key that the table lacked
	Updated  int64 `json:"updated"`  // rows that replaced the row of their key
	Deleted  int64 `json:"deleted"`  // rows that deleted the row of their key
	Late     int64 `json:"late"`     // rows that were ignored, since their key had a higher sequence
}

// Outcome is what one load did with one file.
type Outcome struct {
	Path   string // relative to the stage
	Size   int64  // as staged
	Status Status
	Reason Reason // of a Skipped file

	// RowsParsed counts the good and the bad rows that were read. As in Snowflake, a
	// fault that ends the reading counts as one more.
	RowsParsed int64
	RowsLoaded int64
	// Upserts say what the loaded rows did to a keyed table. They are zero for an ordinary table.
	Upserts Upserts
	// RowsReplaced counts the rows of the file's earlier loads that a pipe deleted in the
	// same commit, under pipe.Options.ReplaceRows or in a Reload.
	RowsReplaced int64
	// RowsRejected counts the bad rows that were read. The good rows of a file that
	// failed are neither loaded nor rejected.
	RowsRejected int64
	// Unread says that the file failed because the rest of it, or all of it, could not
	// be read: it is corrupt, cut short or missing, say. FirstError has the cause. The
	// rows that were not read are in no count.
	Unread bool
	// ErrorsSeen is Snowflake's count: RowsRejected, and one more if the file is Unread.
	ErrorsSeen int64
	ErrorLimit int64 // as Snowflake reports it for the ON_ERROR in force
	// BillableBytes is what Snowflake would charge for: the bytes read, after
	// decompression.
	BillableBytes int64
	// FirstError is the first bad row or, if the file is Unread, the cause.
	FirstError *format.RowError
	// Warnings describe what was read but not kept, and a purge that failed.
	Warnings []string
	// Detected has the options that format.Auto chose. Only a COPY's result has
	// it, not the history.
	Detected format.Format
}
