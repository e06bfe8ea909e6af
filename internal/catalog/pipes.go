package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// PipeState is a pipe as of one moment. Times that have not come are zero.
type PipeState struct {
	Pipe
	LedgerPosition
	PausedAt, ReconciledAt, ForwardedAt, IngestedAt time.Time
	ForwardedPath, IngestedPath                     string
	LostEvents                                      int64
	Faults                                          map[Activity]Fault
}

func (t tx) pipeState(pipe Pipe) (s PipeState, err error) {
	s.Pipe, s.LedgerPosition, err = rereadWithPosition(t, pipe)
	if err != nil {
		return s, err
	}
	var forwarded, ingested sql.NullString
	row := t.row(`
		SELECT paused_at, reconciled_at, forwarded_at, ingested_at, forwarded_path, ingested_path, lost_events
		FROM pipes WHERE id = $1`, pipe.ID)
	err = row.Scan((*instant)(&s.PausedAt), (*instant)(&s.ReconciledAt), (*instant)(&s.ForwardedAt), (*instant)(&s.IngestedAt),
		&forwarded, &ingested, &s.LostEvents)
	if err != nil {
		return s, err
	}
	s.ForwardedPath = forwarded.String
	s.IngestedPath = ingested.String
	s.Faults, err = t.faults(pipe.ID)
	return s, err
}

// PipeState returns the pipe as it is now, or ErrNotFound if it was dropped.
func (c *Catalog) PipeState(ctx context.Context, pipe Pipe) (PipeState, error) {
	return readValue(ctx, c, func(t tx) (PipeState, error) { return t.pipeState(pipe) })
}

// InitialFiles is what a pipe does about the files that are there when it is defined.
type InitialFiles struct {
	Known    []KnownFile // are skipped, unless the pipe has queued them already
	Arrivals []Arrival
}

// PipeEdit is a pipe's new definition, and what changes in the same transaction.
type PipeEdit struct {
	Definition   PipeDefinition
	InitialFiles InitialFiles
	Forget       bool  // its history and its queue
	Paused       *bool // nil for no change
}

// CreatePipe is Create for a pipe. Replacing one is for EditPipe.
func (c *Catalog) CreatePipe(ctx context.Context, how Creation, edit PipeEdit) (pipe Pipe, err error) {
	err = c.writeNames(ctx, func(t tx) error {
		pipe, err = insertObject(t, NewID(), how, edit.Definition)
		if err != nil {
			return err
		}
		if err := t.exec(insertPipe, pipe.ID, micros(how.Time)); err != nil {
			return err
		}
		return t.startPipe(pipe, edit, how.Time)
	})
	return pipe, err
}

func (t tx) startPipe(pipe Pipe, edit PipeEdit, now time.Time) error {
	if edit.Paused != nil {
		if err := t.setPaused(pipe, *edit.Paused, now); err != nil {
			return err
		}
	}
	if len(edit.InitialFiles.Known)+len(edit.InitialFiles.Arrivals) == 0 {
		return nil
	}
	return t.addInitialFiles(pipe, edit.InitialFiles, now)
}

const insertPipe = `INSERT INTO pipes (id, tickets, lost_events, reconciled_at) VALUES ($1, 0, 0, $2)`

func (t tx) addInitialFiles(pipe Pipe, files InitialFiles, now time.Time) error {
	if err := t.addKnown(pipe.ID, files.Known, updateKnown); err != nil {
		return err
	}
	// A file that is queued already must not be skipped as one that was there before the pipe.
	err := t.exec(`
		DELETE FROM known_files
		WHERE pipe_id = $1 AND digest = '' AND path IN (SELECT path FROM pipe_queue WHERE pipe_id = $1)`, pipe.ID)
	if err != nil {
		return err
	}
	_, err = t.enqueue(pipe, files.Arrivals, now)
	return err
}

// Forgotten counts what replacing a pipe dropped.
type Forgotten struct{ Recorded, Queued int64 }

// EditPipe changes a pipe that is still at the version given, or returns ErrConflict.
func (c *Catalog) EditPipe(ctx context.Context, pipe Pipe, edit PipeEdit, now time.Time) (gone Forgotten, err error) {
	err = c.writeNames(ctx, func(t tx) error {
		seq, err := t.lockForCommit(pipe.Ledger())
		if err != nil {
			return err
		}
		if _, err := checkUnchanged(t, pipe); err != nil {
			return err
		}
		if edit.Forget {
			gone, err = t.forgetPipe(pipe, seq, now)
			if err != nil {
				return err
			}
			if err := t.exec(insertPipe, pipe.ID, micros(now)); err != nil {
				return err
			}
		}
		if err := t.storeDefinition(pipe.ID, edit.Definition); err != nil {
			return err
		}
		return t.startPipe(pipe, edit, now)
	})
	return gone, err
}

