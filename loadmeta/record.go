package loadmeta

import (
	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/parse"
)

// newRecord returns the stored form of an outcome, without the file's version and digest.
func newRecord(o *Outcome) catalog.FileLoad {
	record := catalog.FileLoad{
		Path:       o.Path,
		Size:       o.Size,
		Status:     string(o.Status),
		RowsParsed: o.RowsParsed,
		RowsLoaded: o.RowsLoaded,
		Upserts:    catalog.Upserts(o.Upserts),
		ErrorsSeen: o.ErrorsSeen,
		ErrorLimit: o.ErrorLimit,
		Billable:   o.BillableBytes,
		FirstError: (*parse.Reject)(o.FirstError),
		Warnings:   o.Warnings,
		Reason:     reasonCodes[o.Reason],
	}
	if o.FirstError != nil {
		record.Unread = new(o.Unread)
	}
	return record
}

func newEntry(r *catalog.Record) *Entry {
	o := Outcome{
		Path:          r.Path,
		Size:          r.Size,
		Status:        Status(r.Status),
		Reason:        reasonOf(r.Reason),
		RowsParsed:    r.RowsParsed,
		RowsLoaded:    r.RowsLoaded,
		Upserts:       Upserts(r.Upserts),
		RowsReplaced:  r.RowsReplaced,
		RowsRejected:  r.ErrorsSeen,
		Unread:        wasUnread(r),
		ErrorsSeen:    r.ErrorsSeen,
		ErrorLimit:    r.ErrorLimit,
		BillableBytes: r.Billable,
		FirstError:    (*format.RowError)(r.FirstError),
		Warnings:      r.Warnings,
	}
	if o.Unread {
		o.RowsRejected--
	}
	if r.Status == catalog.Missing {
		o.Status = Failed
	}
	return &Entry{Outcome: o, LoadID: r.LoadID, Location: r.Location, Time: r.Time, Pipe: r.Pipe, QueuedAt: r.QueuedAt}
}

// wasUnread reports whether one of a record's errors is a fault that left the rest of the file unread.
func wasUnread(r *catalog.Record) bool {
	switch {
	case r.Unread != nil:
		return *r.Unread
	case r.FirstError == nil, r.IsLoaded():
		return false // such a fault fails the file, and is its first error
	default:
		// Format version 1 had no flag. It billed a file only up to such a fault, and any other file in full.
		return r.Billable == r.FirstError.Offset
	}
}
