package pipe

import (
	"context"
	"errors"
	"time"

	"github.com/penstock/penstock/internal/catalog"
	"github.com/penstock/penstock/internal/load"
	"github.com/penstock/penstock/loadmeta"
)

// What a keyed table asks of a pipe.
//
// The last row loaded wins a tie, so an old large file must not commit after a new small one.
// A pipe into a keyed table therefore runs one batch at a time, from the head of its queue.
// On PostgreSQL the leases show another process's batch. On SQLite each process takes the
// same files, and the commit lets the first through. Only a file that has to wait is overtaken.

// errReplacesKeyed refuses to delete a file's old rows from a keyed table. The rows that those had
// replaced or deleted are gone, so a key that the new version lacks would be left with no row.
var errReplacesKeyed = errors.New("a file's rows cannot be taken back from a keyed table, where they have replaced the rows of other files; " +
	"stage the corrected rows under a new name, and they replace the rows of their keys")

var errReplaysUnordered = errors.New("the table is keyed and has no sequence, so an old reject would replace a newer row of its key; " +
	"load again the rejected rows that are still current")

// checkNotStale refuses to replay rejects of that age if they could undo what a keyed table has loaded since.
func checkNotStale(u *catalog.Upsert, age time.Duration) error {
	switch {
	case u == nil:
		return nil
	case u.SequenceBy == "":
		return errReplaysUnordered
	case u.RememberDeletes != loadmeta.Forever && age > u.RememberDeletes:
		return errors.New("they are older than the table's RememberDeletes, and could bring back a key that was deleted since")
	default:
		return nil
	}
}

func isKeyed(table catalog.Table) bool { return table.Definition.Upsert != nil }

// isTakenHere reports whether this process has the one batch that the pipe may run.
func (r *resolvedPipe) isTakenHere() bool {
	return isKeyed(r.table) && r.snapshot.activity.countClaimed() > 0
}

// mustWaitItsTurn reports whether a batch of these entries could overtake another.
func (r *resolvedPipe) mustWaitItsTurn(ctx context.Context, entries []catalog.QueueEntry) bool {
	s := r.snapshot
	if !isKeyed(r.table) || len(entries) == 0 {
		return false
	}
	if r.isTakenHere() {
		return true
	}
	isLeased, err := s.lake.Catalog.IsLeasedUpTo(ctx, s.state.Pipe, entries[len(entries)-1].Place, s.lake.Now())
	if err != nil {
		warnUnlessDone(ctx, s.lake, "a pipe waits, since the leases on its queue could not be read", "pipe", s.name(), "error", err)
		return true
	}
	return isLeased
}

// recordUpserts gives the record of each loaded file what its rows do.
func (b *batch) recordUpserts(prepared *load.Prepared) {
	counts := map[string]loadmeta.Upserts{} // by path
	for i := range prepared.Files {
		outcome := prepared.Outcome(i)
		counts[outcome.Path] = outcome.Upserts
	}
	for i := range b.records {
		b.records[i].Upserts = catalog.Upserts(counts[b.records[i].Path])
	}
}
