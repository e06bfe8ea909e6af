package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Arrival puts a file in a pipe's queue or, if its path ends in "/", a folder.
type Arrival struct {
	Path      string
	Requested bool   // by name, so that being a known file does not stop it
	Retry     bool   // an earlier failure does not stop it
	Complete  bool   // its writer has finished, so the pipe need not wait for it to stop changing
	Guess     bool   // it may well not exist
	Listed    string // the version that a listing saw, if one found it
}

// QueueEntry is a file that waits in a pipe. A path has at most one.
type QueueEntry struct {
	Arrival
	Place    int64 // in the order of first arrival
	Ticket   int64 // changes with each arrival, so that one during a load is not lost
	QueuedAt time.Time

	NotBefore time.Time // zero if it is due
	Attempts  int       // that failed, or found it missing
	Missing   bool      // it has been reported as missing, and is looked for now and then
	Observed  string    // its version when the pipe began to wait for it to stop changing
}

// Intake is files that reach a pipe together.
type Intake struct {
	Arrivals []Arrival
	// Chosen says that the pipe's definition chose the files, so the pipe must still
	// be at the same version.
	Chosen    bool
	Forwarded string // the path of the latest event, if events brought them
	// Reconcile counts each file that is neither queued nor known as one whose event was lost.
	Reconcile bool
	// Refresh queues the files even if they were there before the pipe.
	Refresh       bool
	AbsenceUpdate // if a complete listing brought them
}

// Enqueue makes an intake durable, and returns how many of its files were new to the queue.
func (c *Catalog) Enqueue(ctx context.Context, pipe Pipe, in Intake, now time.Time) (added int, err error) {
	err = c.writeWithLedger(ctx, pipe.ID, func(t tx) (err error) {
		added, err = t.addIntake(pipe, in, now)
		return err
	})
	return added, err
}

func (t tx) addIntake(pipe Pipe, in Intake, now time.Time) (int, error) {
	if in.Chosen {
		if _, err := checkUnchanged(t, pipe); err != nil {
			return 0, err
		}
	}
	arrivals := in.Arrivals
	var err error
	switch {
	case in.Refresh:
		err = t.forgetUnread(pipe.ID, arrivals)
	case in.Reconcile: // a file may have come and been loaded while the listing ran
		arrivals, err = t.withoutKnown(pipe.ID, arrivals)
	}
	if err != nil {
		return 0, err
	}
	added, err := t.enqueue(pipe, arrivals, now)
	if err != nil {
		return 0, err
	}
	if in.Forwarded != "" {
		if err := t.updatePipe(pipe, `forwarded_at = $2, forwarded_path = $3`, micros(now), []byte(in.Forwarded)); err != nil {
			return 0, err
		}
	}
	if in.Reconcile {
		if err := t.updatePipe(pipe, `reconciled_at = $2, lost_events = lost_events + $3`, micros(now), added); err != nil {
			return 0, err
		}
	}
	return added, t.updateAbsences(pipe.ID, in.AbsenceUpdate, now)
}

// forgetUnread forgets those of the files that are known only because they were there before the pipe.
func (t tx) forgetUnread(pipeID string, arrivals []Arrival) error {
	return t.execEach(`DELETE FROM known_files WHERE pipe_id = $1 AND path = $2 AND digest = ''`,
		len(arrivals), func(i int) []any { return []any{pipeID, []byte(arrivals[i].Path)} })
}

// withoutKnown leaves out the files that the pipe knows at the version that was listed.
func (t tx) withoutKnown(pipeID string, arrivals []Arrival) ([]Arrival, error) {
	known, err := t.known(pipeID, len(arrivals), func(i int) any { return []byte(arrivals[i].Path) })
	if err != nil {
		return nil, err
	}
	var unknown []Arrival
	for _, a := range arrivals {
		if known[a.Path].Version != a.Listed {
			unknown = append(unknown, a)
		}
	}
	return unknown, nil
}

