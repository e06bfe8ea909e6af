package pipe

import (
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/internal/types"
	"github.com/penstock/penstock/loadmeta"
)

func skippedOutcome(path string, size int64, reason loadmeta.Reason) loadmeta.Outcome {
	return loadmeta.Outcome{Path: path, Size: size, Status: loadmeta.Skipped, Reason: reason}
}

// unreadOutcome is the outcome of a file that fails before any of it is read.
func unreadOutcome(cause *format.RowError, size int64, onError load.Policy) loadmeta.Outcome {
	return loadmeta.Outcome{
		Path:       cause.File,
		Size:       size,
		Status:     loadmeta.Failed,
		Unread:     true,
		ErrorsSeen: 1,
		ErrorLimit: onError.Limit(0),
		FirstError: cause,
	}
}

func missingOutcome(path string, onError load.Policy) loadmeta.Outcome {
	return unreadOutcome(missingFile(types.CodeMissingFileRow, path), 0, onError)
}

func missingFile(code, path string) *format.RowError {
	return &format.RowError{Code: code, File: path, Message: "the stage has no such file"}
}

// hasLoaded reports whether a file loaded, in full or in part.
func hasLoaded(o *loadmeta.Outcome) bool {
	return o.Status == loadmeta.Loaded || o.Status == loadmeta.PartiallyLoaded
}

// newRecord returns what the history keeps of a file: its outcome, and how to recognize the file.
func newRecord(file load.File, o *loadmeta.Outcome) catalog.FileLoad {
	record := ledgers.NewRecord(o)
	record.RealURL = file.RealURL
	record.Modified = file.Modified
	record.Digest = file.Digest
	// A weak version could also be that of other content, so only the digest may vouch for the file.
	if !file.Weak {
		record.Version = file.Version
	}
	return record
}
