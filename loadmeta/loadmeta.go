// Package loadmeta answers the question that makes loading exactly-once: was
// this file loaded? It also has the load history, the rejected rows and the usage.
//
// Bulk COPY knows a file by its URL and its content, for 64 days after it last
// listed the file, unless the lake has another retention. An older file that has
// no record may have been loaded and forgotten, so it is uncertain, and COPY skips
// it unless told not to. A pipe has metadata of its own, and by default knows a
// file by its path for 14 days. Neither loads a file that the other has loaded
// into the same table.
package loadmeta

import (
	"context"
	"iter"
	"time"

	"github.com/penstock/penstock/format"
	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/lake"
	"github.com/penstock/penstock/internal/rejects"
	"github.com/penstock/penstock/internal/scan"
	"github.com/penstock/penstock/internal/types"
)

// Forever is a retention with no end.
const Forever time.Duration = -1

// LoadMetadata is what one table or one pipe remembers of its loads. A table's
// history shows its pipes' loads too. It is safe for concurrent use.
type LoadMetadata struct {
	accessor
	lake   *lake.Lake
	ledger catalog.Ledger
	rules  ruleFinder
	peers  peerFinder // nil if only this ledger's loads count
	renews bool       // Check restarts the retention of the loaded files that it sees
}

// Entry is a file's outcome in the history.
type Entry struct {
	Outcome
	LoadID   string
	Location string // the URL of the stage that Path is relative to
	Time     time.Time

	Pipe     string // the pipe's name; empty for bulk COPY
	QueuedAt time.Time
}

// span cuts a range of times to the part that has not expired, whether or not the rest has been pruned.
func (m *LoadMetadata) span(ctx context.Context, from, to time.Time) (catalog.Span, error) {
	rules, err := m.rules(ctx)
	if err != nil {
		return catalog.Span{}, err
	}
	return catalog.Span{From: later(from, rules.Expiry), To: to}, nil
}

// History yields, oldest first, each file's outcome from one time up to another.
// Zero times are no bounds. It reaches back as far as the metadata does and, for
// a table, to its latest truncation. The Record of each FirstError is left to
// [LoadMetadata.Rejects].
func (m *LoadMetadata) History(ctx context.Context, from, to time.Time) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		span, err := m.span(ctx, from, to)
		if err != nil {
			yield(nil, err)
			return
		}
		var start catalog.RecordKey
		for {
			page, next, _, err := m.lake.Catalog.History(ctx, m.ledger, span, start)
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range page {
				if !yield(newEntry(&page[i]), nil) {
					return
				}
			}
			if len(page) < catalog.HistoryPage {
				return
			}
			start = next
		}
	}
}

// Errors yields the rejected rows, and the missing files, of every load in
// that part of the history.
func (m *LoadMetadata) Errors(ctx context.Context, from, to time.Time) iter.Seq2[*format.RowError, error] {
	return func(yield func(*format.RowError, error) bool) {
		var lastLoad string // whose rejects have been yielded
		for entry, err := range m.History(ctx, from, to) {
			if err != nil {
				yield(nil, err)
				return
			}
			if entry.FirstError == nil {
				continue
			}
			if entry.FirstError.Code == types.CodeMissingFileRow { // which is in no reject file
				if !yield(entry.FirstError, nil) {
					return
				}
				continue
			}
			// The files of one load share its reject files.
			if entry.LoadID == lastLoad {
				continue
			}
			lastLoad = entry.LoadID
			for reject, err := range m.Rejects(ctx, entry.LoadID) {
				if !yield(reject, err) || err != nil {
					return
				}
			}
		}
	}
}

// Usage is the work of some loads.
type Usage struct {
	Files         int64 // loaded, in full or in part
	Rows          int64 // loaded
	BillableBytes int64 // of every file that was read, failed ones too
}

// Usage sums that part of the history.
func (m *LoadMetadata) Usage(ctx context.Context, from, to time.Time) (Usage, error) {
	span, err := m.span(ctx, from, to)
	if err != nil {
		return Usage{}, err
	}
	usage, err := m.lake.Catalog.Usage(ctx, m.ledger, span)
	return Usage(usage), err
}

// Rejects yields the rows that one load rejected, in the order of its files:
// all of those of a file that loaded in part, and the first 1,000 of a file
// that failed.
func (m *LoadMetadata) Rejects(ctx context.Context, loadID string) iter.Seq2[*format.RowError, error] {
	return func(yield func(*format.RowError, error) bool) {
		files, err := m.lake.Catalog.RejectFiles(ctx, m.ledger, loadID)
		if err != nil {
			yield(nil, err)
			return
		}
		err = scan.Files(m.lake, files, rejects.Columns()).EachRow(ctx, func(b *column.Batch, i int) bool {
			reject := format.RowError(rejects.At(b, i))
			return yield(&reject, nil)
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