// upsertEntry queues a file. If the file is queued already:
//
//   - it keeps its place, and gets a new ticket;
//   - it keeps its wait after a failure, unless a user asked for the file;
//   - a listing that sees the same version as the last listing changes nothing;
//   - a listing does not undo an event that said the file is complete.
const upsertEntry = `
	INSERT INTO pipe_queue AS q (pipe_id, place, ticket, path, queued_at, requested, retry, complete, listed, guess)
	VALUES ($1, $2, $2, $3, $4, $5, $6, $7, $8, $9)
	ON CONFLICT ((pipe_id || ''), path) DO UPDATE SET
		ticket = $2, requested = q.requested OR $5, retry = q.retry OR $6, listed = $8, missing = FALSE, guess = q.guess AND $9,
		complete   = $7 OR ($8 <> '' AND q.complete),
		queued_at  = CASE WHEN q.missing THEN $4 ELSE q.queued_at END,
		attempts   = CASE WHEN q.missing THEN 0 ELSE q.attempts END,
		not_before = CASE WHEN q.missing OR $5 OR ($7 AND q.attempts = 0) THEN NULL ELSE q.not_before END
	WHERE $8 = '' OR q.listed <> $8 OR q.missing`

func (t tx) enqueue(pipe Pipe, arrivals []Arrival, now time.Time) (added int, err error) {
	var last int64
	err = t.row(`UPDATE pipes SET tickets = tickets + $2 WHERE id = $1 RETURNING tickets`, pipe.ID, len(arrivals)).Scan(&last)
	if err != nil {
		return 0, pipe.Ledger().notFound(err)
	}
	first := last - int64(len(arrivals)) + 1
	path := func(i int) string { return arrivals[i].Path }
	row := func(i int) []any {
		a := &arrivals[i]
		ticket := first + int64(i)
		return []any{pipe.ID, ticket, []byte(a.Path), micros(now), a.Requested, a.Retry, a.Complete, a.Listed, a.Guess}
	}
	if _, err := t.countInOrder(upsertEntry, len(arrivals), path, row); err != nil {
		return 0, err
	}
	err = t.row(`SELECT COUNT(*) FROM pipe_queue WHERE pipe_id = $1 AND place >= $2`, pipe.ID, first).Scan(&added)
	return added, err
}

// placeRange is consecutive places in a queue.
type placeRange struct{ first, last int64 }

// rangesOf joins each place to the one before it, where the two are consecutive.
func rangesOf(places []int64) []placeRange {
	var ranges []placeRange
	for i, place := range places {
		if i > 0 && places[i-1]+1 == place {
			ranges[len(ranges)-1].last = place
			continue
		}
		ranges = append(ranges, placeRange{place, place})
	}
	return ranges
}

// removeEntries returns how many entries it removed. It leaves an entry whose file
// has arrived again since the entry was read, which gave the entry another ticket.
func (t tx) removeEntries(pipeID string, done []QueueEntry) (int64, error) {
	// Most files have arrived only once, so that their tickets equal their places.
	// One statement removes a whole range of those.
	var arrivedOnce []int64
	var others []QueueEntry
	for _, e := range done {
		if e.Ticket == e.Place {
			arrivedOnce = append(arrivedOnce, e.Place)
		} else {
			others = append(others, e)
		}
	}
	ranges := rangesOf(arrivedOnce)
	inRanges, err := t.countEach(`DELETE FROM pipe_queue WHERE pipe_id = $1 AND place BETWEEN $2 AND $3 AND ticket = place`,
		len(ranges), func(i int) []any { return []any{pipeID, ranges[i].first, ranges[i].last} })
	if err != nil {
		return 0, err
	}
	singly, err := t.countEach(`DELETE FROM pipe_queue WHERE pipe_id = $1 AND place = $2 AND ticket = $3`,
		len(others), func(i int) []any { return []any{pipeID, others[i].Place, others[i].Ticket} })
	return inRanges + singly, err
}

// checkStillQueued refuses a commit if another worker has dealt with one of its
// entries. An entry keeps the records of its file from being pruned, so without
// it the plan may have taken a loaded file for new.
func (t tx) checkStillQueued(pipeID string, done []QueueEntry, removed int64) error {
	places := make(map[int64]bool, len(done))
	for _, e := range done {
		places[e.Place] = true
	}
	left, err := collectIn(t, scanEntry, entryColumns+` WHERE pipe_id || '' = $1 AND path`,
		pipeID, len(done), func(i int) any { return []byte(done[i].Path) })
	if err != nil {
		return err
	}
	arrivedAgain := slices.DeleteFunc(left, func(e QueueEntry) bool { return !places[e.Place] })
	if int(removed)+len(arrivedAgain) < len(done) {
		return fmt.Errorf("%w: it took a file off the queue", ErrConflict)
	}
	return nil
}

