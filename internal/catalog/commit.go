package catalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/penstock/penstock/internal/datafile"
)

// ErrConflict refuses a commit whose plan no longer holds.
var ErrConflict = errors.New("another commit got there first")

// ErrFilesChanged is the ErrConflict of a commit whose plan holds but for the
// data files that were added or removed since.
var ErrFilesChanged = fmt.Errorf("%w: it changed the table's data files", ErrConflict)

// Commit is one atomic change to a table.
type Commit struct {
	ID     string
	Table  Table
	Time   time.Time
	Expect Expectations

	Truncate bool // removes every data file and load record
	Drop     bool // removes the table too
	// Definition, if it is set, replaces the table's, and voids other plans.
	Definition *TableDefinition

	Writer      string // of the files, which must not have been revoked
	Replaces    []Replacement
	KeepsRows   bool            // the Replaces hold the same rows as before, as in a compaction
	Files       []datafile.File // whose rows go last
	RejectFiles []datafile.File
	Location    string // the URL that the paths of Loads are relative to
	Loads       []FileLoad
	Purges      []Purge // of the Loads, to be deleted afterwards

	// Pipe is set if a pipe made the loads. They then go to its ledger.
	Pipe *PipeChange
	// Stream is set if channels gave the rows.
	Stream *StreamChange
}

// Replacement puts files in the place of as many live ones, or more.
type Replacement struct {
	Old []string // paths, in the order of their rows
	New []datafile.File
}

// Expectations are what a commit's plan relied on. The zero value expects nothing.
type Expectations struct {
	// Seen is the table as it was before the plan was made. Its version must
	// still be the same, and so must the pipe's.
	Seen *TableState
	// Unloaded expects that no file of Loads has been loaded since. With
	// AnyName, nor has another file of the same content.
	Unloaded, AnyName bool
	// FilesAsOf expects that no live data file was added after those marks.
	FilesAsOf *Marks
	// Empty expects that the table has no rows.
	Empty bool
}

// Apply makes the commit, or refuses it and changes nothing. Cancellation does
// not interrupt it once it has the lock. Only after ErrUnknown can it be that
// the commit was made, and its files must then be left alone.
func (c *Catalog) Apply(ctx context.Context, commit *Commit) error {
	return c.writeAs(ctx, commit.ID, func(t tx) error { return t.apply(commit) })
}

// applying is a commit under way, with its table and its ledger locked.
type applying struct {
	tx
	*Commit
	tableSeq  int64
	ledger    Ledger
	ledgerSeq int64
}

func (t tx) apply(c *Commit) (err error) {
	a := applying{tx: t, Commit: c, ledger: c.Table.Ledger()}
	if a.tableSeq, err = t.lock(a.ledger); err != nil {
		return err
	}
	if a.ledgerSeq = a.tableSeq; c.Pipe != nil {
		a.ledger = c.Pipe.Seen.Ledger()
		if a.ledgerSeq, err = t.lock(a.ledger); err != nil {
			return err
		}
	}
	steps := []func() error{
		// First, whatever can refuse the commit.
		a.judge,
		a.judgeWriter,
		a.changeStream,
		// A truncation comes before the rows of the same commit.
		a.clear,
		a.redefine,
		a.addRows,
		a.logCommit,
		// Last, the records of where the rows came from.
		a.addLoads,
		a.addPurges,
		a.changePipe,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (a applying) judge() error {
	if a.Expect.Seen == nil {
		return nil
	}
	seen := a.Expect.Seen.Marks
	now, err := unchanged(a.tx, a.Expect.Seen.Table)
	if err == nil && a.Pipe != nil {
		seen = a.Pipe.Seen.Marks
		now, err = unchanged(a.tx, a.Pipe.Seen.Pipe)
	}
	if err != nil {
		return err
	}
	return a.checkUnloaded(seen, now)
}

func unchanged[D Definition](t tx, seen Object[D]) (Marks, error) {
	now, marks, err := current(t, seen)
	if err == nil && now.Version != seen.Version {
		err = fmt.Errorf("%w: the %s was changed", ErrConflict, seen.Definition.kind())
	}
	return marks, err
}

func (a applying) clear() error {
	if !a.Truncate && !a.Drop {
		return nil
	}
	if err := a.clearLedger(a.ledger, a.tableSeq, a.Time); err != nil {
		return err
	}
	// Pipes still remember their loads, but those leave the table's history.
	if err := a.exec(`UPDATE loads SET table_id = '' WHERE table_id = $1`, a.Table.ID); err != nil || !a.Drop {
		return err
	}
	if err := a.execAll([]string{`DELETE FROM channels WHERE table_id = $1`, `DELETE FROM requests WHERE table_id = $1`}, a.Table.ID); err != nil {
		return err
	}
	return a.dropLedger(a.ledger)
}

func (a applying) addRows() error {
	err := a.judgeFiles()
	for i := 0; i < len(a.Replaces) && err == nil; i++ {
		err = a.replace(a.Replaces[i])
	}
	if err == nil {
		err = a.addFiles(a.Table.ID, tableRows, a.tableSeq, a.Files, nil)
	}
	if err != nil {
		return err
	}
	if a.Stream != nil {
		return a.addFiles(a.Table.ID, streamRejects, a.tableSeq, a.RejectFiles, nil)
	}
	return a.addFiles(a.ledger.ID, rejectedRows, a.ledgerSeq, a.RejectFiles, nil)
}
