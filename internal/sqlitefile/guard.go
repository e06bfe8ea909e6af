// Package sqlitefile keeps a SQLite database in WAL mode safe from the program that has it open.
//
// SQLite keeps processes apart by POSIX record locks on the database and on the
// log's index, the "-shm" file. A process loses all of its locks on a file when it
// closes any descriptor of that file, as it does when it copies, hashes or watches
// the folder. SQLite cannot tell, and three things can then go wrong:
//
//  1. Another process takes itself for the only user. It deletes the log when it
//     closes, or resets the index when it opens, and later commits are lost.
//  2. Two processes write at once, to the same place in the log.
//  3. A checkpoint overwrites pages that a reader still needs.
//
// A [Guard] prevents the first two with open file description locks, which only
// their own descriptor can drop. It repeats the two shared locks by which SQLite
// says that the files are in use, so every other program heeds those. Writers take
// turns by a byte that SQLite does not use. A guard cannot repeat a reader's lock,
// since SQLite does not say which one that is. It checks the index after each read
// instead, and has a read that a checkpoint overtook made again.
//
// Windows needs none of this, since its locks belong to a handle. The BSDs have no
// such locks, so there a guard only refuses to go on once the log has been deleted.
//
// The offsets in this package are those of https://sqlite.org/walformat.html.
package sqlitefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/penstock/penstock/internal/wake"
)

var (
	// ErrBusy means that another process was in the way, and the transaction should be tried again.
	ErrBusy = errors.New("another process is using the catalog")
	// ErrUnconfirmed means that a write has committed, and that a check after the commit failed.
	ErrUnconfirmed = errors.New("the commit cannot be confirmed")
)

// Guard is safe for concurrent use, but its caller must not run two writes at once.
type Guard struct {
	path string      // without links, as SQLite names the log and the index after it
	log  fs.FileInfo // the log that SQLite has open; nil for a reader of a database that has none

	readMode ReadMode    // empty unless the guard is a reader's
	frozen   fs.FileInfo // the database as an Immutable reader found it

	// Transactions share inUse, so that Close takes no lock away from one.
	inUse    sync.RWMutex
	closed   bool
	database *lockFile // nil where this process can take no locks
	index    *lockFile // likewise
}

// Open starts to guard the database at path, which it creates empty if it is missing.
// The caller must then have SQLite read the database, and call Pin. Until then, no
// other guard of the database opens or closes.
func Open(ctx context.Context, path string) (*Guard, error) { return open(ctx, path, os.O_CREATE) }

func open(ctx context.Context, path string, flags int) (*Guard, error) {
	path, err := resolve(path)
	if err != nil {
		return nil, err
	}
	if err := checkPlace(path); err != nil {
		return nil, err
	}
	g := &Guard{path: path}
	if g.database, err = openLockFile(path, flags); err != nil {
		return nil, err
	}
	if err := g.enterGate(ctx); err != nil {
		return nil, errors.Join(err, g.database.close())
	}
	if err := g.checkLogBelongs(); err != nil {
		return nil, errors.Join(err, g.database.close())
	}
	return g, nil
}

// checkLogBelongs refuses a backup that was put beside the log of the database it replaced.
// SQLite would apply that log, and damage the backup. VACUUM INTO writes a database that
// is not in WAL mode, and such a database has no log of its own.
func (g *Guard) checkLogBelongs() error {
	if g.database == nil {
		return nil
	}
	if isBackup, err := hasRollbackJournal(g.database); err != nil || !isBackup {
		return err
	}
	log, err := os.Stat(g.path + "-wal")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || log.Size() == 0 {
		return err
	}
	return fmt.Errorf("%s is a backup, and the -wal file beside it is of the catalog that it replaced; delete the -wal and -shm files", g.path)
}

func hasRollbackJournal(database io.ReaderAt) (bool, error) {
	const journalModeAt, rollbackJournal = 18, 1
	var mode [1]byte
	err := readOrZeros(database, mode[:], journalModeAt)
	return mode[0] == rollbackJournal, err
}

