package pipe

import (
	"fmt"

	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/loadmeta"
)

// Result is what a COPY did. Its counts are of all files, whatever ReturnFailedOnly leaves out.
type Result struct {
	// LoadID finds the rejected rows in the table's load metadata. It is empty
	// if no file was read.
	LoadID string
	// Files has every file that was selected, skipped ones too, in order.
	Files []loadmeta.Outcome
	// RowsLoaded counts the good rows of the files that loaded. An ordinary table gains them all.
	RowsLoaded int64
	// Upserts say what those rows did to a keyed table.
	Upserts loadmeta.Upserts
	// RowsRejected counts the bad rows that were read, in failed files too.
	RowsRejected int64
	// FilesUnread counts the files that failed because they could not be read to
	// their end, or were missing. The rows that were not read are in no count.
	FilesUnread int64
	// ErrorsSeen is RowsRejected plus FilesUnread, as Snowflake counts errors.
	ErrorsSeen int64
	// RowsDeleted counts the rows that DeleteWhere removed.
	RowsDeleted int64
	// Warnings are about the COPY as a whole. Each file has its own.
	Warnings []string
}

func (r *Result) add(o loadmeta.Outcome) {
	r.Files = append(r.Files, o)
	r.RowsLoaded += o.RowsLoaded
	load.AddUpserts(&r.Upserts, o.Upserts)
	r.RowsRejected += o.RowsRejected
	r.ErrorsSeen += o.ErrorsSeen
	if o.Unread {
		r.FilesUnread++
	}
}

func (r *Result) warn(message string) { r.Warnings = append(r.Warnings, message) }

// Err returns an error if a row was rejected, a file failed, or a file was still
// being written, or changed or vanished under the COPY. What did load stays
// loaded. The error wraps the first [format.RowError], if there is one.
func (r *Result) Err() error {
	failed := failedOutcomes(r.Files)
	if len(failed) == 0 {
		return nil
	}
	summary := fmt.Sprintf("%s did not load in full, with %s", plural(len(failed), "file"), plural(r.ErrorsSeen, "error"))
	for _, o := range failed {
		if o.FirstError != nil {
			return fmt.Errorf("%s; the first: %w", summary, o.FirstError)
		}
	}
	first := failed[0]
	if first.Reason != "" {
		return fmt.Errorf("%s; %q was skipped: %s", summary, first.Path, first.Reason)
	}
	return fmt.Errorf("%s; %q was discarded by OnError", summary, first.Path)
}

func failedOutcomes(outcomes []loadmeta.Outcome) []loadmeta.Outcome {
	var failed []loadmeta.Outcome
	for _, o := range outcomes {
		if hasFailed(o) {
			failed = append(failed, o)
		}
	}
	return failed
}

// hasFailed reports whether a file has rows that were meant to load and did not.
func hasFailed(o loadmeta.Outcome) bool {
	switch o.Reason {
	case loadmeta.Changed, loadmeta.Vanished, loadmeta.BeingWritten:
		return true // the file was skipped against the user's wish
	default:
		return o.Status == loadmeta.Failed || o.Status == loadmeta.PartiallyLoaded
	}
}

// plural writes a number with its noun, as "1 file" or "2 files".
func plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