func (t tx) forgetPipe(pipe Pipe, seq int64, now time.Time) (gone Forgotten, err error) {
	counts := t.row(`SELECT
		(SELECT COUNT(*) FROM file_loads WHERE ledger_id = $1),
		(SELECT COUNT(*) FROM pipe_queue WHERE pipe_id = $1 AND NOT missing)`, pipe.ID)
	if err := counts.Scan(&gone.Recorded, &gone.Queued); err != nil {
		return gone, err
	}
	if err := t.clearLedger(pipe.Ledger(), seq, now); err != nil {
		return gone, err
	}
	return gone, t.execAll([]string{
		`DELETE FROM pipe_queue WHERE pipe_id = $1`,
		`DELETE FROM known_files WHERE pipe_id = $1`,
		`DELETE FROM pipe_faults WHERE pipe_id = $1`,
		`DELETE FROM counters WHERE ledger_id = $1`,
		`DELETE FROM pipes WHERE id = $1`,
	}, pipe.ID)
}

// SetPaused pauses or resumes a pipe. The loads under way stay valid.
func (c *Catalog) SetPaused(ctx context.Context, pipe Pipe, paused bool, now time.Time) error {
	return c.writeWithLedger(ctx, pipe.ID, func(t tx) error { return t.setPaused(pipe, paused, now) })
}

func (t tx) setPaused(pipe Pipe, paused bool, now time.Time) error {
	if !paused {
		return t.updatePipe(pipe, `paused_at = NULL`)
	}
	return t.updatePipe(pipe, `paused_at = COALESCE(paused_at, $2)`, micros(now))
}

// updatePipe numbers the arguments from $2.
func (t tx) updatePipe(pipe Pipe, set string, args ...any) error {
	query := fmt.Sprintf(`UPDATE pipes SET %s WHERE id = $1 RETURNING id`, set)
	_, err := scanText(t.row(query, append([]any{pipe.ID}, args...)...))
	return pipe.Ledger().notFound(err)
}

// PipeChange is a pipe's part of a commit.
type PipeChange struct {
	Seen      PipeState    // as it was before the plan was made
	Done      []QueueEntry // leave the queue, unless they have arrived again
	Postponed []QueueEntry // stay, with these fields
	Known     []KnownFile
	Notices   []Notice
	Fault     *Fault // why some file could not be read
	// Replaces says that the pipe replaces rows. It then drops an entry only while the table
	// has that version's rows, so the drop conflicts with any later load of the file.
	Replaces bool
}

// checkDropped refuses a replacing pipe's commit if a file of its Done entries has loaded since its plan.
func (c *PipeChange) checkDropped(since []Record) error {
	if c == nil || !c.Replaces {
		return nil
	}
	isLoaded := make(map[string]bool, len(since)) // by path
	for i := range since {
		if since[i].IsLoaded() {
			isLoaded[since[i].Path] = true
		}
	}
	for _, entry := range c.Done {
		if isLoaded[entry.Path] {
			return fmt.Errorf("%w: it took %q", ErrConflict, entry.Path)
		}
	}
	return nil
}

func (a applier) changePipe() error {
	change := a.commit.Pipe
	if change == nil {
		return nil
	}
	pipe := change.Seen.Pipe
	if err := a.noteLastIngested(pipe); err != nil {
		return err
	}
	if err := a.addPipeUpserts(pipe); err != nil {
		return err
	}
	if err := a.dequeue(pipe.ID, change.Done, change.Postponed); err != nil {
		return err
	}
	if err := a.changeKnown(); err != nil {
		return err
	}
	if err := a.addNotices(pipe.ID, change.Notices, a.commit.Time); err != nil {
		return err
	}
	return a.updateLoadingFault(change)
}

func (a applier) noteLastIngested(pipe Pipe) error {
	for i := a.commit.Loads.Count - 1; i >= 0; i-- {
		if f := a.commit.Loads.At(i); f.IsLoaded() {
			return a.updatePipe(pipe, `ingested_at = $2, ingested_path = $3`, micros(a.commit.Time), []byte(f.Path))
		}
	}
	return nil
}

func (a applier) updateLoadingFault(change *PipeChange) error {
	pipeID := change.Seen.ID
	if change.Fault != nil {
		return a.raiseFault(pipeID, Loading, *change.Fault)
	}
	if !change.Seen.Faults[Loading].Active {
		return nil
	}
	// One good batch does not end a fault while another file still waits for its retry.
	const noRetriesLeft = `NOT EXISTS (SELECT 1 FROM pipe_queue WHERE pipe_id = $1 AND attempts > 0 AND NOT missing)`
	return a.exec(clearFault+` AND `+noRetriesLeft, pipeID, Loading)
}