// resolve follows the links in the path of a file that need not exist.
func resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(path))
	return filepath.Join(folder, filepath.Base(path)), err
}

// enterGate waits for other guards to finish opening or closing. SQLite has the
// files open at those times, and only its own locks protect them.
func (g *Guard) enterGate(ctx context.Context) error {
	for {
		err := g.database.lock(gate, exclusive)
		if !errors.Is(err, ErrBusy) {
			return err
		}
		if !wake.Sleep(ctx, nil, time.Millisecond) {
			return context.Cause(ctx)
		}
	}
}

// Pin keeps every process from deleting the log or resetting its index, until Close.
func (g *Guard) Pin() (err error) {
	if g.readsWithoutLog() {
		return g.database.lock(gate, unlocked) // a pin would keep a writer from starting a log
	}
	if err := g.database.lock(databaseInUse, shared); err != nil {
		return err
	}
	if g.log, err = os.Stat(g.path + "-wal"); err != nil {
		return fmt.Errorf("SQLite keeps no write-ahead log here: %w", err)
	}
	// A process that cannot write must not pin the index. Its SQLite does not
	// rebuild a stale index, and the pin would tell others that it had.
	if g.database != nil {
		if g.index, err = openLockFile(g.path+"-shm", 0); err != nil {
			return err
		}
	}
	if err := g.index.lock(indexInUse, shared); err != nil {
		return err
	}
	return g.database.lock(gate, unlocked)
}

// Write runs a transaction while no other guard runs one that writes.
func (g *Guard) Write(transaction func() error) error {
	g.inUse.RLock()
	defer g.inUse.RUnlock()
	if err := g.checkOpen(); err != nil {
		return err
	}
	if err := g.database.lock(writerTurn, exclusive); err != nil {
		return err
	}
	if err := transaction(); err != nil {
		return errors.Join(err, g.database.lock(writerTurn, unlocked))
	}
	if err := errors.Join(g.database.lock(writerTurn, unlocked), g.checkOpen()); err != nil {
		return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	}
	return nil
}

// Read runs a transaction that only reads. After ErrBusy, what it read may be wrong.
func (g *Guard) Read(transaction func() error) error {
	g.inUse.RLock()
	defer g.inUse.RUnlock()
	if err := g.checkOpen(); err != nil {
		return err
	}
	if g.frozen != nil {
		outcome := transaction()
		if err := g.checkFrozen(); err != nil {
			return err
		}
		return outcome
	}
	if g.index == nil {
		return transaction()
	}
	before, err := readLogState(g.index)
	if err != nil {
		return err
	}
	outcome := transaction()
	after, err := readLogState(g.index)
	if err != nil {
		return err
	}
	if mayHaveOvertaken(before, after) {
		return ErrBusy
	}
	return outcome
}

// checkOpen also fails if the log has been deleted. SQLite would go on using the
// deleted file, which no other process sees.
func (g *Guard) checkOpen() error {
	if g.closed {
		return fs.ErrClosed
	}
	if g.log == nil {
		return nil
	}
	log, err := os.Stat(g.path + "-wal")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err != nil || !os.SameFile(log, g.log) {
		return fmt.Errorf("%s-wal was moved, deleted or replaced while the lake was open; close the lake and open it again", g.path)
	}
	return nil
}

// Close waits for the transactions under way, and calls closeSQLite. It may be called more than once.
func (g *Guard) Close(closeSQLite func() error) error {
	g.inUse.Lock()
	defer g.inUse.Unlock()
	if g.closed {
		return nil
	}
	err := g.unpin()
	g.closed = true
	return errors.Join(err, closeSQLite(), g.index.close(), g.database.close())
}

// unpin lets SQLite move the log into the database and delete it, if no other
// process has the database open. A log that stays does no harm.
func (g *Guard) unpin() error {
	if g.log != nil && g.checkOpen() != nil {
		return nil // SQLite would write a stale log over the database, and delete another process's
	}
	const patience = time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err := g.enterGate(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(g.index.lock(indexInUse, unlocked), g.database.lock(databaseInUse, unlocked))
}
