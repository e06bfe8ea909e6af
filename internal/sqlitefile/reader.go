package sqlitefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ReadMode is how SQLite must open a database so that reading leaves its folder as it was.
// Each is a parameter of a SQLite URI.
type ReadMode string

const (
	// ReadOnly never moves the log into the database, and cannot delete a log.
	// It suits a database whose log has commits.
	ReadOnly ReadMode = "mode=ro"
	// Tidy deletes, when it closes, the empty log and the index that SQLite needs for reading.
	Tidy ReadMode = "mode=rw"
	// Immutable needs no log and takes no locks. It is for a process that may not make a log.
	Immutable ReadMode = "mode=ro&immutable=1"
)

// OpenReader is Open for a process that only reads. The database must exist.
func OpenReader(ctx context.Context, path string) (*Guard, ReadMode, error) {
	g, err := open(ctx, path, 0)
	if err != nil {
		return nil, "", err
	}
	if err := g.chooseReadMode(); err != nil {
		return nil, "", errors.Join(err, g.database.close())
	}
	return g, g.readMode, nil
}

func (g *Guard) chooseReadMode() error {
	database, err := os.Stat(g.path)
	if err != nil {
		return err
	}
	log, err := os.Stat(g.path + "-wal")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	hasLog := err == nil
	mayMakeLog := mayWrite(g.path) && mayWrite(filepath.Dir(g.path))
	switch {
	case hasLog && (log.Size() > 0 || !mayMakeLog):
		g.readMode = ReadOnly
	case mayMakeLog:
		g.readMode = Tidy
	default:
		g.readMode = Immutable
		g.frozen = database
	}
	return nil
}

// readsWithoutLog reports whether SQLite has read the database and opened no log.
func (g *Guard) readsWithoutLog() bool {
	if g.readMode == "" {
		return false
	}
	_, err := os.Stat(g.path + "-wal")
	return g.frozen != nil || errors.Is(err, fs.ErrNotExist)
}

// checkFrozen fails once a writer has opened the database, since an Immutable reader would miss its commits.
func (g *Guard) checkFrozen() error {
	// The log comes first, since a writer deletes the log only after it has changed the database.
	_, err := os.Stat(g.path + "-wal")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	hasLog := err == nil
	now, err := os.Stat(g.path)
	if err != nil {
		return err
	}
	if hasLog || now.Size() != g.frozen.Size() || !now.ModTime().Equal(g.frozen.ModTime()) {
		return fmt.Errorf("another process has opened %s since this process did, which may not write in that folder and so "+
			"cannot follow its commits; close the lake and open it again", g.path)
	}
	return nil
}