func (t tx) dequeue(pipeID string, done, postponed []QueueEntry) error {
	removed, err := t.removeEntries(pipeID, done)
	if err != nil {
		return err
	}
	if int(removed) < len(done) {
		if err := t.checkStillQueued(pipeID, done, removed); err != nil {
			return err
		}
	}
	return t.execEach(`
		UPDATE pipe_queue SET not_before = $4, attempts = $5, missing = $6, observed = $7, complete = $8
		WHERE pipe_id = $1 AND place = $2 AND ticket = $3`, len(postponed), func(i int) []any {
		e := &postponed[i]
		return []any{pipeID, e.Place, e.Ticket, microsOrNull(e.NotBefore), e.Attempts, e.Missing, e.Observed, e.Complete}
	})
}

const (
	entryColumns = `
		SELECT place, ticket, path, queued_at, requested, retry, complete, guess, listed,
			not_before, attempts, missing, observed
		FROM pipe_queue`
	selectEntries = entryColumns + ` WHERE pipe_id = $1`
)

func scanEntry(row scanner) (e QueueEntry, err error) {
	err = row.Scan(&e.Place, &e.Ticket, &e.Path, (*instant)(&e.QueuedAt),
		&e.Requested, &e.Retry, &e.Complete, &e.Guess, &e.Listed,
		(*instant)(&e.NotBefore), &e.Attempts, &e.Missing, &e.Observed)
	return e, err
}

// Queue returns up to n entries after a place, oldest first.
func (c *Catalog) Queue(ctx context.Context, pipe Pipe, after int64, n int) ([]QueueEntry, error) {
	return readRows(ctx, c, scanEntry, selectEntries+` AND place > $2 ORDER BY place LIMIT $3`, pipe.ID, after, n)
}

// Due returns the oldest n entries that need not wait, and that no other process has leased.
func (c *Catalog) Due(ctx context.Context, pipe Pipe, now time.Time, n int) ([]QueueEntry, error) {
	query := selectEntries + ` AND COALESCE(not_before, $2) <= $2` + c.unleased() + ` ORDER BY place LIMIT $3`
	return readRows(ctx, c, scanEntry, query, pipe.ID, micros(now), n)
}

// NextDue returns when the next entry that must wait beyond now is due, or zero.
func (c *Catalog) NextDue(ctx context.Context, pipe Pipe, now time.Time) (time.Time, error) {
	return readRow(ctx, c, scanTime,
		`SELECT MIN(not_before) FROM pipe_queue WHERE pipe_id = $1 AND not_before > $2`, pipe.ID, micros(now))
}

// Queued returns the entries of those paths.
func (c *Catalog) Queued(ctx context.Context, pipe Pipe, paths []string) ([]QueueEntry, error) {
	return readValue(ctx, c, func(t tx) ([]QueueEntry, error) {
		return collectIn(t, scanEntry, entryColumns+` WHERE pipe_id || '' = $1 AND path`, pipe.ID, len(paths), asBytes(paths))
	})
}

// Backlog sums up a pipe's queue.
type Backlog struct {
	Pending, Missing, Notices int64
	Oldest                    QueueEntry // of those pending, by QueuedAt
}

// Backlog counts what waits in a pipe.
func (c *Catalog) Backlog(ctx context.Context, pipe Pipe) (Backlog, error) {
	return readValue(ctx, c, func(t tx) (b Backlog, err error) {
		counts := t.row(`
			SELECT COUNT(*) FILTER (WHERE NOT missing), COUNT(*) FILTER (WHERE missing),
				(SELECT COUNT(*) FROM notices WHERE pipe_id = $1)
			FROM pipe_queue WHERE pipe_id = $1`, pipe.ID)
		if err := counts.Scan(&b.Pending, &b.Missing, &b.Notices); err != nil {
			return b, err
		}
		b.Oldest, err = scanEntry(t.row(selectEntries+` AND NOT missing ORDER BY queued_at, place LIMIT 1`, pipe.ID))
		if errors.Is(err, sql.ErrNoRows) {
			return b, nil
		}
		return b, err
	})
}
