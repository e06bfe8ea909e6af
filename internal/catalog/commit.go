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

// ErrRowsChanged is the ErrConflict of a commit that expected the same rows.
var ErrRowsChanged = fmt.Errorf("%w: it added or removed rows", ErrConflict)

// RetryOnConflict calls try until it returns anything but ErrConflict. Each conflict
// is someone else's commit, so the lake as a whole goes forward.
func RetryOnConflict(try func() error) error {
	for {
		if err := try(); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// Commit is one atomic change to a table.
type Commit struct {
	ID     string
	Table  Table
	Time   time.Time
	Expect Expectations

	// Create, if it is set, makes the table, which has its id and definition already.
	Create *Creation
	// Truncate removes every data file and load record. With a Definition it replaces
	// the table: only the id stays, so that readers and Iceberg find no gap.
	Truncate bool
	// Sources are what a replacement's rows were read from. If the old table is among
	// them its channels stay, since their writers would else send those rows again.
	Sources *Used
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
	FilesAsOf *LedgerPosition
	// SameRows expects that no commit has added or removed a row since Seen.
	SameRows bool
	// Used must all be as they were.
	Used *Used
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
	if err := a.createTable(); err != nil {
		return err
	}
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
		a.checkSameRows,
		a.checkUsed,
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
	seen := a.Expect.Seen.LedgerPosition
	now, err := unchanged(a.tx, a.Expect.Seen.Table)
	if err == nil && a.Pipe != nil {
		seen = a.Pipe.Seen.LedgerPosition
		now, err = unchanged(a.tx, a.Pipe.Seen.Pipe)
	}
	if err != nil {
		return err
	}
	return a.checkUnloaded(seen, now)
}

func unchanged[D Definition](t tx, seen Object[D]) (LedgerPosition, error) {
	now, marks, err := current(t, seen)
	if err == nil && now.Version != seen.Version {
		err = fmt.Errorf("%w: the %s was changed", ErrConflict, seen.Definition.kind())
	}
	return marks, err
}

func (a applying) createTable() error {
	if a.Create == nil {
		return nil
	}
	if err := a.lockNames(); err != nil {
		return err
	}
	_, err := insertObject(a.tx, a.Table.ID, *a.Create, a.Table.Definition)
	return err
}

func (a applying) clear() error {
	if !a.Truncate {
		return nil
	}
	if a.Definition == nil {
		return a.truncateTable(a.Table, a.tableSeq, a.Time)
	}
	if err := a.retireTable(a.Table, a.tableSeq, a.Time); err != nil {
		return err
	}
	if !a.Sources.Includes(a.Table.ID) {
		if err := a.dropChannels(a.Table); err != nil {
			return err
		}
	}
	return a.exec(`UPDATE objects SET created_at = $2, name = $3 WHERE id = $1`, a.Table.ID, micros(a.Time), a.Table.Name.Object)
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
